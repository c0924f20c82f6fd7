"""Read a whole data file, or refuse it whole."""

from dataclasses import dataclass
from pathlib import Path

from annotation.domain.errors import BadFile, BadRecord, Refusal
from annotation.domain.item import SourceItem
from annotation.files.json_records import Layout, Record, read_records
from annotation.files.text import read_text
from annotation.formats import all_formats, format_named
from annotation.formats.base import Format

MAX_ID_LENGTH = 500
MAX_OPTIONS = 100
_DATA_SUFFIXES = (".json", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class DataFile:
    path: Path
    format: Format
    layout: Layout
    items: list[SourceItem]
    sources: list[str]
    """Each item's record, as it stood in the file."""


def read_data_file(path: Path, format_name: str = "") -> DataFile:
    records, layout = read_records(read_text(path), path.name)
    chosen = format_named(format_name) if format_name else _detect(records[0], path.name)
    items: list[SourceItem] = []
    lines: dict[str, int] = {}
    for record in records:
        try:
            item = _read_item(chosen, record)
            if item.id in lines:
                raise BadRecord(f"the id {item.id!r} was already used on line {lines[item.id]}. Ids must differ.")
        except Refusal as refusal:
            raise BadFile(path.name, f"item {len(items) + 1}: {refusal}", line=record.line) from refusal
        lines[item.id] = record.line
        items.append(item)
    return DataFile(path, chosen, layout, items, [record.text for record in records])


def read_folder(folder: Path, shown_name: str, format_name: str = "") -> DataFile:
    """The one benchmark file in a folder. Other JSON, such as a config, is passed over."""
    candidates = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _DATA_SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    readable: list[DataFile] = []
    refusals: list[tuple[int, BadFile]] = []
    for path in candidates:
        try:
            readable.append(read_data_file(path, format_name))
        except BadFile as refusal:
            # A damaged benchmark must not lose out to a small sound one beside it.
            if _mentions_items(path) or len(candidates) == 1:
                refusals.append((path.stat().st_size, refusal))
    if refusals:
        raise max(refusals, key=lambda pair: pair[0])[1]
    if not readable:
        raise BadFile(shown_name, "it holds no .json or .jsonl file with items. Put the benchmark's data file in it.")
    if len(readable) > 1:
        names = ", ".join(data.path.name for data in readable[:5])
        raise BadFile(shown_name, f"it holds several benchmark files ({names}). Import one, with this as its media.")
    return readable[0]


def _mentions_items(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(2**16).replace(b"\0", b"")
    return any(all(f'"{name}"'.encode() in start for name in each.required) for each in all_formats().values())


def _detect(record: Record, name: str) -> Format:
    """The format whose fields the first record has most of; a field that it lacks is then reported by name."""
    best = max(all_formats().values(), key=lambda each: len(record.value.keys() & each.required) / len(each.required))
    if len(set(best.required) - record.value.keys()) <= 1:
        return best
    known = "; ".join(f"{each.title} has {', '.join(each.required)}" for each in all_formats().values())
    fields = ", ".join(list(record.value)[:12]) or "none"
    raise BadFile(name, f"the format is not known. Its fields are: {fields}. {known}.", line=record.line)


def _read_item(chosen: Format, record: Record) -> SourceItem:
    for name in chosen.required:
        if name not in record.value:
            raise BadRecord(f"it has no {name!r}, which the {chosen.title} format needs.")
    item = chosen.read(record.value)
    if not item.id.strip() or len(item.id) > MAX_ID_LENGTH:
        raise BadRecord(f"'id' must have 1 to {MAX_ID_LENGTH} characters.")
    if len(item.content.options) > MAX_OPTIONS:
        raise BadRecord(f"it has more than {MAX_OPTIONS} options.")
    return item
