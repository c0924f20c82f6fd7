"""Text that people typed here stays text when a spreadsheet opens an export, and reads back the same."""

import csv
import io
import random
from dataclasses import replace

import pytest

from annotation.domain.item import Option
from annotation.files.data_files import open_data_file
from annotation.files.tables import inert_csv
from tests.site.helpers.driving import command, item
from tests.support.files import put_media
from tests.support.layouts import Reader, as_csv, as_workbook

RECORDS = [
    {
        "id": f"item-{n}",
        "audio": "a.wav",
        "question": f"Which {n}?",
        "A": "-5 dB",
        "B": "'-ed'",
        "C": "x",
        "answer": "x",
    }
    for n in range(2)
]
WRITERS = {"f.csv": as_csv, "f.tsv": lambda records: as_csv(records, "\t"), "f.xlsx": as_workbook}


def texts(content):
    return [content.question, *(option.text for option in content.options)]


def random_texts(count):
    generator = random.Random(1)
    return ["".join(generator.choices("''=+-@1a \";,", k=generator.randint(0, 6))) for _ in range(count)]


@pytest.mark.parametrize("name", WRITERS)
def test_an_edit_is_no_formula_in_the_export_and_is_no_change_when_that_is_imported(tmp_path, admin, edit, name):
    put_media(tmp_path, ["a.wav"])
    (tmp_path / name).write_bytes(WRITERS[name](RECORDS))
    command("import", tmp_path / name, "--name=b")
    edit({"turn-0": "@SUM(A1) isn't it?", "option-o2": "=1+1"})
    data = admin.get("/api/v1/benchmarks/b/export/?all=1").content
    _, edited, untouched = csv.reader(io.StringIO(data.decode()), delimiter="\t" if name == "f.tsv" else ",")
    assert edited[2:] == ["'@SUM(A1) isn''t it?", "-5 dB", "'-ed'", "'=1+1", "'=1+1"]
    assert untouched == list(RECORDS[1].values())

    (again := tmp_path / name.replace("xlsx", "csv")).write_bytes(data)
    result = command("import", again, "--name=b", "--even-if-exported")
    assert [result[count] for count in ("added", "changed", "removed", "clashing")] == [0, 0, 0, 0]
    assert texts(item().source_content) == ["@SUM(A1) isn't it?", "-5 dB", "'-ed'", "=1+1"]
    assert admin.get("/api/v1/benchmarks/b/export/?all=1").content == data


@pytest.mark.parametrize(
    ("row", "moved"),
    [("A,B,answer\n?,-5 dB,-3 dB,A", "?,-3 dB,-5 dB,B"), ("options,answer\n?,-5 dB|-3 dB,A", "?,-3 dB|-5 dB,B")],
)
def test_the_authors_own_options_gain_no_apostrophe_when_they_move(tmp_path, row, moved):
    read = Reader(tmp_path)
    data = read(f"question,{row}\n", "f.csv")
    content = data.items[0].content
    assert read.written(data, replace(content, options=content.options[::-1])).decode().splitlines()[1] == moved


def test_a_workbooks_text_does_not_become_a_formula_in_its_csv(tmp_path):
    read = Reader(tmp_path)
    data = read(as_workbook([RECORDS[0] | {"question": "=1+1"}]), "f.xlsx")
    assert data.items[0].content.question == "=1+1"
    assert read.written(data).decode().splitlines()[1] == "item-0,a.wav,'=1+1,-5 dB,'-ed',x,x"


@pytest.mark.parametrize("source", ["question,A,B,answer\n?,x,y,A\n", 'question\tA\tB\tanswer\n"a" b?\tx\ty\tA\n'])
def test_any_edit_is_inert_and_reads_back_the_same(tmp_path, source):
    read = Reader(tmp_path)
    data = read(source, "f.csv")
    [layout], content = data.shape.layouts.values(), data.items[0].content
    for text in random_texts(3_000):
        written = layout.patch(data.entries[0].source, {"B": text})
        assert layout.parse(written)["B"] == text
        # A spreadsheet honours quotes even in a file that was written without any.
        cell = next(csv.reader([written], delimiter=layout.dialect["delimiter"]))[2]
        assert not cell.lstrip().startswith(("=", "+", "-", "@")) or cell.lstrip("-").isdecimal(), text
    edited = replace(content, options=(content.options[0], Option("o1", "=1+1")))
    assert texts(read(read.written(data, edited), "f.csv").items[0].content)[2] == "=1+1"


def test_the_tables_that_earmark_writes_read_back_the_same(tmp_path):
    written = random_texts(3_000)
    (tmp_path / "f.csv").write_text(inert_csv([("id", "n", "label"), *(("i", "1", text) for text in written)]))
    assert [record.value["label"] for record in open_data_file(tmp_path / "f.csv", "f", None).records] == written
