"""The contract that every layout keeps, and what the JSON reader refuses."""

import json
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.domain.errors import BadFile, BadRecord
from annotation.domain.item import Option
from annotation.files.json_patch import patch_object
from annotation.formats import all_formats
from tests.support.files import earmark_record, mmau_record
from tests.support.layouts import LAYOUTS, QUESTIONS, Question, Reader, source_of

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
# A workbook is XML, which has no control characters.
WORDS = st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cn"]) | st.sampled_from('\n",;|'), max_size=8)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
ANY_QUESTIONS = st.lists(
    st.builds(
        lambda text, options, key: Question(
            f"Q{text}?", [f"{n}{o}." for n, o in enumerate(options)], key % len(options)
        ),
        WORDS,
        st.lists(WORDS, min_size=2, max_size=4),
        st.integers(0, 3),
    ),
    min_size=1,
    max_size=3,
)
GOOD = json.dumps(mmau_record(0))
JSON_LAYOUTS = [name for name, layout in LAYOUTS.items() if ".json" in layout.file]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    return Reader(tmp_path_factory.mktemp("formats"))


def test_every_format_has_a_layout_under_test():
    assert {layout.format for layout in LAYOUTS.values()} == set(all_formats())


@pytest.mark.parametrize("name", LAYOUTS)
@settings(max_examples=30)
@given(questions=ANY_QUESTIONS)
def test_every_layout_is_detected_read_and_written_back_equal(read, name, questions):
    layout = LAYOUTS[name]
    original = layout.write(questions)
    data = read(original, layout.file)
    assert data.shape.format.name == layout.format
    for question, item in zip(questions, data.items, strict=True):
        assert (item.content.question, item.content.key_position) == (question.text, question.key)
        assert [o.text for o in item.content.options] == [text * layout.has_texts for text in question.options]
    written = read.written(data)
    if layout.file.endswith(".parquet"):
        assert read.table(written).equals(read.table(original), check_metadata=True)
    elif layout.file.endswith(".xlsx"):
        assert read(written, "f.csv").items == data.items
    else:
        assert written == original


@pytest.mark.parametrize("name", LAYOUTS)
@settings(max_examples=15)
@given(text=WORDS.map("Q{}?".format), word=WORDS.map("w{}.".format))
def test_every_edit_reads_back_and_leaves_other_records_alone(read, name, text, word):
    layout = LAYOUTS[name]
    data = read(layout.write(QUESTIONS), layout.file)
    content = data.items[0].content
    kept = content.options[1:]
    if layout.has_texts:
        kept = (replace(kept[0], text=word), *kept[1:], Option("added", "one more"))
    turns = (*content.turns[:-1], replace(content.turns[-1], text=text))
    tags = content.tags | {name: "changed" for name in ("level", "category") if name in content.tags}
    assert tags != content.tags or name == "xmodbench tree"
    edited = replace(content, turns=turns, options=kept, key="o2", tags=tags)
    data.shape.require_expressible(edited, source_of(data.entries[0]))
    back = read(read.written(data, edited), next(iter(data.shape.layouts)))
    result = back.items[0].content
    assert (result.question_hash(), result.tags) == (edited.question_hash(), tags)
    assert [entry.source for entry in back.entries[1:]] == [entry.source for entry in data.entries[1:]]


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        (
            "csv",
            lambda c: replace(c, options=(*c.options, Option("x", "x"), Option("y", "y"))),
            "columns for 4 options",
        ),
        ("mugen", lambda c: replace(c, options=(*c.options, Option("x", "text"))), "number of options"),
        ("mugen", lambda c: replace(c, options=(replace(c.options[0], text="x"), *c.options[1:])), "text of option A"),
        ("xmodbench tree", lambda c: replace(c, tags=c.tags | {"direction": "x"}), "the tag 'direction'"),
        ("parquet", lambda c: replace(c, tags=c.tags | {"year": "soon"}), "'year' holds int64"),
        ("parquet", lambda c: replace(c, tags=c.tags | {"year": "2.5"}), "'year' holds int64"),
    ],
)
def test_what_a_layout_cannot_hold_is_refused(read, name, change, message):
    data = read(LAYOUTS[name].write(QUESTIONS), LAYOUTS[name].file)
    with pytest.raises(BadRecord, match=message):
        data.shape.require_expressible(change(data.items[0].content), source_of(data.entries[0]))


@pytest.mark.parametrize("name", LAYOUTS)
@settings(max_examples=60)
@given(data=st.data())
def test_damaged_bytes_are_read_or_refused_by_name(read, name, data):
    layout = LAYOUTS[name]
    whole = layout.write(QUESTIONS)
    at, junk = data.draw(st.integers(0, len(whole) - 1)), data.draw(st.binary(max_size=4))
    damaged = whole[:at] + junk + data.draw(st.sampled_from([b"", whole[at + len(junk) :], whole[at + 9 :]]))
    try:
        outcome = read(damaged, layout.file)
    except BadFile as refusal:
        outcome = str(refusal)
    assert outcome.startswith(layout.file.split(".")[0]) if isinstance(outcome, str) else read.written(outcome)


@pytest.mark.parametrize("name", JSON_LAYOUTS)
@settings(max_examples=60)
@given(data=st.data())
def test_any_value_in_any_field_is_read_or_refused_by_name(read, name, data):
    layout = LAYOUTS[name]
    records = [layout.record(number, question) for number, question in enumerate(QUESTIONS)]
    records[1][data.draw(st.sampled_from([*records[1], "tags", "translations", "language", "group"]))] = data.draw(JSON)
    text = "".join(json.dumps(record) + "\n" for record in records)
    try:
        outcome = read.written(read(text, layout.file)).decode()
    except BadFile as refusal:
        outcome = str(refusal)
    assert outcome == text or outcome.startswith(layout.file)


@given(extra=st.dictionaries(TEXT.map("x{}".format), JSON, max_size=3), indent=st.sampled_from([None, 1, "\t"]))
def test_unknown_fields_and_spacing_survive_an_edit(read, extra, indent):
    text = json.dumps({"version": 2, "data": [extra | mmau_record(0), mmau_record(1) | extra]}, indent=indent)
    data = read(text)
    written = read.written(data, replace(data.items[0].content, key="o1")).decode()
    assert written == text.replace('"answer": "right 0"', '"answer": "wrong 0"')


def test_mmars_reasoning_and_clip_language_do_not_describe_the_question(read):
    [item, *_] = read(LAYOUTS["mmar"].write(QUESTIONS), "f.jsonl").items
    assert (item.language, item.content.tags) == ("", {"modality": "speech", "category": "Signal", "language": "zh|en"})


def test_a_parquet_file_keeps_embedded_media_and_columns_that_json_lacks(read):
    original = LAYOUTS["parquet"].write(QUESTIONS)
    data = read(original, "f.parquet")
    [clip] = data.items[0].content.turns[0].media
    assert data.embedded[clip.asset].read_bytes() == read.table(original)["audio"][0]["bytes"].as_py()
    (read.folder / "out.parquet").write_bytes(read.written(data))
    assert b"huggingface" in pq.read_metadata(read.folder / "out.parquet").metadata


def test_a_patch_keeps_spelling_spacing_and_indentation():
    source = '{\n    "n" : 1.10,\n    "list": [\n      1\n    ],\n    "e": "\\u00e9"\n  }'
    assert patch_object(source, {"list": [2, "é"], "new": 1}) == (
        '{\n    "n" : 1.10,\n    "list": [\n      2,\n      "\\u00e9"\n    ],\n    "e": "\\u00e9",\n    "new": 1\n  }'
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_any_unicode_encoding_and_line_ending_is_read(read, encoding):
    line = json.dumps(mmau_record(1, question="Größe\u2028音?"), ensure_ascii=False)
    assert read(f"{GOOD}\r\n\r\n{line}\r\n".encode(encoding)).items[1].content.question == "Größe\u2028音?"


def test_a_lettered_key_over_plain_options_is_stray_in_mmau_and_mended_without_its_letter(read):
    data = read(json.dumps([mmau_record(0, answer="(A) right 0"), mmau_record(1)]))
    assert data.items[0].content.stray_key == "(A) right 0"
    written = read.written(data, replace(data.items[0].content, key="o0", stray_key=None))
    assert json.loads(written)[0] == mmau_record(0)


def test_mmau_keys_are_option_texts_and_never_letters(read):
    [item] = read(json.dumps([mmau_record(0, choices=["G", "A#", "D", "E"], answer="D", category=["Reasoning"])])).items
    assert (item.content.key_position, item.content.tags["category"]) == (2, "Reasoning")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "it is empty"),
        ('{\n "a": 1\n}', "one object, not a list"),
        (json.dumps(mmau_record(0, audio_id={"sha256": "0" * 64, "embedded": ""})), "does not hold those files"),
        ("[ ]", "holds no items"),
        (f"[{GOOD},\n{GOOD}]", "line 2: item 2: the id 'item-0' was already used on line 1"),
        (f"[{GOOD},\n", "line 2: the text ends too early"),
        (f"[{GOOD}\n{GOOD}]", "line 2: not valid JSON at column 1"),
        (f"[{GOOD}]\n[]", "line 2: .*More text follows"),
        (f"{GOOD}\n{GOOD[:-30]}\n{GOOD}", "line 2"),
        (f"{GOOD}\n7", "line 2: each item must be an object"),
        (f'{GOOD}\n{{"id": "x"}}', "line 2: item 2: it has no 'audio_id'"),
        (f'{GOOD}\n{{"id": "\\u0000"}}', "line 2: .*NUL"),
        (f'{GOOD}\n{{"id": "\\ud83d"}}', "line 2: .*surrogate"),
        (f'{GOOD}\n{{"id": 1, "id": 2}}', "line 2: .*'id' twice"),
        (f'{GOOD}\n{{"a": {"[" * 5000}{"]" * 5000}}}', "line 2: .*nested"),
        ('{"id": "ü"}\n'.encode() + '{"id": "é"}'.encode("cp1252"), "line 2: the byte 0xE9"),
        ('[{"prompt": "x"}]', "neither options nor answers.*Its columns are: prompt"),
        (json.dumps(earmark_record(0, answer="A")), "'answer' must be a whole number"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_a_bad_file_is_refused_with_line_and_cause(read, data, message):
    with pytest.raises(BadFile, match=message):
        read(data)
