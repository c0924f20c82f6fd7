"""Read a benchmark's data files whole, or refuse them whole."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from annotation.domain.errors import BadFile, BadRecord, Refusal
from annotation.domain.item import SourceItem
from annotation.domain.text import counted
from annotation.files.csv_records import CsvLayout
from annotation.files.data_files import open_data_file
from annotation.files.data_uris import with_stand_ins
from annotation.files.limits import MAX_ITEMS, require_within_limits
from annotation.files.media_paths import MAX_NAME_BYTES, MAX_PATH_BYTES, is_too_long
from annotation.files.nested_records import NestedLayout
from annotation.files.records import Record, RecordFile
from annotation.formats import all_formats, format_named
from annotation.formats.base import Format, Place
from annotation.formats.choices import KeyStyle
from annotation.formats.headings import may_hold_slot_values
from annotation.formats.key_columns import Rows, second_keys
from annotation.formats.mapping import (
    Given,
    Surroundings,
    UnclearKeys,
    UnclearTable,
    columns_of,
    flat_rows,
    map_columns,
)
from annotation.formats.media_cells import set_aside
from annotation.formats.mmau import Mmau
from annotation.formats.parts.column_maps import ColumnMap
from annotation.formats.parts.slots import slots_in
from annotation.formats.parts.tag_spellings import merged, merges_in_words, spellings_in
from annotation.formats.proposals.record_paths import RecordFinder
from annotation.formats.proposals.survey import CountFiles
from annotation.formats.shapes import Shape
from annotation.formats.suffixed import Suffixed, source_columns, suffixed_columns, with_keys, with_translations
from annotation.formats.table import TableFormat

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
    count_files: CountFiles = lambda names: 0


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


def open_file(path: Path, name: str, scratch: Path, choices: ReadChoices) -> RecordFile:
    """Read a data file's records, and write its embedded media to `scratch`."""
    keep = partial(set_aside, scratch)
    return open_data_file(path, shown_name(name), keep, choices.encoding, choices.sheet)


def open_items(path: Path, name: str, scratch: Path, choices: ReadChoices) -> RecordFile:
    """Read a benchmark's file as a record for each item, wherever in the file the items are."""
    keep, wanted = partial(set_aside, scratch), "".join(choices.mapping.get("records", ()))
    finder = RecordFinder(
        wanted, choices.earlier.records if choices.earlier else "", choices.mapping.get("question", ())
    )
    try:
        file = open_data_file(
            path, shown_name(name), keep, choices.encoding, choices.sheet, max_rows=MAX_ITEMS, unwrap=finder.unwrap
        )
        for number, record in enumerate(file.records):
            if ";base64," in record.text:
                text = with_stand_ins(record.text, keep)
                file.records[number] = Record(record.line, text, file.layout.parse(text))
        return finder.items_of(file, MAX_ITEMS)
    except BadRecord as doubt:
        raise UnclearTable(shown_name(name), str(doubt), [], ColumnMap(key="", records=wanted)) from doubt


def read_data_file(path: Path, scratch: Path, choices: ReadChoices) -> DataSet:
    return read_files(path.name, {path: open_items(path, path.name, scratch, choices)}, scratch, choices)


def detect(file: RecordFile) -> Format | None:
    """Return a file's format, or None for a table of no known layout."""
    if isinstance(file.layout, CsvLayout):
        return None
    fields = set(columns_of([record.value for record in file.records]))
    known = [each for each in all_formats().values() if each.recognises(fields)]
    # Parquet with MMAU's fields and an `audio` column has its clips inside.
    is_parquet = file.layout.container.kind == "parquet"
    return max(known, key=lambda each: each.name.endswith("parquet") == is_parquet, default=None)


def read_files(name: str, opened: dict[Path, RecordFile], scratch: Path, choices: ReadChoices) -> DataSet:
    files, name = list(opened.values()), shown_name(name)
    rows: Rows = [record.value for file in files for record in file.records]
    require_within_limits(name, rows=len(rows), max_rows=MAX_ITEMS)
    given = {field: values for field, values in choices.mapping.items() if field != "records"}
    chosen = format_named(choices.format) if choices.format else None if given else detect(files[0])
    if given and chosen and not isinstance(chosen, TableFormat):
        raise Refusal(f"A column mapping is for a table, not for the {chosen.title} format.", field="format")
    remembered = choices.earlier.chosen.values() if choices.earlier else ()
    if not choices.format and any(named and rows[0].keys() >= set(named) for named in remembered):
        chosen = None
    if not choices.format and chosen and chosen.scorer == "mmau" and _needs_a_table(rows, files[0]):
        chosen = None
    if isinstance(chosen, Mmau):
        chosen = _with_second_keys(chosen, rows, is_named=bool(choices.format))
    if chosen is None or isinstance(chosen, TableFormat):
        chosen, rows = _as_table(name, files, rows, choices)
    chosen = chosen.keeping_tight_labels(choices.keeps_tight_labels)
    suffixed = suffixed_columns(chosen, rows, choices.language)
    entries = _entries(chosen, files, suffixed)
    if not choices.format and chosen.scorer == "mmau" and all(e.item.content.stray_key for e in entries):
        # MMAU's field names, but keys that are letters or numbers.
        try:
            table = _as_table(name, files, rows, choices)[0].keeping_tight_labels(chosen.keeps_tight_labels)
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
    is_claimed = any(m.asset and m.asset not in embedded for e in entries for m in e.item.content.all_media())
    if is_claimed or not all(path.exists() for path in embedded.values()):
        raise BadFile(name, "it names embedded media, but does not hold those files. Give paths instead.")
    if spellings := spellings_in(entry.item.content for entry in entries):
        entries = [replace(e, item=replace(e.item, content=merged(e.item.content, spellings))) for e in entries]
    shape = Shape(chosen, {file.name: file.layout for file in files}, suffixed, spellings)
    notes = [*(note for file in files for note in file.notes), *_notes(shape, [entry.item for entry in entries])]
    return DataSet(name, list(opened), shape, entries, columns_of(rows), embedded, notes)


def _as_table(name: str, files: Sequence[RecordFile], rows: Rows, choices: ReadChoices) -> tuple[TableFormat, Rows]:
    """Map the columns. Return the table, and its rows with their dotted columns."""

    def place_of(row: int) -> str:
        file, record = [(file, record) for file in files for record in file.records][row]
        return f"{file.unit} {record.line}" + f" of {file.name}" * (len(files) > 1)

    layout, earlier = files[0].layout, choices.earlier
    around = Surroundings(place_of, choices.count_files, layout.steps if isinstance(layout, NestedLayout) else ())
    rows, objects = flat_rows(rows, choices.mapping, earlier)
    given = {
        "records": [earlier.records if earlier else ""],
        **source_columns(rows, choices.language),
        **choices.mapping,
    }
    return TableFormat(replace(map_columns(name, rows, given, earlier, around), objects=objects)), rows


def _notes(shape: Shape, items: Sequence[SourceItem]) -> Iterator[str]:
    """Say what was assumed in reading the items."""
    for code, columns in shape.suffixed.items():
        yield f"Read as translations into {code}: {', '.join(columns.names)}."
    if free := sum(bool(item.content.reference) for item in items):
        yield f"Read as free text, with a reference answer and no options: {counted(free, 'item')}."
    if not any(item.content.question for item in items):
        yield "No item has a written question, so the questions are taken to be spoken in the clips."
    if not any(item.content.all_media() for item in items):
        yield (
            "No item has any media, so annotators would have nothing to listen to. If a column names the clips, "
            "import the file again with that column as the media (--map media=COLUMN)."
        )
    mapping = shape.format.mapping if isinstance(shape.format, TableFormat) else ColumnMap()
    if mapping.of("distractors"):
        yield "The file gives the options no order, so each item's are shuffled. Every import gives the same order."
    if mapping.of("slots") and (unfilled := [item.id for item in items if slots_in(item.content.question)]):
        yield (
            f"In {counted(len(unfilled), 'question')}, the slots were left unfilled, because "
            f"{mapping.of('slots')[0]!r} does not have one value for each. The first is the item {unfilled[0]!r}."
        )
    yield from merges_in_words(shape.tag_spellings)
    if shape.format.keeps_tight_labels:
        yield (
            "Labels such as “B.” stay in the options' texts, as in the version before. "
            "To have them taken off, import the file under a new name."
        )


def _with_second_keys(layout: Mmau, rows: Rows, *, is_named: bool) -> Mmau | None:
    """Add the fields that repeat the key. Return None if one mostly differs, so that a mapping asks about it."""
    mapping = ColumnMap({"options": ["choices"], "answer": ["answer"]})
    own = {"id", "choices", "answer", layout.clip_field(rows[0]), layout.question_field(rows[0])}
    found = second_keys(rows, mapping, [column for column in columns_of(rows) if column not in own])
    agreeing = {column: each.style.value for column, each in found.items() if not each.mostly_differs}
    return type(layout)(agreeing) if is_named or len(agreeing) == len(found) else None


def _needs_a_table(rows: Rows, file: RecordFile) -> bool:
    """Tell whether a file with MMAU's field names has keys, ids or questions that MMAU's format cannot read."""
    has_shared_ids = isinstance(file.layout, NestedLayout) and len({str(row.get("id")) for row in rows}) < len(rows)
    has_slots = any(map(may_hold_slot_values, rows[0])) and any(slots_in(str(row.get("question"))) for row in rows)
    has_lists = any(isinstance(row.get("answer"), list) for row in rows)
    return has_shared_ids or has_slots or has_lists or all(map(_is_keyed_by_number, rows))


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
                item = _read_item(chosen, record, file.name, rows)
                item = with_translations(item, chosen.flat(record.value), suffixed) if suffixed else item
                first_file, first = used.setdefault(item.id, (file, record))
                if first is not record:
                    where = f"{first_file.unit} {first.line}" + ("" if first_file is file else f" of {first_file.name}")
                    remedy = ", or number the items instead (--map id=)" * isinstance(chosen, TableFormat)
                    raise BadRecord(f"the id {item.id!r} was already used on {where}. Give each item its own{remedy}.")
                entries.append(ReadItem(item, file.name, record.text, chosen.has_id(record.value)))
            except Refusal as refusal:
                place, cause = f"{file.name}, {file.unit} {record.line}", f"item {number}: {refusal}"
                if isinstance(chosen, TableFormat):
                    columns = columns_of([chosen.flat(each.value) for each in file.records])
                    raise UnclearTable(place, cause, columns, chosen.mapping) from refusal
                raise BadFile(place, cause) from refusal
    records = [chosen.flat(record.value) for file in files for record in file.records] if suffixed else []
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
    for path in (media.path for media in item.content.all_media()):
        if path.startswith("data:"):
            raise BadRecord(f"the media value “{path[:40]}…” is not valid base 64. Encode the file again.")
        if is_too_long(path):
            raise BadRecord(
                f"the media path “{path[:60]}…” is too long to be exported. Shorten it to {MAX_PATH_BYTES} bytes in "
                f"all, and {MAX_NAME_BYTES} for each folder or file name."
            )
    return item
