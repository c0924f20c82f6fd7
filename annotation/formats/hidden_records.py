"""Make the records of a hidden split in a benchmark's own format. Each is built from an allow-list, field by field."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from annotation.domain.item import Content, source_option_id
from annotation.domain.versions import with_option_ids
from annotation.files.data_uris import stood_in_for
from annotation.formats.base import Place
from annotation.formats.earmark import Earmark
from annotation.formats.mmau_parquet import ATTRIBUTES, MmauParquet, attributes_of
from annotation.formats.shapes import Shape
from annotation.formats.table import TableFormat
from annotation.formats.xmodbench import XModBench

Record = Mapping[str, Any]


def hidden_record(
    shape: Shape, record: Record, item_id: str, content: Content, kept: Record, language: str
) -> dict[str, Any]:
    """Return a record with the id, the content's texts and media, its translations' texts and the kept columns.

    `record` is the item as an ordinary export writes it, and `language` is the item's own. `content` has no key.
    """
    content = with_option_ids(replace(content, tags={}), list(map(source_option_id, range(len(content.options)))))
    form = shape.format
    record = form.flat(record)
    fields = {name: _bare(cell) for name, cell in form.fields(content, record).items()}
    if isinstance(form, XModBench):
        fields["conditions"] = _part(fields["conditions"])
        fields["options"] = {label: _part(option) for label, option in fields["options"].items()}
    if isinstance(form, TableFormat):
        fields |= {column: record.get(column) for column in form.mapping.of("language")}
    for code, columns in shape.suffixed.items():
        # Columns in the item's own language are never rewritten, so they would show how a variant moved its options.
        fields |= {name: record.get(name) for name in (*columns.turns, *columns.options) if code != language}
    if isinstance(form, MmauParquet) and ATTRIBUTES in record:
        inner = {"id": item_id} | {name: value for name, value in kept.items() if name not in record}
        fields[ATTRIBUTES] = json.dumps(inner, ensure_ascii=False) if isinstance(record[ATTRIBUTES], str) else inner
        return fields | {name: value for name, value in kept.items() if name in record}
    # A table may take its ids from the column that names its clips.
    return {"id" if id_column(shape) in fields else id_column(shape): item_id} | fields | dict(kept)


def id_column(shape: Shape) -> str:
    """Return the name of the field that holds an item's id, or that is added for it."""
    if isinstance(shape.format, TableFormat):
        return next(reversed(shape.format.mapping.of("id")), "id")
    return next((name for name in shape.format.required if name.endswith("id")), "id")


def spare_columns(shape: Shape, record: Record) -> dict[str, Any]:
    """Return the fields that an owner may keep: all but the id, the question, the key and embedded files."""
    form = shape.format
    record = form.flat(record)
    content = replace(form.read(record, Place("")).content, tags={})
    needed = {id_column(shape), *form.fields(content, record)}
    needed |= {name for columns in shape.suffixed.values() for name in columns.names}
    if isinstance(form, TableFormat):
        needed |= {name for field, names in form.mapping.columns.items() if field != "group" for name in names}
    if isinstance(form, Earmark):
        needed |= {"language", "reference", "translations"}
    if isinstance(form, MmauParquet):
        record, needed = attributes_of(record) | dict(record), needed | {ATTRIBUTES}
    return {name: value for name, value in record.items() if name not in needed and not _has_file(value)}


def _has_file(cell: Any) -> bool:
    if isinstance(cell, dict):
        return cell.keys() == {"sha256", "embedded"} or any(map(_has_file, cell.values()))
    if isinstance(cell, str):
        return bool(stood_in_for(cell))
    return isinstance(cell, list) and any(map(_has_file, cell))


def _bare(cell: Any) -> Any:
    """Return a cell without whatever else stood beside an embedded file."""
    if isinstance(cell, list):
        return list(map(_bare, cell))
    if isinstance(cell, dict) and "bytes" in cell:
        return {name: cell[name] for name in ("bytes", "path") if name in cell}
    return cell


def _part(part: Record) -> dict[str, Any]:
    return {"modality": part["modality"], "input": part.get("input")}
