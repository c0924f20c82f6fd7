"""Items with a reference answer and no options, as files hold them."""

from dataclasses import replace

import pytest

from annotation.domain.errors import BadFile
from annotation.domain.item import Content, Turn
from annotation.formats.mapping import UnclearTable
from tests.support.layouts import Reader, as_lines

TURNS = [{"text": "What happens?"}]


@pytest.fixture
def read(tmp_path):
    return Reader(tmp_path)


def references(data):
    return [(item.content.reference, len(item.content.options), item.content.stray_key) for item in data.items]


def test_the_reference_is_part_of_the_question_and_absent_from_other_items():
    plain = Content((Turn("?"),), ())
    one, other = replace(plain, reference="a"), replace(plain, reference="b")
    assert len({plain.question_hash(), one.question_hash(), other.question_hash()}) == 3
    assert Content.from_json(one.to_json()) == one
    assert "reference" not in plain.to_json()


@pytest.mark.parametrize(
    "fields", [{"options": [], "reference": "A slam"}, {"reference": "A slam"}, {"options": [], "answer": "A slam"}]
)
def test_earmarks_format(read, fields):
    data = read(as_lines([{"id": "1", "turns": TURNS, **fields}]), "f.jsonl")
    assert (data.shape.format.name, references(data)) == ("earmark", [("A slam", 0, None)])


def test_beside_options_a_reference_is_a_citation(read):
    record = {"id": "1", "turns": TURNS, "options": [{"text": "a"}, {"text": "b"}], "reference": {"year": 2020}}
    assert references(read(as_lines([record]), "f.jsonl")) == [("", 2, None)]
    [item] = read("question,A,B,answer,reference\n?,x,y,A,Smith 2020\n", "f.csv").items
    assert (item.content.reference, item.content.tags) == ("", {"reference": "Smith 2020"})


def test_an_item_needs_options_or_a_reference(read):
    records = [{"id": "1", "turns": TURNS, "reference": "A slam"}, {"id": "2", "turns": TURNS, "reference": " "}]
    with pytest.raises(BadFile, match=r"line 2.*no 'options'"):
        read(as_lines(records), "f.jsonl")


@pytest.mark.parametrize("heading", ["reference", "Reference answer", "answer", "参考答案"])
def test_a_table_without_options(read, heading):
    data = read(f"question,audio,{heading},task\nWhat?,a.wav,A door slams,sound\nHow many?,b.wav,12,count\n", "f.csv")
    assert references(data) == [("A door slams", 0, None), ("12", 0, None)]
    assert [item.content.tags for item in data.items] == [{"task": "sound"}, {"task": "count"}]


def test_a_table_of_both_sorts(read):
    data = read("question,A,B,answer,reference\nWhich?,x,y,B,\nWhat?,,,,A slam\n", "f.csv")
    assert references(data) == [("", 2, None), ("A slam", 0, None)]
    assert data.items[0].content.key_position == 1


@pytest.mark.parametrize(
    "table",
    [
        "question,W,X,answer\n?,dog,cat,cat\n",
        "question,answer,alternative\n?,dog,cat\n",
    ],
)
def test_a_table_that_may_have_options_is_asked_about(read, table):
    with pytest.raises(UnclearTable, match=r"Which columns are the options.*--map reference="):
        read(table, "f.csv")
