"""Labels before options, keys that could mean two things, and keys that a table gives twice."""

import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest

from annotation.checks import run_checks
from annotation.domain.edits import Edit
from annotation.domain.findings import Subject
from annotation.formats.base import Languages, Listed
from annotation.formats.mapping import UnclearTable
from annotation.formats.outputs.matching import has_key
from annotation.formats.shapes import Shape
from tests.plain.formats.helpers import keyed, keys
from tests.support.files import mmau_record
from tests.support.layouts import Reader, as_csv, as_lines, source_of

CASES = Path(__file__).parents[2] / "cases"
TWO_KEYS = (CASES / "two-keys/items.csv").read_text()


@pytest.fixture
def read(tmp_path):
    return Reader(tmp_path)


def texts(data, number=0):
    return [option.text for option in data.items[number].content.options]


def test_labels_without_a_space_are_taken_off_and_put_back(read):
    file = (CASES / "labels-without-space/items.jsonl").read_bytes()
    data = read(file, "f.jsonl")
    assert (texts(data), texts(data, 1)[1]) == (["A bird", "A frog", "A goat", "A cricket"], "Trumpet")
    assert (keys(data), read.written(data)) == ([0, 1, 2, 3], file)
    edited = Edit(options={"o1": "A toad"}).applied_to(data.items[0].content)
    assert read.written(data, edited) == file.replace(b"B.A frog", b"B.A toad")


@pytest.mark.parametrize(
    "options", [["A)x", "B)y"], ["A、x", "B、y"], ["A．x", "B．y"], ["（A）x", "（B）y"], ["A. x", "B.y"]]
)
@pytest.mark.parametrize("record", [lambda **fields: {"question": "?", **fields}, lambda **f: mmau_record(0, **f)])
def test_other_labels_without_a_space(read, options, record):
    file = as_lines([record(choices=options, answer=options[1])])
    data = read(file, "f.jsonl")
    assert (texts(data), keys(data), read.written(data)) == (["x", "y"], [1], file)
    edited = read.written(data, Edit(options={"o1": "z"}).applied_to(data.items[0].content))
    assert edited == file.replace(b'y"', b'z"')


@pytest.mark.parametrize(
    "options",
    [
        ["A dog", "B flat"],
        ["A.M.", "P.M."],
        ["A.D.", "B.C."],
        ["A.D. 500", "B.C.E."],
        ["A.A. Milne", "B.B. King", "C.S. Lewis"],
        ["A:min", "B:maj"],
        ["A.", "B."],
    ],
)
def test_text_that_only_looks_like_a_label_stays(read, options):
    data = read(keyed(options, options[1]), "f.jsonl")
    assert (texts(data), keys(data)) == (options, [1])
    assert read.written(data, replace(data.items[0].content, key="o0")) == keyed(options, options[0])


def test_a_count_behind_labels_is_not_taken_for_a_position(read):
    file = (CASES / "counting/items.jsonl").read_bytes()
    with pytest.raises(UnclearTable, match=r"--map key=text.*--map key=from-1"):
        read(file, "f.jsonl")
    assert keys(read(file, "f.jsonl", "key=text")) == [1, 2, 1, 1]


@pytest.mark.parametrize(
    "options",
    [
        ["Three", "One", "Two"],
        ["three times", "once", "twice"],
        ["3 times", "1 time", "2 times"],
        ["3.0", "1.0", "2.0"],
        [3.0, 1.0, 2.0],
        ["There are three speakers", "Only one person", "Two people talk"],
        ["More than 2 times", "Never", "2 times"],
        ["The third", "The first", "The second"],
        ["Dreimal", "Einmal", "Zweimal"],
        ["Tres", "Uno", "Dos"],
        ["Tiga", "Satu", "Dua"],
        ["三次", "一次", "两次"],
        ["３回", "１回", "２回"],
        ["٣", "١", "٢"],
        ["ثلاثة", "واحد", "اثنان"],
        ["३ बार", "१ बार", "२ बार"],
        ["Trois", "Un", "Deux"],
        ["Trois fois.", "Une fois.", "Deux fois."],
        ["Vingt-deux", "Un", "Deux"],
        ["Três", "Um", "Dois"],
        ["Tre volte", "Una volta", "Due volte"],
        ["Три", "Один", "Два"],
        ["Üç", "Bir", "İki"],
        ["Ba người", "Một người", "Hai người"],
        ["तीन बार", "एक बार", "दो बार"],
        ["তিন", "এক", "দুই"],
        ["세 번", "한 번", "두 번"],
        ["세명", "한명", "두명"],
        ["สามครั้ง", "หนึ่งครั้ง", "สองครั้ง"],
        ["Τρία", "Ένα", "Δύο"],
    ],
)
@pytest.mark.parametrize("answer", ["2", 2, "2.0"])
def test_a_number_that_an_option_spells_is_not_taken_for_a_position(read, options, answer):
    with pytest.raises(UnclearTable, match=r"--map key=text.*--map key=from-1"):
        read(keyed(options, answer), "f.jsonl")
    assert keys(read(keyed(options, answer), "f.jsonl", "key=text")) == [2]
    assert keys(read(keyed(options, answer), "f.jsonl", "key=from-1")) == [1]


def test_with_mmaus_field_names_too(read):
    records = [mmau_record(n, choices=["Three", "One", "Two"], answer=key) for n, key in enumerate("123")]
    with pytest.raises(UnclearTable, match=r"--map key=text.*--map key=from-1"):
        read(as_lines(records), "f.jsonl")


@pytest.mark.parametrize(
    "options",
    [["C", "B", "A"], ["C major", "A♭ major", "A major"], ["C4", "A#4", "A4"], ["Note C", "Note G", "Note A"]],
)
def test_a_letter_that_is_an_options_note_is_not_taken_for_a_position(read, options):
    with pytest.raises(UnclearTable, match=r"--map key=text.*--map key=letter"):
        read(keyed(options, "A"), "f.jsonl")
    assert keys(read(keyed(options, "A"), "f.jsonl", "key=text")) == [2]


def test_keys_that_can_mean_one_thing_need_no_flag(read):
    assert keys(read(keyed(["One", "Two", "Three"], "1", "3"), "f.jsonl")) == [0, 2]
    assert keys(read(keyed(["Seven", "Five", "Twenty-one"], "5", "21"), "f.jsonl")) == [1, 2]
    assert keys(read(keyed(["Rain", "A dog", "Wind"], "A"), "f.jsonl")) == [0]
    assert keys(read(keyed(["Due to rain", "To wait", "On a train"], "1", "2", "3"), "f.jsonl")) == [0, 1, 2]
    others = keyed(["Rain", "Wind", "Hail"], *"123123")
    assert keys(read(keyed(["Three", "One", "Two"], "2") + others, "f.jsonl"))[0] == 1


def test_a_new_key_is_written_as_the_count_that_the_old_one_was(read):
    options = ["Three", "One", "Two", "Many"]
    data = read(keyed(options, 2), "f.jsonl", "key=text")
    assert read.written(data, replace(data.items[0].content, key="o0")) == keyed(options, 3)
    assert read.written(data, replace(data.items[0].content, key="o3")) == keyed(options, "Many")


def test_a_translation_that_keeps_the_count_has_the_same_key(read):
    row = {"question": "?", "options": ["Three", "One", "Two"], "answer": "2", "question_de": "?"}
    rows = [row | {"options_de": ["Drei", "Eins", "Zwei"], "answer_de": answer} for answer in "221"]
    data = read(as_lines(rows), "f.jsonl", "key=text")
    assert [item.translation_keys for item in data.items] == [{"de": ""}, {"de": ""}, {"de": "o1"}]


def disagreements(data):
    found = {item.id: run_checks(Subject(item.content)) for item in data.items}
    return {name: f.message for name, each in found.items() for f in each if f.check.id != "missing-media"}


@pytest.mark.parametrize(
    "names",
    ["answer,correct_option", "Antwort,Lösungsbuchstabe", "answer_text,label", "答案,正确选项", "answer,gtLetter"],
)
def test_two_columns_that_give_different_keys_are_both_named(read, names):
    file = TWO_KEYS.replace("answer,correct_option", names)
    data = read(file, "f.csv")
    [(item, message)] = disagreements(data).items()
    assert item == "q3"
    assert all(words in message for words in (*names.split(","), "“Under water”", "“A”"))
    assert (keys(data), data.items[0].content.tags, read.written(data)) == ([0, 1, None, 3], {}, file.encode())


def test_both_columns_follow_a_new_key_and_a_withheld_one(read):
    header, *rows = TWO_KEYS.splitlines(keepends=True)
    data = read("".join([header, rows[2], rows[0], rows[1]]), "f.csv")
    content = data.items[0].content

    def written(changed):
        return list(csv.reader(io.StringIO(read.written(data, changed).decode())))[1][-2:]

    assert written(Edit(key="o2").applied_to(content)) == ["Under water", "C"]
    assert written(Edit(key="o0").applied_to(content)) == ["In a kitchen", "A"]
    assert written(Edit(turns=["Where?"]).applied_to(content)) == ["Under water", "A"]
    assert written(replace(content, stray_key=None)) == ["", ""]


def rows_with(column, values):
    row = {"question": "?", "A": "x", "B": "y", "C": "z"}
    return as_csv([row | {"answer": "xyz"[n % 3], column: value} for n, value in enumerate(values)])


def test_a_column_of_any_name_that_nearly_always_gives_the_key_is_checked(read):
    assert list(disagreements(read(rows_with("pick", "012" * 9 + "1"), "f.csv"))) == ["28"]


@pytest.mark.parametrize(
    ("column", "values"), [("model_answer", "ABCAA"), ("level", "1231"), ("label", ["dog", "cat"]), ("correct", "1011")]
)
def test_other_columns_are_not_taken_for_keys(read, column, values):
    assert disagreements(read(rows_with(column, values), "f.csv", "key=text")) == {}


def test_two_key_columns_that_mostly_differ_are_asked_about(read):
    file = rows_with("correct_option", "BCAA")
    with pytest.raises(UnclearTable, match=r"'answer' and 'correct_option'.*--map second-answer="):
        read(file, "f.csv")
    assert keys(read(file, "f.csv", "second-answer=")) == [0, 1, 2, 0]
    assert keys(read(file, "f.csv", "second-answer=correct_option")) == [None, None, None, 0]


def test_mmaus_layout_with_a_letter_beside_its_answer(read):
    records = [mmau_record(n, correct_option=letter) for n, letter in enumerate("BAA")]
    data = read(as_lines(records), "f.jsonl")
    assert (data.shape.format.name, list(disagreements(data))) == ("mmau", ["item-0"])
    assert data.items[0].content.tags == {"task": "sound"}
    data = replace(data, shape=Shape.from_json("mmau", data.shape.to_json()))
    assert read.written(data) == as_lines(records)
    records[0] |= {"answer": "odd 0", "correct_option": "C"}
    assert read.written(data, Edit(key="o2").applied_to(data.items[0].content)) == as_lines(records)
    with pytest.raises(UnclearTable, match="differ in most rows"):
        read(as_lines([mmau_record(n, correct_option=letter) for n, letter in enumerate("BCA")]), "f.jsonl")


def test_a_position_stays_a_position_where_it_also_is_the_options_count(read):
    row = {"question": "?", "options": ["Three", "Two", "One"], "answer": "2"}
    german = {"question_de": "?", "options_de": ["Drei", "Zwei", "Eins"], "answer_de": "2"}
    data = read(as_lines([row | german]), "f.jsonl", "key=from-1")
    rekeyed = replace(data.items[0].content, key="o0")
    languages = Languages({"de": Listed(["?"], german["options_de"])})
    written = json.loads(data.shape.write(rekeyed, source_of(data.entries[0]), languages))
    assert (written["answer"], written["answer_de"]) == ("1", "1")


@pytest.mark.parametrize("style", ["text", "from-1"])
def test_an_output_may_repeat_a_count_or_a_position_as_the_key(read, style):
    content = read(keyed(["Three", "One", "Two"], "2"), "f.jsonl", f"key={style}").items[0].content
    assert has_key("2", content)
    assert not has_key("0", content)


def test_a_full_stop_after_the_second_key_is_no_disagreement(read):
    data = read(rows_with("answer_text", ["x", "y.", "z", "y.", "y", "z"]), "f.csv")
    assert keys(data) == [0, 1, 2, None, 1, 2]
