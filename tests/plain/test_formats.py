import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.domain.errors import BadFile
from annotation.files.json_patch import patch_object
from annotation.formats import all_formats
from annotation.formats.reading import read_data_file
from tests.support.files import earmark_record, mmau_record

SAMPLES = {"mmau": mmau_record, "earmark": earmark_record}
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
GOOD = json.dumps(mmau_record(0))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "f.json"

    def run(data):
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_data_file(path)

    return run


@pytest.mark.parametrize("name", all_formats())
@given(
    extra=st.dictionaries(TEXT.map("x{}".format), JSON, max_size=3),
    indent=st.sampled_from([None, 1, 4, "\t"]),
    question=TEXT,
)
def test_every_format_round_trips_and_an_edit_changes_only_itself(read, name, extra, indent, question):
    records = [extra | SAMPLES[name](0), SAMPLES[name](1) | extra]
    text = json.dumps(records, indent=indent, ensure_ascii=bool(indent))
    data = read(text)
    assert data.format.name == name
    assert "".join(data.layout.join(map(data.format.write, data.items, data.sources))) == text

    item = data.items[0]
    content = replace(item.content, turns=(replace(item.content.turns[0], text=question),), key="o1")
    written = data.format.write(replace(item, content=content), data.sources[0])
    assert read(f"[{written}]").items[0].content == content
    assert [(k, v) for k, v in json.loads(written).items() if k in extra] == list(extra.items())


@pytest.mark.parametrize("name", all_formats())
@given(data=st.data())
def test_any_value_in_any_field_is_read_or_refused_with_its_line(read, name, data):
    record = SAMPLES[name](1)
    record[data.draw(st.sampled_from([*record, "tags", "translations", "language", "group"]))] = data.draw(JSON)
    try:
        outcome = str(len(read(f"{json.dumps(SAMPLES[name](0))}\n{json.dumps(record)}\n").items))
    except BadFile as refusal:
        outcome = str(refusal)
    assert outcome == "2" or outcome.startswith("f.json, line 2: ")


def test_a_patch_keeps_spelling_spacing_and_indentation():
    source = '{\n    "n" : 1.10,\n    "list": [\n      1\n    ],\n    "e": "\\u00e9"\n  }'
    assert patch_object(source, {"list": [2, "é"], "new": 1}) == (
        '{\n    "n" : 1.10,\n    "list": [\n      2,\n      "\\u00e9"\n    ],\n    "e": "\\u00e9",\n    "new": 1\n  }'
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_any_unicode_encoding_and_line_ending_is_read(read, encoding):
    line = json.dumps(mmau_record(1, question="Größe\u2028音?"), ensure_ascii=False)
    assert read(f"{GOOD}\r\n\r\n{line}\r\n".encode(encoding)).items[1].content.question == "Größe\u2028音?"


def test_mmau_keys_are_option_texts_and_never_letters(read):
    [item] = read(json.dumps([mmau_record(0, choices=["G", "A#", "D", "E"], answer="D", category=["Reasoning"])])).items
    assert (item.content.key_position, item.content.tags["category"]) == (2, "Reasoning")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "it is empty"),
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
        (f'{GOOD}\n{{"a": {"[" * 5000}}}', "line 2: .*nested"),
        (f'{GOOD}\n{{"id": "é"}}'.encode("cp1252"), "line 2: the byte 0xE9"),
        ('[{"prompt": "x"}]', "Its fields are: prompt"),
        (json.dumps(earmark_record(0, answer="A")), "'answer' must be a whole number"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_a_bad_file_is_refused_with_line_and_cause(read, data, message):
    with pytest.raises(BadFile, match=message):
        read(data)
