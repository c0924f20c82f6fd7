"""Small files that stand for far more than a data file may hold, and a way to measure what reading one costs."""

import io
import json
import re
import resource
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from annotation.files.inspect_logs import zipfile
from tests.support.files import zip_bytes
from tests.support.layouts import workbook_bytes

MEMORY_CAP = 4 * 2**30
_CELL = "<c><v>1</v></c>"
_SPANNING = f"<row>{_CELL * 2_000}</row>{'<row/>' * 21_500}<row>{_CELL}</row>"


def _parquet(columns, times=1, **options):
    file, table = io.BytesIO(), pa.table(columns)
    # Without its stored schema, a dictionary column is read as plain values.
    with pq.ParquetWriter(file, table.schema, compression="zstd", store_schema=False, **options) as writer:
        for _ in range(times):
            writer.write_table(table)
    return file.getvalue()


def _repeated(value, times):
    return pa.DictionaryArray.from_arrays(np.zeros(times, np.int32), [value])


def _in_one_list(values):
    return pa.ListArray.from_arrays([0, len(values)], values)


def _open_document():
    cell = '<table:table-cell table:number-columns-repeated="9000" office:value-type="float" office:value="1"/>'
    table = f'<table:table table:name="a"><table:table-row table:number-rows-repeated="9000">{cell}</table:table-row>'
    return zip_bytes(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{table}</table:table></office:document-content>",
        }
    )


def _inspect_log(sample, times=1):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps({"eval": {"task": "t"}, "status": "success"}))
        for number in range(times):
            archive.writestr(f"samples/{number}.json", sample)
    return file.getvalue()


OVERSIZED = {
    "shared-string.xlsx": (
        lambda: workbook_bytes({"Items": f'<row>{_CELL}<c t="s"><v>0</v></c></row>' * 200_000}, ["x" * 32_000]),
        "over 256 MB",
    ),
    "no-references.xlsx": (lambda: workbook_bytes({"Items": _SPANNING}), "over 20,000,000 cells"),
    "many-sheets.xlsx": (
        lambda: workbook_bytes({f"S{n}": '<row r="9000"><c r="BXX9000"><v>1</v></c></row>' for n in range(50)}),
        "over 20,000,000 cells",
    ),
    "deep.xlsx": (lambda: workbook_bytes({"Items": "<a>" * 10**7}), "cannot be read as a workbook"),
    "open-document.xlsx": (_open_document, "Save it again as xlsx or CSV"),
    "rows.parquet": (lambda: _parquet({"question": _repeated("?", 10**6)}, 30), "over 2,000,000 rows"),
    "dictionary.parquet": (lambda: _parquet({"question": _repeated("x" * 6 * 10**6, 1_000)}), "over 256 MB"),
    "columns.parquet": (
        lambda: _parquet({f"c{n}": pa.nulls(100_000, pa.int8()) for n in range(250)}),
        "over 20,000,000 cells",
    ),
    "long-list.parquet": (
        lambda: _parquet({"question": _in_one_list(pa.array(np.zeros(21 * 10**6, np.int8)))}),
        "over 20,000,000 cells",
    ),
    "list-of-text.parquet": (
        lambda: _parquet({"choices": _in_one_list(_repeated("x" * 10**5, 60_000))}),
        "over 256 MB",
    ),
    "list-of-clips.parquet": (
        lambda: _parquet({"audio": _in_one_list(_repeated(b"x" * 10**5, 60_000))}),
        "embedded media",
    ),
    "one-clip-again.parquet": (lambda: _parquet({"audio": _repeated(b"x" * 10**6, 10**6)}), "embedded media"),
    "short-rows.csv": (
        lambda: (",".join(f"c{n}" for n in range(2_000)) + "\n" + "a,b\n" * 200_000).encode(),
        "over 20,000,000 cells",
    ),
    "rows.csv": (lambda: b"a,b\n" * 10**7, "over 2,000,000 rows"),
    "commas.csv": (lambda: b"a,b\n" + b"," * 10**8, "over 20,000,000 cells"),
    "rows.jsonl": (lambda: b"{}\n" * 10**7, "over 2,000,000 rows"),
    "empty-lines.jsonl": (lambda: b'{"a": 1}\n' * 2 + b"\n" * 3 * 10**7, "over 20,000,000 cells"),
    "rows.json": (lambda: b"[" + b"{}," * 9 * 10**6 + b"{}]", "over 2,000,000 rows"),
    "lists.json": (lambda: b'{"a": [' + b"[]," * 3 * 10**7 + b"[]]}", "over 20,000,000 cells"),
    "lists.eval": (lambda: _inspect_log(b'{"a": [' + b"[]," * 3 * 10**7 + b"[]]}"), "over 20,000,000 cells"),
    "samples.eval": (
        lambda: _inspect_log(json.dumps({"id": 1, "output": {"completion": "x" * 9 * 10**6}}), 125),
        "unpacks to too much",
    ),
}
"""For each file's name, what makes its bytes and what its refusal must say."""


def measure(path):
    """Read a file as outputs, which may be of any kind, under the cap. Print the refusal and what it cost."""
    from annotation.domain.errors import Refusal
    from annotation.formats.outputs.base import OutputChoices
    from annotation.formats.outputs.reading import read_outputs

    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    refusal = ""
    try:
        read_outputs(path, path.name, OutputChoices())
    except Refusal as error:
        refusal = str(error)
    # getrusage would give the peak of the process that started this one.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) // 1024
    print(json.dumps({"refusal": refusal, "seconds": round(time.process_time(), 1), "megabytes": peak}))


if __name__ == "__main__":
    measure(Path(sys.argv[1]))
