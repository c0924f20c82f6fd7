"""Open a data file of any type. Its bytes tell the type, and its name only decides between text formats."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from annotation.domain.errors import BadFile
from annotation.files.csv_records import CsvLayout, read_csv
from annotation.files.json_records import JsonLayout, Unwrap, read_json
from annotation.files.limits import MAX_ROWS
from annotation.files.nested_records import NestedLayout
from annotation.files.parquet import Keep, ParquetLayout, read_parquet
from annotation.files.records import Layout, RecordFile
from annotation.files.text import decode_file
from annotation.files.workbooks import is_workbook, read_workbook

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv")
DATA_SUFFIXES = (*_JSON_SUFFIXES, *_TABLE_SUFFIXES, ".xlsx", ".parquet")
_LAYOUTS: dict[str, type[Layout]] = {layout.kind: layout for layout in (JsonLayout, CsvLayout, ParquetLayout)}
_UNREADABLE = {
    b"version https://git-lfs": "it is a Git LFS pointer, not the file itself. Run git lfs pull.",
    b"\xd0\xcf\x11\xe0": "it is an old or encrypted Excel file. Save it as xlsx, without a password.",
    b"\x1f\x8b": "it is compressed with gzip. Unpack it first.",
    b"<!doctype html": "it is a web page. Download the file itself.",
    b"<html": "it is a web page. Download the file itself.",
}


def open_data_file(
    path: Path,
    name: str,
    keep: Keep,
    encoding: str = "",
    sheet: str = "",
    *,
    is_sparse: bool = False,
    max_rows: int = MAX_ROWS,
    unwrap: Unwrap | None = None,
) -> RecordFile:
    """Read a data file's records. With `is_sparse`, a row with one filled cell is data and not a note."""
    try:
        with path.open("rb") as file:
            head = file.read(32).lower()
    except OSError as error:
        raise BadFile(str(path), f"it cannot be read ({error.strerror}). Check the path.") from error
    for start, cause in _UNREADABLE.items():
        if head.startswith(start):
            raise BadFile(name, cause)
    suffix = path.suffix.lower()
    if head.startswith(b"par1\x15") or suffix == ".parquet":
        return read_parquet(path, name, keep, max_rows)
    if head.startswith(b"pk\x03\x04") and is_workbook(path):
        return read_workbook(path, name, sheet, is_sparse=is_sparse, max_rows=max_rows)
    decoded = decode_file(path, encoding)
    if not decoded.text.strip():
        raise BadFile(name, "it is empty.")
    if suffix in _JSON_SUFFIXES or (suffix not in _TABLE_SUFFIXES and decoded.text.lstrip()[0] in "[{"):
        return RecordFile(name, *read_json(decoded.text, name, max_rows, unwrap))
    return RecordFile(
        name, *read_csv(decoded.text, name, has_mark=decoded.has_mark, is_sparse=is_sparse, max_rows=max_rows)
    )


def layout_to_json(layout: Any) -> dict[str, Any]:
    if isinstance(layout, NestedLayout):
        return {"kind": layout.kind, **vars(layout), "outer": layout_to_json(layout.outer)}
    return {"kind": layout.kind, **asdict(layout)}


def layout_from_json(data: Mapping[str, Any]) -> Layout:
    fields = {name: value for name, value in data.items() if name != "kind"}
    if data["kind"] == NestedLayout.kind:
        return NestedLayout(layout_from_json(fields.pop("outer")), **fields)
    return _LAYOUTS[data["kind"]](**fields)
