"""Lay out new records in a file of the same type as a benchmark's own, with nothing else of the old file.

A title above a table, a JSON wrapper or a parquet file's metadata could say anything, so none is carried over.
"""

import base64
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from annotation.domain.errors import BadRecord
from annotation.files.csv_records import CsvLayout, Dialect
from annotation.files.json_records import JsonLayout
from annotation.files.nested_records import NestedLayout
from annotation.files.parquet import ParquetLayout
from annotation.files.records import Layout

Rows = Sequence[Mapping[str, Any]]
_MEDIA_FEATURES = ("Audio", "Image", "Video")
_ARRAY = JsonLayout("[\n", ",\n", "\n]\n")


def without_wrapper(layout: Layout) -> Layout:
    """Return the layout without the JSON object around its records, if it has one."""
    if not (isinstance(layout.container, JsonLayout) and "{" in layout.container.head):
        return layout
    if isinstance(layout, NestedLayout):
        return replace(layout, outer=JsonLayout() if layout.is_document else _ARRAY)
    return _ARRAY


def laid_out_like(old: Sequence[Layout], rows: Rows, old_records: Sequence[str]) -> tuple[Layout, list[str]]:
    """Return the new file's layout and its records, given the old files' layouts and each row's old record."""
    old = [layout.container for layout in old]
    first, columns = old[0], list(dict.fromkeys(name for row in rows for name in row))
    if any((each.kind, vars(each).get("dialect")) != (first.kind, vars(first).get("dialect")) for each in old):
        raise BadRecord("its files are of different types, which one file cannot hold.")
    if isinstance(first, CsvLayout):
        dialect, mark = Dialect(**first.dialect), "\ufeff" * first.head.startswith("\ufeff")
        head = mark + dialect.delimiter.join(map(dialect.spell, columns)) + first.newline
        table = CsvLayout(head, columns, first.newline, first.newline, first.dialect)
        # Written over the old record, whose cells tell the author's own text from what needs a guard against formulas.
        patched = map(table.patch, old_records, (dict.fromkeys(columns) | dict(row) for row in rows))
        return table, [dialect.delimiter.join(dialect.split(text)[: len(columns)]) for text in patched]
    if isinstance(first, JsonLayout):
        layout: Layout = _ARRAY if first.head.strip("\ufeff") else JsonLayout()
    else:
        rows = [dict.fromkeys(columns) | dict(row) for row in rows]
        layout = _parquet_layout([each for each in old if isinstance(each, ParquetLayout)], columns, rows)
    return layout, [json.dumps(row, ensure_ascii=False) for row in rows]


def _parquet_layout(old: Sequence[ParquetLayout], columns: Sequence[str], rows: Rows) -> ParquetLayout:
    import pyarrow as pa

    special = {field.name: _bare(field.type) for layout in old for field in layout.fields_not_told_by_value()}
    types = {}
    for name in columns:
        try:
            types[name] = special.get(name) or pa.array([row[name] for row in rows]).type
        except (pa.ArrowException, OverflowError) as error:
            raise BadRecord(f"the column {name!r} has values of different types.") from error
    features = {name: feature for layout in old for name, feature in _media_features(layout).items() if name in types}
    schema = pa.schema(types, metadata={"huggingface": json.dumps({"info": {"features": features}})})
    return ParquetLayout(base64.b64encode(schema.serialize()).decode())


def _bare(kind: Any) -> Any:
    """Return the type, with each embedded file as no more than its bytes and its path."""
    import pyarrow as pa

    if pa.types.is_list(kind):
        return pa.list_(_bare(kind.value_type))
    is_file = pa.types.is_struct(kind) and "bytes" in kind.names
    return pa.struct({"bytes": pa.binary(), "path": pa.string()}) if is_file else kind


def _media_features(layout: ParquetLayout) -> dict[str, Any]:
    """Return what tells Hugging Face `datasets` to decode each column of media. It infers the other columns."""
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        features = json.loads(layout.metadata[b"huggingface"])["info"]["features"]
        return {name: each for name, each in features.items() if _is_media(each)}
    return {}


def _is_media(feature: Any) -> bool:
    member = feature[0] if isinstance(feature, list) and feature else feature
    return isinstance(member, dict) and member.get("feature", member).get("_type") in _MEDIA_FEATURES
