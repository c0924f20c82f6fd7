"""Read a benchmark's data files whole, or refuse them whole."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from annotation.domain.errors import BadFile, BadRecord, Refusal
from annotation.domain.item import SourceItem
from annotation.domain.text import counted
from annotation.files.csv_records import CsvLayout
from annotation.files.data_files import open_data_file
from annotation.files.limits import MAX_ITEMS, MAX_ROWS, require_within_limits
from annotation.files.media_paths import MAX_NAME_BYTES, MAX_PATH_BYTES, is_too_long
from annotation.files.records import Record, RecordFile
from annotation.formats import all_formats, format_named
from annotation.formats.base import Format, Place
from annotation.formats.choices import KeyStyle
from annotation.formats.key_columns import Rows, second_keys
from annotation.formats.mapping import Given, UnclearKeys, UnclearTable, columns_of, map_columns
from annotation.formats.media_cells import set_aside
from annotation.formats.mmau import Mmau
from annotation.formats.shapes import Shape
from annotation.formats.suffixed import Suffixed, source_columns, suffixed_columns, with_keys, with_translations
from annotation.formats.table import ColumnMap, TableFormat

MAX_ID_LENGTH = 500
MAX_OPTIONS = 100


@dataclass(frozen=True)
class ReadChoices:
    format: str = ""
    """The format's name. It is detected when empty, as is the sheet."""
    mapping: Given = field(default_factory=dict)
    encoding: str = ""
    sheet: str = ""
    earlier: ColumnMap | None = None
    """The mapping of the version before, if that was a table."""
    language: str = "en"
    """The language of the items that name none."""
    keeps_tight_labels: bool = False
    """Whether labels as in "B.Trumpet" stay in the options' texts, because they did in the version before."""


@dataclass(frozen=True, slots=True)
class ReadItem:
    item: SourceItem
    file: str
    source: str
    """The item's record, as it stood in the file."""
    has_id: bool


@dataclass(frozen=True)
class DataSet:
    name: str
    """The name of the benchmark's file, or of the folder of its files."""
    paths: Sequence[Path]
    shape: Shape
    entries: list[ReadItem]
    columns: list[str]
    embedded: dict[str, Path]
    """The media files that were inside the data files, by their hash."""
    notes: list[str]

    @property
    def items(self) -> list[SourceItem]:
        return [entry.item for entry in self.entries]


def shown_name(name: str) -> str:
    """Return a file's name as valid text, which a name on disk need not be."""
    return name.encode(errors="replace").decode()


def open_file(path: Path, name: str, scratch: Path, choices: ReadChoices, max_rows: int = MAX_ROWS) -> RecordFile:
    """Read a data file's records, and write its embedded media to `scratch`."""
    keep = partial(set_aside, scratch)
    return open_data_file(path, shown_name(name), keep, choices.encoding, choices.sheet, max_rows=max_rows)


def read_data_file(path: Path, scratch: Path, choices: ReadChoices) -> DataSet:
    return read_files(path.name, {path: open_file(path, path.name, scratch, choices, MAX_ITEMS)}, scratch, choices)


def detect(file: RecordFile) -> Format | None:
    """Return a file's format, or None for a table of no known layout."""
    if isinstance(file.layout, CsvLayout):
        return None
    fields = set(columns_of([record.value for record in file.records]))
    known = [each for each in all_formats().values() if each.recognises(fields)]
    # Parquet with MMAU's fields and an `audio` column has its clips inside.
    is_parquet = file.layout.kind == "parquet"
    return max(known, key=lambda each: each.name.endswith("parquet") == is_parquet, default=None)


def read_files(name: str, opened: dict[Path, RecordFile], scratch: Path, choices: ReadChoices) -> DataSet:
    files, name = list(opened.values()), shown_name(name)
    rows = [record.value for file in files for record in file.records]
    require_within_limits(name, rows=len(rows), max_rows=MAX_ITEMS)
    chosen = format_named(choices.format) if choices.format else None if choices.mapping else detect(files[0])
    if choices.mapping and chosen and not isinstance(chosen, TableFormat):
        raise Refusal(f"A column mapping is for a table, not for the {chosen.title} format.", field="format")
    remembered = choices.earlier.chosen.values() if choices.earlier else ()
    if not choices.format and any(named and rows[0].keys() >= set(named) for named in remembered):
        chosen = None
    if not choices.format and chosen and chosen.scorer == "mmau" and all(map(_is_keyed_by_number, rows)):
        chosen = None
    if isinstance(chosen, Mmau):
        chosen = _with_second_keys(chosen, rows, is_named=bool(choices.format))
    if chosen is None or isinstance(chosen, TableFormat):
        given = {**source_columns(rows, choices.language), **choices.mapping}
        chosen = TableFormat(map_columns(name, rows, given, choices.earlier))
    chosen = chosen.keeping_tight_labels(choices.keeps_tight_labels)
    suffixed = suffixed_columns(chosen, rows, choices.language)
    entries = _entries(chosen, files, suffixed)
    if not choices.format and chosen.scorer == "mmau" and all(e.item.content.stray_key for e in entries):
        # MMAU's field names, but keys that are letters or numbers.
        try:
            table = TableFormat(map_columns(name, rows, {}, choices.earlier)).keeping_tight_labels(
                chosen.keeps_tight_labels
            )
            as_table = _entries(table, files, suffixed)
        except UnclearTable as doubt:
            if isinstance(doubt, UnclearKeys):
                raise
        else:
            if all(entry.item.content.key for entry in as_table) or table.mapping.key != KeyStyle.TEXT:
                chosen, entries = table, as_table
    embedded = {
        sha256: scratch / sha256 for file in files for r in file.records for sha256 in file.layout.embedded_in(r.text)
    }
    if any(media.asset and media.asset not in embedded for e in entries for media in e.item.content.all_media()):
        raise BadFile(name, "it names embedded media, which only a parquet file can hold. Give paths instead.")
    shape = Shape(chosen, {file.name: file.layout for file in files}, suffixed)
    notes = [note for file in files for note in file.notes]
    notes += [f"Read as translations into {code}: {', '.join(columns.names)}." for code, columns in suffixed.items()]
    if free := sum(bool(entry.item.content.reference) for entry in entries):
        notes.append(f"Read as free text, with a reference answer and no options: {counted(free, 'item')}.")
    if not any(entry.item.content.question for entry in entries):
        notes.append("No item has a written question, so the questions are taken to be spoken in the clips.")
    if chosen.keeps_tight_labels:
        notes.append(
            "Labels such as “B.” stay in the options' texts, as in the version before. "
            "To have them taken off, import the file under a new name."
        )
    return DataSet(name, list(opened), shape, entries, columns_of(rows), embedded, notes)


def _with_second_keys(layout: Mmau, rows: Rows, *, is_named: bool) -> Mmau | None:
    """Add the fields that repeat the key. Return None if one mostly differs, so that a mapping asks about it."""
    mapping = ColumnMap({"options": ["choices"], "answer": ["answer"]})
    own = {"id", "choices", "answer", layout.clip_field(rows[0]), layout.question_field(rows[0])}
    found = second_keys(rows, mapping, [column for column in columns_of(rows) if column not in own])
    agreeing = {column: each.style.value for column, each in found.items() if not each.mostly_differs}
    return type(layout)(agreeing) if is_named or len(agreeing) == len(found) else None


def _is_keyed_by_number(row: Mapping[str, Any]) -> bool:
    """Tell whether the key is a number beside options of text. That is a position, even if it spells an option."""
    options = row.get("choices")
    return type(row.get("answer")) is int and isinstance(options, list) and all(isinstance(o, str) for o in options)


def _entries(chosen: Format, files: Sequence[RecordFile], suffixed: Suffixed) -> list[ReadItem]:
    entries: list[ReadItem] = []
    used: dict[str, tuple[RecordFile, Record]] = {}
    rows: Counter[str] = Counter()
    for file in files:
        for number, record in enumerate(file.records, 1):
            try:
                item = with_translations(_read_item(chosen, record, file.name, rows), record.value, suffixed)
                first_file, first = used.setdefault(item.id, (file, record))
                if first is not record:
                    where = f"{first_file.unit} {first.line}" + ("" if first_file is file else f" of {first_file.name}")
                    raise BadRecord(f"the id {item.id!r} was already used on {where}. Ids must differ.")
                entries.append(ReadItem(item, file.name, record.text, chosen.has_id(record.value)))
            except Refusal as refusal:
                place, cause = f"{file.name}, {file.unit} {record.line}", f"item {number}: {refusal}"
                if isinstance(chosen, TableFormat):
                    columns = columns_of([each.value for each in file.records])
                    raise UnclearTable(place, cause, columns, chosen.mapping) from refusal
                raise BadFile(place, cause) from refusal
    records = [record.value for file in files for record in file.records]
    items = chosen.linked(with_keys([entry.item for entry in entries], records, suffixed, chosen))
    return [
        entry if item is entry.item else replace(entry, item=item) for entry, item in zip(entries, items, strict=True)
    ]


def _read_item(chosen: Format, record: Record, file: str, rows: Counter[str]) -> SourceItem:
    for name in chosen.required:
        if name not in record.value:
            raise BadRecord(f"it has no {name!r}, which the {chosen.title} format needs.")
    series = chosen.series(record.value, file)
    item = chosen.read(record.value, Place(file, rows[series]))
    rows[series] += 1
    if not item.id.strip() or len(item.id) > MAX_ID_LENGTH:
        raise BadRecord(f"'id' must have 1 to {MAX_ID_LENGTH} characters.")
    if len(item.content.options) > MAX_OPTIONS:
        raise BadRecord(f"it has more than {MAX_OPTIONS} options.")
    if path := next((media.path for media in item.content.all_media() if is_too_long(media.path)), ""):
        raise BadRecord(
            f"the media path “{path[:60]}…” is too long to be exported. Shorten it to {MAX_PATH_BYTES} bytes in all, "
            f"and {MAX_NAME_BYTES} for each folder or file name."
        )
    return item
