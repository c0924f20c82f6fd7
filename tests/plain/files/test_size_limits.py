"""A file past a limit is refused before it costs much, however small it is on disk. One within them is read."""

import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from annotation.domain.errors import BadFile
from annotation.files import limits
from annotation.files.data_files import open_data_file
from annotation.files.limits import MAX_TEXT_LENGTH
from annotation.formats.folders import read_folder
from annotation.formats.outputs.base import OutputChoices
from annotation.formats.outputs.reading import read_outputs
from annotation.formats.reading import ReadChoices
from tests.support.layouts import Reader, as_array, as_csv, as_lines, as_parquet, as_workbook, workbook_bytes
from tests.support.oversized import OVERSIZED

WRITERS = {"f.csv": as_csv, "f.json": as_array, "f.jsonl": as_lines, "f.parquet": as_parquet, "f.xlsx": as_workbook}


@pytest.fixture
def opened(tmp_path):
    def read(name, data):
        (tmp_path / name).write_bytes(data)
        return open_data_file(tmp_path / name, name, lambda embedded: {"sha256": "0" * 64}).records

    return read


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
@pytest.mark.parametrize("name", OVERSIZED)
def test_an_oversized_file_is_refused_in_seconds_and_a_few_hundred_megabytes(tmp_path, name):
    make, message = OVERSIZED[name]
    (tmp_path / name).write_bytes(make())
    command = [sys.executable, "-m", "tests.support.oversized", tmp_path / name]
    done = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    (tmp_path / name).unlink()
    assert done.returncode == 0, done.stderr[-500:]
    cost = json.loads(done.stdout)
    assert message in cost["refusal"]
    assert cost["seconds"] < 10
    assert cost["megabytes"] < 500


@pytest.mark.parametrize("name", WRITERS)
def test_one_text_may_reach_the_limit_but_not_pass_it(opened, name):
    def with_reply(length):
        return WRITERS[name]([{"id": "1", "reply": "short"}, {"id": "2", "reply": "x" * length}])

    assert len(opened(name, with_reply(MAX_TEXT_LENGTH))[1].value["reply"]) == MAX_TEXT_LENGTH
    with pytest.raises(BadFile, match=r"(line|row) \d: a text here has over 10,000,000 characters"):
        opened(name, with_reply(MAX_TEXT_LENGTH + 1))


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_may_reach_the_limit_on_rows_but_not_pass_it(tmp_path, name):
    (tmp_path / name).write_bytes(WRITERS[name]([{"id": str(n), "reply": "{\n{"} for n in range(5)]))
    assert len(open_data_file(tmp_path / name, name, None, max_rows=5).records) == 5
    with pytest.raises(BadFile, match="it has over 4 rows"):
        open_data_file(tmp_path / name, name, None, max_rows=4)


def test_a_benchmark_has_a_lower_limit_on_rows(tmp_path):
    with pytest.raises(BadFile, match="it has over 500,000 rows"):
        Reader(tmp_path)(b"{}\n" * 500_001)


def test_the_files_of_a_folder_count_together(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("id,response\n1,A\n2,B\n")
    with pytest.raises(BadFile, match="over 3 rows together"):
        read_folder(tmp_path, "f", tmp_path, ReadChoices())
    with pytest.raises(BadFile, match="over 3 rows together"):
        read_outputs(tmp_path, "f", OutputChoices())


def test_a_data_uri_is_not_held_to_the_limit_on_text(opened):
    clip = "data:audio/wav;base64," + "A" * MAX_TEXT_LENGTH
    assert opened("f.jsonl", as_lines([{"audio": clip}]))[0].value["audio"] == clip


@pytest.mark.parametrize("shape", ['{"a": 1}\n{"a": N}', '[{"a": 1},\n{"a": N}]', '{\n"items": [{"a": N}]}'])
def test_a_number_of_thousands_of_digits_is_refused_with_its_line_and_a_remedy(opened, shape):
    with pytest.raises(BadFile, match=r"line 2: a number has over 4,300 digits. Put it in quotes"):
        opened("f.json", shape.replace("N", "9" * 5_000).encode())


@pytest.mark.parametrize(
    "options",
    [{}, {"use_dictionary": False}, {"use_dictionary": False, "column_encoding": {"text": "DELTA_BYTE_ARRAY"}}],
)
def test_measuring_a_parquet_file_takes_columns_of_every_shape(opened, options):
    columns = {
        "text": pa.array(["a", None, "c"]),
        "large": pa.array(["a", None, "c"], pa.large_string()),
        "coded": pa.array(["a", None, "a"]).dictionary_encode(),
        "none": pa.array([None] * 3, pa.string()),
        "json": pa.array(["{}", None, "1"], pa.json_()),
        "lists": pa.array([[["a"], []], None, [None, ["b", None]]]),
        "pairs": pa.array([["a", "b"]] * 3, pa.list_(pa.string(), 2)),
        "map": pa.array([[("k", "v")], None, []], pa.map_(pa.string(), pa.string())),
        "clips": pa.array([[{"bytes": b"x", "path": "p", "rate": 1}], None, [None]]),
        "with.dot": pa.array(["a", "b", "c"]),
        "with": pa.array([{"dot": "x"}] * 3),
    }
    file = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), file, row_group_size=2, **options)
    records = opened("f.parquet", file.getvalue().to_pybytes())
    assert [(record.value["text"], record.value["with.dot"]) for record in records] == [
        ("a", "a"),
        (None, "b"),
        ("c", "c"),
    ]


def test_a_sheet_keeps_its_rows_numbers_and_may_have_formatted_empty_cells_far_away(opened):
    rows = (
        '<row r="3"><c r="B3" t="s"><v>0</v></c><c t="s"><v>1</v></c></row>'
        '<row r="9"><c r="B9"><v>7</v></c><c t="s"><v>2</v></c></row>'
        '<row r="1048576"><c r="XFD1048576" s="1"/></row>'
    )
    [record] = opened("f.xlsx", workbook_bytes({"Empty": "", "Items": rows}, ["id", "reply", "a\x0bb"]))
    assert (record.line, record.value) == (9, {"column 1": "", "id": "7", "reply": "a\x0bb"})


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [(b"\x02\x03\x24\x00", b"\x02\x08\x24\x00"), (b"\x06\x00\x15\x0c%\x02\x18", b"\x06\x00\x15\x00%\x02\x18")],
    ids=["a position past the dictionary's end", "a column of the wrong type"],
)
def test_a_damaged_parquet_file_is_refused_while_it_is_measured(tmp_path, sound, damaged):
    rows = [{"question": text, "choices": ["x", "y"], "answer": "x"} for text in ("One?", "Two?", "Six?")]
    with pytest.raises(BadFile, match="cannot be read as parquet"):
        Reader(tmp_path)(as_parquet(rows, compression="none").replace(sound, damaged, 1), "f.parquet")
