"""The odd rows and the doubts of each shape that a table can have. test_random_shapes.py has the usual rows."""

import base64
import json
from collections import Counter
from dataclasses import replace

import pytest

from annotation.domain.edits import Edit
from annotation.domain.errors import BadFile, BadRecord
from annotation.domain.item import Media
from annotation.formats.mapping import UnclearTable
from annotation.formats.outputs.matching import has_key
from tests.plain.formats.helpers import keyed, keys
from tests.support.files import mmau_record, wav_bytes
from tests.support.layouts import Reader, as_array, as_csv, as_lines, as_parquet, source_of

ASKED = {"question": "What?", "options": ["x", "y"], "answer": "y"}
CLIP = {"audio": "a.wav", **ASKED}


@pytest.fixture
def read(tmp_path):
    return Reader(tmp_path)


def said(data, number=0):
    content = data.items[number].content
    return content.question, [option.text for option in content.options], content.key_position


def ids(data):
    return [item.id for item in data.items]


def changed(read, data, **edit):
    return read.written(data, Edit(**edit).applied_to(data.items[0].content))


@pytest.mark.parametrize(
    ("whole", "path"),
    [
        ({"train": [CLIP], "test": [CLIP, CLIP]}, "test"),
        ({"data": {"dev": {"a": CLIP, "b": CLIP}, "test": {"c": CLIP, "d": CLIP}}}, "data.test"),
        ({"speech": [CLIP, CLIP], "music": [CLIP]}, "speech"),
        ({"samples": [CLIP], "set": {"clips": [{"audio": "a.wav", "qs": [ASKED, ASKED]}]}}, "set.clips.qs"),
    ],
)
def test_items_in_several_places_are_asked_about(read, whole, path):
    with pytest.raises(UnclearTable, match=f"several places.*--records {path}"):
        read(as_array(whole))
    data = read(as_array(whole), "f.json", f"records={path}")
    assert (len(data.items), read.written(data)) == (2, as_array(whole))
    assert len(read(as_array(whole), earlier=data.shape.format.mapping).items) == 2


def test_a_path_that_leads_nowhere_is_refused_with_those_that_exist(read):
    with pytest.raises(UnclearTable, match=r"no records at 'items'.*'clips', 'clips.qs'.*--records"):
        read(as_array({"clips": [{"qs": [ASKED]}]}), "f.json", "records=items")


def test_nested_items_with_unknown_names_are_pointed_to(read):
    file = as_lines([{"take": "a.wav", "asks": [{"w": "What?", "o": ["x", "y"], "r": "y"}]}] * 2)
    with pytest.raises(UnclearTable, match=r"--records asks"):
        read(file, "f.jsonl")
    data = read(file, "f.jsonl", "records=asks", "question=asks.w", "options=o", "answer=r")
    assert (said(data, 1), read.written(data)) == (("What?", ["x", "y"], 1), file)


@pytest.mark.parametrize(
    ("whole", "expected"),
    [
        ({"only": CLIP}, ["only"]),
        ({"info": {"year": 2020}, "a": CLIP, "version": 2, "b": CLIP}, ["a", "b"]),
        ({"a": CLIP | {"id": 7}, "b": CLIP | {"id": 8}}, ["7", "8"]),
        ({"audio": "a.wav", "questions": [ASKED, ASKED]}, ["1", "2"]),
        ({"v": {"audio": "a.wav", "questions": [ASKED, ASKED]}}, ["1", "2"]),
        (
            [{"id": c, "audio": "a.wav", "qa": [ASKED | {"id": 1}, ASKED | {"id": 2}]} for c in "ab"],
            ["a/1", "a/2", "b/1", "b/2"],
        ),
        ([{"id": c, "audio": "a.wav", "qa": [ASKED, ASKED]} for c in "ab"], ["1", "2", "3", "4"]),
        ([{"audio": "a.wav", "instruction": "Listen.", "qa": [ASKED]}] * 2, ["1", "2"]),
        ([{"set": "s", "clips": [{"audio": "a.wav", "qa": qa} for qa in ([ASKED], [], [ASKED])]}], ["1", "2"]),
    ],
)
def test_nested_items_get_ids_that_differ_and_their_clips(read, whole, expected):
    data = read(as_array(whole))
    assert (ids(data), json.loads(read.written(data))) == (expected, whole)
    assert {(i.content.question, i.content.turns[0].media[0].path) for i in data.items} == {("What?", "a.wav")}


def test_a_fault_in_a_nested_item_names_its_own_line(read):
    file = as_array([{"audio": "a.wav", "qa": [ASKED, ASKED | {"options": "x"}]}])
    line = file.decode().split('"options": "x"')[0].count("\n") - 1
    with pytest.raises(BadFile, match=f"line {line}: item 2"):
        read(file)


@pytest.mark.parametrize("is_keyed", [False, True])
def test_a_clip_that_is_replaced_in_one_question_splits_its_record(read, is_keyed):
    clip = {"audio": "a.wav", "qa": [ASKED, ASKED | {"question": "Who?"}]}
    other = {"audio": "b.wav", "qa": [ASKED]}
    data = read(as_array({"v": clip, "w": other} if is_keyed else [clip, other]))
    written = json.loads(read.written(data, data.items[0].content.map_media(lambda _: Media("new.wav"))))
    split = [{"audio": "new.wav", "qa": clip["qa"][:1]}, {"audio": "a.wav", "qa": clip["qa"][1:]}, other]
    assert written == (dict(zip(["v", "v (copy 2)", "w"], split, strict=True)) if is_keyed else split)


def test_a_keyed_file_with_no_item_left_is_still_json(read):
    [layout] = read(as_array({"version": 1, "questions": {"a": CLIP, "b": CLIP}})).shape.layouts.values()
    assert json.loads(b"".join(layout.write([], None))) == {"version": 1, "questions": {}}


def test_mmaus_records_under_fields_are_still_mmaus(read):
    data = read(as_array({"info": [{"a": 1}], "data": {"test": [mmau_record(0)]}}), "f.json", "records=data.test")
    assert (data.shape.format.name, ids(data)) == ("mmau", ["item-0"])


def test_fields_inside_objects_are_named_with_dots(read):
    row = {"in": {"w": "What?", "clip": {"path": "a.wav"}}, "out": {"all": {"A": "x", "B": "y"}, "pick": "B"}}
    row |= {"meta": {"topic": "t"}}
    data = read(as_lines([row]), "f.jsonl", "question=in.w", "options=out.all", "answer=out.pick", "media=in.clip.path")
    assert (said(data), data.items[0].content.tags) == (("What?", ["x", "y"], 1), {"meta.topic": "t"})
    assert json.loads(changed(read, data, key="o0", tags={"meta.topic": "u"})) == row | {
        "out": row["out"] | {"pick": "A"},
        "meta": {"topic": "u"},
    }


@pytest.mark.parametrize(
    "options",
    [
        ["A dog", "B flat"],
        ["A major", "B minor", "C major"],
        ["A is louder", "B is louder"],
        ["A then B", "B then A"],
        ["A dog", "A cat", "A cow"],
        ["A section", "B section", "C section"],
        ["1 time", "2 times"],
        ["1.5", "2.5"],
        ["1. Satz", "2. Satz"],
        ["a.m.", "b.c."],
        ["A agrees", "B refuses"],
    ],
)
def test_a_word_or_a_note_is_not_taken_for_a_label(read, options):
    assert said(read(keyed(options, options[1]), "f.jsonl")) == ("?", options, 1)


@pytest.mark.parametrize(
    "options", [["A. dog", "B: cat", "C cow"], ["A dog", "B cat", "C cow"], ["1) dog", "2) cat", "3) cow"]]
)
def test_labels_in_mixed_styles_keep_their_styles(read, options):
    file = keyed(options, options[1]) + keyed(["A A dog", "B a cat"], "B a cat") + keyed(["A hen", "B fox"], "fox")
    data = read(file, "f.jsonl")
    assert [said(data, n)[1:] for n in range(3)] == [
        (["dog", "cat", "cow"], 1),
        (["A dog", "a cat"], 1),
        (["hen", "fox"], 1),
    ]
    assert changed(read, data, options={"o1": "owl"}) == file.replace(b"cat", b"owl", 2)


@pytest.mark.parametrize(
    ("text", "question", "options"),
    [
        ("Is it (a) or (b)? (a) Rain (b) Wind", "Is it (a) or (b)?", ["Rain", "Wind"]),
        ("Is it (a) rain, (b) wind, or (c) hail?", "Is it", ["rain", "wind", "hail"]),
        ("Which plan? A. Plan A. B. Plan B. C. None", "Which plan?", ["Plan A.", "Plan B.", "None"]),
        ("A: Hello\nB: Bye\nWho leaves?\nA. Ann\nB. Bo", "A: Hello\nB: Bye\nWho leaves?", ["Ann", "Bo"]),
        ("Who? Options: A. Ann\r\nB. Bo\r\nReply with one letter.", "Who?", ["Ann", "Bo"]),
        ("A. Ann\nB. Bo\nWho speaks?", "Who speaks?", ["Ann", "Bo"]),
        ("Listen.\nA. Ann\nB. Bo\nWho speaks?", "Listen.\nWho speaks?", ["Ann", "Bo"]),
        ("A bird sings. Where?\nA A park\nB A cave", "A bird sings. Where?", ["A park", "A cave"]),
        ("是什么动物？A.狗 B.猫C.牛", "是什么动物？", ["狗", "猫", "牛"]),
        ("How long?\n1. 2.5 s\n2. 1 s", "How long?", ["2.5 s", "1 s"]),
    ],
)
def test_options_are_taken_out_of_the_question_and_put_back(read, text, question, options):
    data = read(as_lines([{"question": text, "answer": "B"}]), "f.jsonl")
    assert said(data) == (question, options, 1)
    again = read(changed(read, data, turns=["Now?"], options={"o0": "New", "more": "Last"}), "f.jsonl")
    assert said(again) == ("Now?", ["New", *options[1:], "Last"], 1)


def test_a_dialogue_in_an_open_question_is_no_list_of_options(read):
    data = read(as_lines([{"question": "A: Hello B: Bye. Who leaves?", "answer": "The second man"}]), "f.jsonl")
    assert data.items[0].content.reference == "The second man"


def test_options_can_be_named_as_in_the_question(read):
    file = as_lines([{"w": "Who? (a) Ann (b) Bo"}, {"w": "Why?"}, {"w": "How?"}])
    assert said(read(file, "f.jsonl", "question=w", "options=question")) == ("Who?", ["Ann", "Bo"], None)


def test_letters_with_no_options_anywhere_are_not_asked_for_a_column(read):
    with pytest.raises(UnclearTable, match=r"'B' in 'answer'.*--map reference=answer") as refusal:
        read("audio,question,answer\na.wav,Who?,B\n", "f.csv")
    assert "Which column" not in str(refusal.value)


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("pairs", [[], ["options=correct_answer,wrong_1,wrong_2,wrong_3"]])
def test_the_key_among_distractors_falls_evenly_and_stays_where_it_is(read, has_ids, pairs):
    same = {"correct_answer": "dog", "wrong_1": "cat", "wrong_2": "cow", "wrong_3": "owl"}
    rows = [({"id": n} if has_ids else {}) | {"question": f"{n}?", **same} for n in range(200)]
    found = keys(read(as_csv(rows), "f.csv", *pairs))
    assert all(35 < Counter(found)[position] < 65 for position in range(4))
    assert keys(read(as_csv(rows[1:]), "f.csv", *pairs)) == found[1:]


def test_the_order_of_distractors_does_not_tell_the_key(read):
    data = read("id,question,answer,distractors\n1,?,dog,cat|cow|owl\n", "f.csv")
    cow = next(option.id for option in data.items[0].content.options if option.text == "cow")
    written = changed(read, data, key=cow)
    assert written.endswith(b"1,?,cow,cat|dog|owl\n")
    assert said(read(written, "f.csv"))[1] == said(data)[1]


@pytest.mark.parametrize(("yes", "no"), [(True, False), ("YES", "NO"), ("yes.", "no."), ("ja", "nein"), ("是", "否")])
def test_a_new_key_is_written_as_the_file_writes_yes_and_no(read, yes, no):
    data = read(as_lines([{"question": "?", "answer": yes}]), "f.jsonl")
    assert json.loads(changed(read, data, key="o1"))["answer"] == no
    with pytest.raises(BadRecord, match="they are always"):
        data.shape.require_expressible(
            Edit(options={"n": "Maybe"}).applied_to(data.items[0].content), source_of(data.entries[0])
        )


@pytest.mark.parametrize("row", [ASKED | {"answer": "B"}, {"question": "What? (a) x (b) y", "answer": "b"}])
def test_yes_or_no_among_questions_with_options(read, row):
    data = read(as_lines([{"question": "Rain?", "answer": "no"}, row, row]), "f.jsonl")
    assert [said(data), said(data, 1)] == [("Rain?", ["Yes", "No"], 1), ("What?", ["x", "y"], 1)]
    written = changed(read, data, turns=["Hail?"], key="o0")
    assert written == as_lines([{"question": "Hail?", "answer": "yes"}, row, row])
    again = read(changed(read, data, options={"n": "Unsure"}), "f.jsonl")
    assert said(again) == ("Rain?", ["Yes", "No", "Unsure"], 1)


@pytest.mark.parametrize("row", [{"Q": "Rain?", "A": "no"}, {"question": "Rain?", "answer": "no", "type": "yes/no"}])
def test_other_columns_do_not_hide_that_the_answers_are_yes_or_no(read, row):
    assert said(read(as_lines([row]), "f.jsonl")) == ("Rain?", ["Yes", "No"], 1)


def test_options_may_be_objects_with_a_label_and_a_text(read):
    def row(*texts):
        options = [{"label": "ABC"[n], "text": text} for n, text in enumerate(texts)]
        return {"question": {"stem": "What?", "choices": options}, "answerKey": "B"}

    data = read(as_lines([row("x", "y")]), "f.jsonl")
    assert said(data) == ("What?", ["x", "y"], 1)
    assert changed(read, data, options={"o0": "w", "n": "z"}) == as_lines([row("w", "y", "z")])


def test_pandas_columns_are_refused_with_the_way_to_save_them(read):
    with pytest.raises(BadFile, match="orient='records'"):
        read(as_array({name: {"0": value, "1": value} for name, value in ASKED.items()}))


def test_a_rare_odd_answer_among_yes_and_no_is_a_stray_key(read):
    data = read(as_lines([{"question": "?", "answer": answer} for answer in ["yse", *["yes", "no"] * 15]]), "f.jsonl")
    assert (data.items[0].content.stray_key, keys(data)[1:3]) == ("yse", [0, 1])


def test_free_text_that_was_stored_stays_free_text_in_a_new_version(read):
    file = as_lines([{"question": "?", "answer": "yes"}])
    earlier = replace(read(file, "f.jsonl", "reference=answer").shape.format.mapping, chosen={})
    assert read(file, "f.jsonl", earlier=earlier).items[0].content.reference == "yes"


def test_open_questions_among_those_with_options_are_free_text(read):
    rows = [ASKED, *({"question": "Why?", "options": [], "answer": text} for text in ("It rains", "It is late"))]
    data = read(as_lines(rows), "f.jsonl")
    assert ([item.content.reference for item in data.items], keys(data)[0]) == (["", "It rains", "It is late"], 1)


@pytest.mark.parametrize(
    ("new", "template", "values"),
    [
        ("Is the tuba over the drum?", "Is the {a} over the {b}?", ["tuba", "drum"]),
        ("Was a harp under a drum?", "Was a {a} under a {b}?", ["harp", "drum"]),
        ("What plays?", "What plays?", []),
    ],
)
def test_an_edit_keeps_a_templates_slots_where_it_can(read, new, template, values):
    row = ASKED | {"question": "Is the {a} over the {b}?", "values": ["harp", "drum"]}
    written = changed(read, read(as_lines([row]), "f.jsonl"), turns=[new])
    assert json.loads(written) == row | {"question": template, "values": values}


def test_slots_that_cannot_be_filled_are_named_and_a_marker_for_the_clip_is_no_slot(read):
    rows = [ASKED | {"question": "<audio> A <Object>?", "slots": cell} for cell in (["harp"], {"Object": "tuba"}, [])]
    data = read(as_lines(rows), "f.jsonl")
    assert [item.content.question[8:] for item in data.items] == ["A harp?", "A tuba?", "A <Object>?"]
    assert any("1 question" in note and "'3'" in note for note in data.notes)


@pytest.mark.parametrize(
    ("several", "one", "new"),
    [
        ("A, C", "B", "C"),
        ("AC", "B", "C"),
        ("A and C", "B", "C"),
        ([0, 2], [1], [2]),
        ("x; z", "y", "z"),
        ("['A', 'C']", "['B']", "['C']"),
    ],
)
def test_several_keys_in_any_spelling(read, several, one, new):
    data = read(keyed(["x", "y", "z"], several, one), "f.jsonl")
    assert ([item.content.has_several_keys for item in data.items], keys(data)) == ([True, False], [None, 1])
    assert changed(read, data, key="o2") == keyed(["x", "y", "z"], new, one)
    moved = read(changed(read, data, removed=["o1"]), "f.jsonl")
    assert moved.items[0].content.has_several_keys


def test_a_key_may_be_typed_with_a_full_stop_or_in_full_width(read):
    assert keys(read(keyed(["A.\u00a0Harp", "B.\u00a0Horn"], "Horn.", "Ｈａｒｐ", "Horn"), "f.jsonl")) == [1, 0, 1]


def test_an_option_with_a_comma_is_one_key(read):
    assert keys(read(keyed(["x", "y", "x, y"], "x, y", "x"), "f.jsonl")) == [2, 0]


@pytest.mark.parametrize("answer", [["right 0", "odd 0"], "A,C", "right 0; odd 0"])
def test_several_keys_under_mmaus_field_names(read, answer):
    others = [mmau_record(n, answer="B") if answer == "A,C" else mmau_record(n) for n in (1, 2)]
    data = read(as_lines([mmau_record(0, answer=answer), *others]), "f.jsonl")
    assert [item.content.has_several_keys for item in data.items] == [True, False, False]


@pytest.mark.parametrize(("key", "is_same"), [("a storm", True), ('["Rain", "A storm"]', True), ("Hail", False)])
def test_an_output_may_repeat_any_of_several_reference_answers(read, key, is_same):
    [item] = read(as_lines([{"question": "?", "answer": ["Rain", "A storm"]}]), "f.jsonl").items
    assert has_key(key, item.content) == is_same


def test_reference_answers_may_have_a_column_each(read):
    data = read("question,c1,c2,c3\nWhat?,Rain,A storm,\n", "f.csv", "reference=c1,c2,c3")
    assert data.items[0].content.reference == "Rain\nA storm"
    assert changed(read, data, reference="Rain\nHail\nWind").endswith(b"What?,Rain,Hail,Wind\n")


@pytest.mark.parametrize("column", ["gpt4", "Gemini-Pro", "qwen2_audio", "mymodel_7b", "x1"])
def test_a_models_answers_are_no_second_key(read, column):
    rows = [ASKED | {column: "x" if n == 7 else "y"} for n in range(40)]
    assert keys(read(as_lines(rows), "f.jsonl")) == [1] * 40


def test_tags_are_merged_but_chords_are_not(read):
    rows = [ASKED | {"topic": t, "chord": c} for t, c in (("music ", "CM7"), ("Music", "Cm7"), ("Music", "Cm7 "))]
    data = read(as_lines(rows), "f.jsonl")
    assert [tuple(item.content.tags.values()) for item in data.items] == [("Music", "CM7"), *[("Music", "Cm7")] * 2]
    assert json.loads(changed(read, data, key="o0").splitlines()[0]) == rows[0] | {"answer": "x"}


DATA_URI = "data:audio/wav;base64," + base64.b64encode(wav_bytes("a", 0.05)).decode()


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("f.jsonl", as_lines([ASKED | {"audio": DATA_URI}]).replace(b"/", b"\\/")),
        ("f.jsonl", as_lines([mmau_record(0, audio_id=DATA_URI)])),
        ("f.jsonl", as_lines([{"id": "1", "turns": [{"text": "?", "media": [DATA_URI]}], "reference": "x"}])),
        ("f.tsv", as_csv([ASKED | {"audio": [DATA_URI]}], "\t")),
    ],
    ids=["pandas", "mmau", "earmark", "list in a cell"],
)
def test_a_data_value_is_stored_as_a_file_and_written_back(read, name, file):
    data = read(file, name)
    [media] = data.items[0].content.all_media()
    assert (data.embedded[media.asset].read_bytes(), media.path[-4:]) == (wav_bytes("a", 0.05), ".wav")
    assert (len(data.entries[0].source) < 400, read.written(data)) == (True, file)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("data:audio/wav;base64,#?", "line 1.*not valid base 64"),
        (f"data:audio/wav;sha256,{'0' * 64}.wav", "does not hold"),
    ],
)
def test_a_data_value_that_holds_no_file_is_refused(read, cell, message):
    with pytest.raises(BadFile, match=message):
        read(as_lines([ASKED | {"audio": cell}]), "f.jsonl")


def test_an_id_names_the_clip_only_if_such_files_are_there(read):
    file = as_parquet([ASKED | {"id": name, "topic": "birds"} for name in ("robin", "wren")])
    assert read(file, "f.parquet").notes[0].startswith("No item has any media")
    data = read(file, "f.parquet", count_files=lambda names: len({"robin", "wren"}.intersection(names)))
    assert ([item.content.turns[0].media[0].path for item in data.items], data.notes) == (ids(data), [])
