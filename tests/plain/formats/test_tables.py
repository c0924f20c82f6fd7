"""Tables as people save them, and the mapping of their columns."""

import json
from dataclasses import replace

import pytest

from annotation.domain.errors import BadFile, Refusal
from annotation.files.text import NotText
from annotation.formats.mapping import UnclearTable
from tests.plain.formats.helpers import keyed, keys
from tests.support.files import mmau_record
from tests.support.layouts import Reader, as_csv, workbook_bytes

CLEAN = """id,question,audio,A,B,C,answer,level
007,"Which metre, then?",a.wav,3/4,None,007,B,NA
8,Größe?,b.wav,x,y,,A,1.10
"""


@pytest.fixture
def read(tmp_path):
    return Reader(tmp_path)


def test_cells_stay_the_text_they_are(read):
    first, second = read(CLEAN, "f.csv").items
    assert (first.id, [option.text for option in first.content.options]) == ("007", ["3/4", "None", "007"])
    assert (first.content.tags, second.content.tags, len(second.content.options)) == (
        {"level": "NA"},
        {"level": "1.10"},
        2,
    )


SEMICOLONS = CLEAN.replace(",", ";").replace('"Which metre; then?"', "Which metre, then?")
SAVED = {
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": SEMICOLONS.replace(";", "\t").replace("\n", "\r\n").encode("utf-16"),
    "semicolons": SEMICOLONS,
    "declared": "sep=;\n" + SEMICOLONS,
    "title": "My benchmark,,,,,,,\nSaved, 2024\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,,,,,\n\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "padded": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "capitals": CLEAN.replace("id,question,audio", " ID ,QUESTION,Audio"),
    "chinese": CLEAN.replace("id,question,audio,A,B,C,answer", "编号,问题,音频,选项Ａ,选项Ｂ,选项Ｃ,答案"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, name):
    assert read(SAVED[name], "f.csv").items == read(CLEAN, "f.csv").items


@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_the_commas_of_a_list_in_a_cell_are_not_the_delimiter(read, delimiter):
    data = "id;question;choices;answer\n1;What?;['dog', 'cat', 'cow'];cat\n".replace(";", delimiter)
    [item] = read(data, "f.csv").items
    assert [option.text for option in item.content.options] == ["dog", "cat", "cow"]


@pytest.mark.parametrize(
    ("encoding", "question"),
    [
        ("cp1252", "Quelle est la qualité de l’enregistrement, à peu près ?"),
        ("cp1250", "Jaki dźwięk słychać na początku?"),
        ("cp1251", "Какой инструмент звучит в начале этой записи?"),
        ("gb18030", "这段录音里最先出现的是哪一种乐器的声音？"),
        ("cp950", "這段錄音裡最先出現的是哪一種樂器的聲音？"),
        ("cp932", "この録音で最初に聞こえる楽器はどれですか？"),
        ("cp949", "이 녹음에서 가장 먼저 들리는 악기는 무엇입니까?"),
    ],
)
def test_a_code_page_is_offered_with_a_preview_and_read_once_it_is_named(read, encoding, question):
    data = f'question,A,B,answer\n"{question}",x,y,A\n'.encode(encoding)
    with pytest.raises(NotText, match=r"line 2: .*not UTF-8.*--encoding") as refused:
        read(data, "f.csv")
    [preview] = [each.text for each in refused.value.previews() if each.encoding == encoding]
    assert not preview.isascii()
    assert all(word in question for word in preview.split())
    assert read(data, "f.csv", encoding=encoding).items[0].content.question == question


def test_utf_16_without_its_mark_must_be_named(read):
    data = "question,A,B,answer\nWhich?,x,y,A\n".encode("utf-16-le")
    with pytest.raises(NotText, match="--encoding") as refused:
        read(data, "f.csv")
    assert refused.value.previews()[0].text.startswith("question,A,B")
    assert read(data, "f.csv", encoding="utf-16-le").items[0].content.question == "Which?"


def test_a_byte_order_mark_outweighs_a_named_encoding(read):
    assert read(CLEAN.encode("utf-8-sig"), "f.csv", encoding="cp1252").items == read(CLEAN, "f.csv").items


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN + "9,a\0b,c.wav,x,y,z,A,1\n", "line 4: .*NUL"),
        (CLEAN + '9,"open,c.wav,x,y,z,A,1\n', "line 4: a quoted cell .* not closed"),
        (CLEAN + "9,one, two,c.wav,x,y,z,A,1\n", "line 4: this row has 9 cells"),
        (CLEAN + "9,Question?,c.wav,x", "line 4: .*cut short"),
        (CLEAN + "Total: 2\n", "line 4: only one cell"),
        (CLEAN + "8,?,c.wav,x,y,z,A,1\n", "line 4: .*already used on line 3"),
        (CLEAN.replace("level", "A"), "line 1: two columns are named 'A'"),
        (CLEAN.replace("answer", "pick"), "Is 'pick' the answer"),
        (CLEAN.split("\n")[0], "holds no items"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_bad_table_is_refused_with_line_and_cause(read, data, message):
    with pytest.raises(BadFile, match=message):
        read(data, "f.csv")


@pytest.mark.parametrize(
    ("options", "answers", "expected"),
    [
        (["x", "y", "z"], ["z", " Y"], [2, 1]),
        (["x", "y", "z"], ["C", "(b)", "A."], [2, 1, 0]),
        (["(A) x", "(B) y"], ["(B) y", "x"], [1, 0]),
        (["x", "y", "z"], [0, 2], [0, 2]),
        (["x", "y", "z"], ["1.0", "3"], [0, 2]),
        (["G", "A#", "D", "E"], ["D", "G"], [2, 0]),
        (["G", "A", "D", "E"], ["D", "B"], [3, 1]),
        (["A", "B"], ["B"], [1]),
        (["x", "y"], ["B", "A", "B", "what", ""], [1, 0, 1, None, None]),
    ],
)
def test_the_whole_file_decides_how_keys_read(read, options, answers, expected):
    assert keys(read(keyed(options, *answers))) == expected


@pytest.mark.parametrize(
    ("options", "answers", "readings"),
    [
        (["G", "A", "D", "E"], ["D", "A"], {"text": [2, 1], "letter": [3, 0]}),
        (["x", "y", "z"], [1, 2], {"from-0": [1, 2], "from-1": [0, 1]}),
        (["x", "y", "z"], [0, 1, 3], {"from-0": [0, 1, None], "from-1": [None, 0, 2]}),
        (["3", "1", "2"], ["3", "1"], {"text": [0, 1], "from-1": [2, 0]}),
    ],
)
def test_keys_that_read_two_ways_are_asked_about(read, options, answers, readings):
    with pytest.raises(UnclearTable, match=".*".join(f"--map key={style}" for style in readings)):
        read(keyed(options, *answers))
    for style, expected in readings.items():
        assert keys(read(keyed(options, *answers), "f.json", f"key={style}")) == expected


def test_mmaus_fields_with_letters_for_keys_are_a_table(read):
    data = read(json.dumps([mmau_record(0, answer="B"), mmau_record(1, answer="D")]))
    assert (data.shape.format.name, keys(data)) == ("table", [1, 3])


@pytest.mark.parametrize(
    "cell", ['["it\'s", "b"]', "[\"it's\", 'b']", "[\"it's\" 'b']", "it's | b", "it's\nb", '{"A": "it\'s", "B": "b"}']
)
def test_options_in_one_cell_are_read_and_edited_in_any_spelling(read, cell):
    data = read(as_csv([{"question": "?", "choices": cell, "answer": "it's"}]), "f.csv")
    content = data.items[0].content
    assert [option.text for option in content.options] == ["it's", "b"]
    edited = replace(content, options=(replace(content.options[0], text='a, "x"'), content.options[1]))
    assert read(read.written(data, edited), "f.csv").items[0].content == edited


def test_an_edit_keeps_the_quoting_of_other_cells(read):
    text = '"question";"A";"B";"answer"\r\n"Why ""so""?";"x";"y";"a"\r\n'
    data = read(text, "f.csv")
    assert read.written(data, replace(data.items[0].content, key="o1")).decode() == text.replace('"a"', "b")


def test_columns_can_be_named_as_turns_with_their_own_media(read):
    row = {"first": "Clean.", "then": "And this?", "x": "1.wav", "y": "2.wav", "p": "Echo", "r": "Hum", "pick": "Hum"}
    pairs = ["question=first,then", "audio=x", "audio=Y", "choices=p,r", "answer=pick"]
    content = read(as_csv([row]), "f.csv", *pairs).items[0].content
    assert [(turn.text, turn.media[0].path) for turn in content.turns] == [("Clean.", "1.wav"), ("And this?", "2.wav")]
    assert content.key_option.text == "Hum"
    with pytest.raises(BadFile, match=r"no column 'z' for question. Choose from: first, then"):
        read(as_csv([row]), "f.csv", "question=z")
    with pytest.raises(Refusal, match="FIELD=COLUMN, not 'colour=x'"):
        read(as_csv([row]), "f.csv", "colour=x")


def test_clips_and_pictures_find_their_options(read):
    clips = {"question": "?", "reference": "r.wav", "clip_1": "1.wav", "clip_2": "2.wav", "answer": "B"}
    pictured = clips | {"clip_1": "1.png", "clip_2": "2.png", "choice 1": "x", "choice 2": "y"}
    for row, texts in ((clips, ["", ""]), (pictured, ["x", "y"])):
        content = read(as_csv([row]), "f.csv").items[0].content
        assert [option.text for option in content.options] == texts
        assert [[m.path for m in part.media] for part in content.parts] == [["r.wav"], [row["clip_1"]], [row["clip_2"]]]


def test_prose_and_what_gives_the_key_away_are_not_tags(read):
    row = {"question": "?", "A": "x", "B": "y", "answer": "A", "Explanation": "As x", "story": "w" * 300, "set": "s"}
    assert read(as_csv([row]), "f.csv").items[0].content.tags == {"set": "s"}


def test_a_workbook_is_read_by_sheet_with_whole_numbers_whole(read):
    rows = [["Round two"], [], ["id", "question", "A", "B", "answer"], [7, "?", 3, 0.1, "B"]]
    [item] = read(workbook_bytes({"Notes": [["Read me"]], "Items": rows}), "f.xlsx").items
    assert (item.id, [option.text for option in item.content.options]) == ("7", ["3", "0.1"])
    with pytest.raises(BadFile, match="several sheets with a table: One, Two"):
        read(workbook_bytes({"One": rows, "Two": rows}), "f.xlsx")
    assert read(workbook_bytes({"One": rows, "Two": rows}), "f.xlsx", sheet="Two").items == [item]


def test_a_workbook_with_one_far_cell_is_refused_before_it_is_read(read):
    rows = '<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    with pytest.raises(BadFile, match="spans over 20,000,000 cells"):
        read(workbook_bytes({"Items": rows}), "f.xlsx")
