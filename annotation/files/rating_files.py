"""Read ratings collected elsewhere: a row for each rating (long), or a column for each rater (wide)."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotation.domain.errors import BadFile, Refusal
from annotation.domain.text import counted, searchable, tidy
from annotation.files.records import Record, RecordFile

_NAMES = {
    "item": "item id unit task subject question segment sample example instance clip audio file filename stimulus",
    "rater": "rater annotator worker coder judge reviewer labeler labeller observer participant user person model",
    "label": "label rating answer score vote verdict response choice value category annotation judgement judgment",
}
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "median", "majority"}
_REMARKS = {"language", "text", "note", "notes", "comment", "comments", "remark", "remarks"}
_NO_RATERS = {"truth", "gold", "groundtruth", "key", *_SUMMARIES, *_REMARKS}
_MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "null", ".", "-", "–"}
_OPTION_COUNT = "optioncount"
_MAX_OPTIONS = 1_000
_ENOUGH_TO_TELL = 5


@dataclass(frozen=True)
class Rating:
    item: str
    rater: str
    label: str
    line: int


@dataclass
class RatingFile:
    name: str
    unit: str
    ratings: list[Rating] = field(default_factory=list)
    option_counts: dict[str, int] = field(default_factory=dict)
    """Each item's number of options, where the file says that items have their own options."""
    notes: list[str] = field(default_factory=list)

    def refusal(self, line: int, cause: str) -> BadFile:
        return BadFile(self.name, cause, line=line, unit=self.unit)


def read_ratings(
    file: RecordFile, name: str, mapping: Mapping[str, Sequence[str]], labels: Collection[str]
) -> RatingFile:
    """Read a file's ratings. `mapping` names columns with unclear headings. None of `labels` counts as missing."""
    found = RatingFile(name, file.unit, notes=list(file.notes))
    columns = list(dict.fromkeys(column for record in file.records for column in record.value))
    _require_known(name, mapping, columns)
    item, rater, label = (_column_for(role, mapping, columns) for role in _NAMES)
    if item and not label and len(columns) == 3 and _plain(rater) in ("rater", "raterid", "annotator", "worker"):
        [label] = set(columns) - {item, rater}
    if "label" in mapping and not rater:
        raise BadFile(name, f"no column names the rater. Name one (--map rater=COLUMN) of: {_listed(columns)}.")
    if rater and label and len(mapping.get("rater", ())) < 2:
        if not item:
            raise BadFile(name, f"no column names the item. Name one (--map item=COLUMN) of: {_listed(columns)}.")
        found.notes.append(f"{name} has a row for each rating: item {item!r}, rater {rater!r}, label {label!r}.")
        _keep(found, _long(found, file.records, item, rater, label), labels)
        _read_option_counts(found, file.records, item, columns)
    else:
        item = item or _first_if_ids(found, file.records, columns)
        others = [column for column in columns if column != item]
        raters = mapping.get("rater") or [column for column in others if _plain(column) not in _NO_RATERS]
        raters = raters or others * (len(others) == 1)
        named = f"item {item!r}" if item else "a row for each item"
        found.notes.append(f"{name} has a column for each rater: {named}, raters {_listed(raters)}.")
        _keep(found, _wide(found, file.records, item, raters), labels)
        if "rater" not in mapping:
            _require_alike(found)
    if not found.ratings:
        raise BadFile(name, "it holds no ratings.")
    found.notes += lookalikes({rating.rater for rating in found.ratings}, "raters")
    return found


def lookalikes(names: Collection[str], what: str) -> list[str]:
    """Return notes on names that differ only in case, spacing, width or a closing full stop."""
    spellings: dict[str, list[str]] = {}
    for name in sorted(names):
        spellings.setdefault(searchable(name).rstrip("."), []).append(repr(name))
    return [f"{' and '.join(alike)} count as different {what}." for alike in spellings.values() if len(alike) > 1]


def _require_known(name: str, mapping: Mapping[str, Sequence[str]], columns: Sequence[str]) -> None:
    for role, named in mapping.items():
        if role not in _NAMES:
            raise Refusal(f"There is no field {role!r}. Choose from: {', '.join(_NAMES)}.", field="columns")
        if len(named) > 1 and (role != "rater" or "label" in mapping):
            raise Refusal(f"Only one column can be the {role}.", field="columns")
        for column in named:
            if column not in columns:
                raise BadFile(name, f"it has no column {column!r}. It has: {_listed(columns)}.")
    for column, times in Counter(column for named in mapping.values() for column in named).items():
        if times > 1:
            raise Refusal(f"The column {column!r} is named twice.", field="columns")


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _column_for(role: str, mapping: Mapping[str, Sequence[str]], columns: Sequence[str]) -> str:
    if role in mapping:
        return mapping[role][0]
    taken = {column for named in mapping.values() for column in named}
    by_heading = {_plain(column): column for column in reversed(columns) if column not in taken}
    spellings = (name + ending for name in _NAMES[role].split() for ending in ("", "id", "name", "s"))
    return next((by_heading[spelling] for spelling in spellings if spelling in by_heading), "")


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(map(repr, columns[:12])) + (f" and {len(columns) - 12:,} more" if len(columns) > 12 else "")


def _cell(found: RatingFile, record: Record, column: str) -> str:
    value: Any = record.value.get(column)
    if isinstance(value, dict | list):
        raise found.refusal(record.line, f"{column!r} holds several values. A rating is one word or number.")
    if isinstance(value, bool):
        return str(value).lower()
    # A table with gaps often writes 1 as 1.0.
    return "" if value is None else re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", tidy(str(value)))


def _long(found: RatingFile, records: Sequence[Record], *columns: str) -> Iterator[Rating]:
    for record in records:
        item, rater, label = (_cell(found, record, column) for column in columns)
        if (item or rater or label) and not (item and rater):
            raise found.refusal(
                record.line, f"this row has no {'rater' if item else 'item'}. Fill it in, or remove it."
            )
        yield Rating(item, rater, label, record.line)


def _wide(found: RatingFile, records: Sequence[Record], item_column: str, raters: Sequence[str]) -> Iterator[Rating]:
    lines: dict[str, int] = {}
    for number, record in enumerate(records, 1):
        item = _cell(found, record, item_column) if item_column else str(number)
        if not item:
            raise found.refusal(record.line, f"{item_column!r} is empty, so these ratings have no item. Fill it in.")
        if record is records[-1] and _plain(item) in _SUMMARIES:
            raise found.refusal(record.line, f"the last row, {item!r}, looks like a summary. Remove or rename it.")
        if item in lines:
            raise found.refusal(
                record.line,
                f"item {item!r} is on {found.unit} {lines[item]} too. If each row is one rating, head the columns "
                "item, rater and label, or name them (--map rater=COLUMN --map label=COLUMN).",
            )
        lines[item] = record.line
        yield from (Rating(item, rater, _cell(found, record, rater), record.line) for rater in raters)


def _first_if_ids(found: RatingFile, records: Sequence[Record], columns: Sequence[str]) -> str:
    """Return the first column if it holds ids: its heading is blank or an id's, or its cells are unique non-ratings."""
    if not columns:
        return ""
    cells = [_cell(found, record, columns[0]) for record in records]
    if _plain(columns[0]) in ("", "column1", "unnamed0"):
        return columns[0]
    if not all(cells) or len(set(cells)) < len(cells):
        return ""
    if re.search(r"(?:[\W_](?i:id)|[a-z]I[Dd])$", columns[0]):
        return columns[0]
    labels = {_cell(found, record, column) for record in records for column in columns[1:]} - {""}
    if not all(map(_is_numeral, cells)):
        is_enough = len(cells) >= (_ENOUGH_TO_TELL if len(columns) < 3 else 3)
        return columns[0] if is_enough and not labels & set(cells) else ""
    counts_up = any(cells == [str(n + start) for n in range(len(cells))] for start in (0, 1))
    # Measures may all differ too, but then the other raters' would.
    are_ids = counts_up or (all(map(str.isdecimal, cells)) and len(labels) <= len(cells) / 2)
    is_apart = len(cells) >= _ENOUGH_TO_TELL and len(set(cells) - labels) > len(cells) / 2
    return columns[0] if are_ids and is_apart else ""


def _is_numeral(text: str) -> bool:
    return bool(re.fullmatch(r"[-−+]?[\d.,]+(?:[eE][-+]?\d+)?", text))


def _keep(found: RatingFile, ratings: Iterator[Rating], labels: Collection[str]) -> None:
    first: dict[tuple[str, str], Rating] = {}
    missing: Counter[str] = Counter()
    repeats, given = 0, [rating for rating in ratings if rating.label]
    labels = {*labels, *["-"] * any(rating.label == "+" for rating in given)}
    for rating in given:
        if rating.label.casefold() in _MISSING and rating.label not in labels:
            missing[rating.label] += 1
        elif (earlier := first.setdefault((rating.item, rating.rater), rating)).label != rating.label:
            raise found.refusal(
                rating.line,
                f"{rating.rater!r} gives item {rating.item!r} the label {rating.label!r}, but {earlier.label!r} on "
                f"{found.unit} {earlier.line}. Keep one rating for each item and rater.",
            )
        else:
            repeats += earlier is not rating
    found.ratings = list(first.values())
    found.notes += [
        f"{spelling!r} in {counted(cells, 'cell')} was read as no rating. If it is a label, declare the categories."
        for spelling, cells in missing.items()
    ]
    found.notes += [f"{counted(repeats, 'rating')} repeated an earlier one, and counted once."] * bool(repeats)


def _require_alike(found: RatingFile) -> None:
    """Refuse a column that shares no label with the others. It would pass for a rater who never agrees."""
    given: dict[str, list[str]] = {}
    for rating in found.ratings:
        given.setdefault(rating.rater, []).append(rating.label)
    users = Counter(label for labels in given.values() for label in set(labels))
    are_measures = all(all(map(_is_numeral, labels)) for labels in given.values())
    for rater, labels in given.items():
        is_apart = len(given) > 1 and len(labels) >= _ENOUGH_TO_TELL and all(users[label] == 1 for label in labels)
        if is_apart and not are_measures:
            raise BadFile(
                found.name,
                f"the column {rater!r} shares no label with any other, so it may be no rater. Remove it, or name the "
                "columns (--map item=COLUMN, and --map rater=COLUMN for each rater).",
            )


def _read_option_counts(found: RatingFile, records: Sequence[Record], item_column: str, columns: Sequence[str]) -> None:
    column = next((column for column in columns if _plain(column) == _OPTION_COUNT), None)
    if column is None:
        return
    for record in records:
        item, count = _cell(found, record, item_column), _cell(found, record, column)
        if not re.fullmatch(r"[1-9][0-9]{0,3}", count) or int(count) > _MAX_OPTIONS:
            raise found.refusal(record.line, f"{column!r} must be a whole number from 1 to {_MAX_OPTIONS:,}.")
        if found.option_counts.setdefault(item, int(count)) != int(count):
            raise found.refusal(record.line, f"item {item!r} had another {column!r} on an earlier row.")
    found.notes.append(f"Each item has its own options, as many as {column!r} says.")
