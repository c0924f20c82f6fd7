"""Read and write JSON Lines, a JSON array, or an object that wraps the records."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from sys import intern
from typing import Any

from annotation.domain.errors import BadFile, NoItems
from annotation.domain.text import unstorable
from annotation.files.data_uris import with_data_uris
from annotation.files.json_patch import members_at, patch_object, skip_space
from annotation.files.limits import (
    MAX_ROWS,
    MAX_TEXT_LENGTH,
    TOO_LONG,
    has_too_long_text,
    json_fault,
    require_few_values,
    require_within_limits,
)
from annotation.files.records import MAX_DEPTH, TOO_DEEP, Fetch, Layout, Record, require_sound

# Raw line breaks cannot occur inside JSON strings, so these are always ends of lines.
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_LINE_OF_AN_OBJECT = re.compile(r"\{[^\r\n]*")
_COMMA = re.compile(r"\s*,\s*")
_SUSPECT = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_FIELDS_OF_AN_ITEM = {"turns", "options", "choices", "question"}

Unwrap = Callable[[dict[str, Any]], Sequence[str] | None]
"""A function that is given a file that is one object, and returns the names that lead to the records, if it can tell.

They lead to a list of records, or to one object that is then the file's only record.
"""


@dataclass(frozen=True)
class JsonLayout(Layout):
    """The text that stands before, between and after the records of a JSON file."""

    kind = "json"
    head: str = ""
    separator: str = "\n"
    tail: str = "\n"

    @property
    def content_type(self) -> str:
        return "application/json" if self.head else "application/x-ndjson"

    def parse(self, text: str) -> dict[str, Any]:
        return dict(json.loads(text))

    def patch(self, text: str, changes: Mapping[str, Any]) -> str:
        return patch_object(text, changes)

    def write(self, records: Iterable[str], fetch: Fetch) -> Iterator[bytes]:
        remaining = (with_data_uris(record, fetch) for record in records)
        if (first := next(remaining, None)) is not None:
            yield (self.head + first).encode()
            yield from ((self.separator + record).encode() for record in remaining)
            yield self.tail.encode()
        elif self.head:
            yield f"{self.head.strip()}{self.tail.strip()}\n".encode()


def read_json(
    text: str, name: str, max_rows: int = MAX_ROWS, unwrap: Unwrap | None = None
) -> tuple[list[Record], JsonLayout]:
    start = skip_space(text, 0)
    if text[start : start + 1] not in ("[", "{"):
        raise BadFile(name, "it does not start with [ or {, so it is not JSON. Is it the right file?", line=1)
    require_few_values(text, name)
    try:
        array = range(start, len(text)) if text[start] == "[" else _wrapped_records(text, name, unwrap)
        if array and text[array.start] == "{":
            record, _ = _read_record(text, array.start, name, text.count("\n", 0, array.start) + 1)
            return [record], _sound(JsonLayout(text[: array.start], "\n", text[array.stop :]), name)
        if text.count("{") > max_rows:
            rows = _members(text, array.start + 1) if array else _LINE_OF_AN_OBJECT.finditer(text)
            require_within_limits(name, rows=sum(1 for _ in islice(rows, max_rows + 1)), max_rows=max_rows)
        records, layout = _read_array(text, array, name) if array else _read_lines(text, name)
    except json.JSONDecodeError as error:
        raise _syntax_error(name, error, error.lineno) from error
    if not records:
        raise NoItems(name)
    return records, _sound(layout, name)


def _sound(layout: JsonLayout, name: str) -> JsonLayout:
    if character := unstorable(layout.head + layout.tail):
        raise BadFile(name, f"it contains {character} outside its items. Remove it.")
    return layout


def _wrapped_records(text: str, name: str, unwrap: Unwrap | None) -> range | None:
    """Return where the records lie in a file like {"version": 2, "data": [...]}."""
    start = skip_space(text, 0)
    is_spread = text[start + 1 : skip_space(text, start + 1)].strip(" \t") != ""
    try:
        whole, end = json.JSONDecoder().raw_decode(text, start)
    except json.JSONDecodeError:
        if is_spread:
            raise
        return None
    except RecursionError:
        return None
    except ValueError as error:
        digits = re.search(r"[:,\[]\s*+-?\d{4301}", text)
        line = text.count("\n", 0, digits.end()) + 1 if digits else None
        raise BadFile(name, json_fault(error), line=line) from error
    lists = [key for key, value in whole.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if not text[end:].strip():
        names = unwrap(whole) if unwrap else None
        if names is None and len(lists) == 1 and not whole.keys() & _FIELDS_OF_AN_ITEM:
            names = lists
        if names is not None:
            for wanted in names:
                *_, (_, _, start, end) = (each for each in members_at(text, start)[0] if each.name == wanted)
            return range(start, end)
    if is_spread:
        cause = "it is one object, not a list of items. Write the items as a list in [ ], or one on each line."
        raise BadFile(name, cause, line=1)
    return None


def _read_array(text: str, span: range, name: str) -> tuple[list[Record], JsonLayout]:
    records: list[Record] = []
    first = index = end = skip_space(text, span.start + 1)
    separator, line, counted_to = ",\n", 1, 0
    while records or not text.startswith("]", index):
        line += text.count("\n", counted_to, index)
        counted_to = index
        if len(records) == 1:
            separator = text[end:index]
        record, end = _read_record(text, index, name, line)
        records.append(record)
        index = skip_space(text, end)
        if text.startswith("]", index):
            break
        if not text.startswith(",", index):
            raise json.JSONDecodeError("Expecting ',' or ']'", text, index)
        index = skip_space(text, index + 1)
    if (rest := skip_space(text, index + 1)) < span.stop:
        raise json.JSONDecodeError("More text follows the closing ']'", text, rest)
    return records, JsonLayout(text[:first], separator, text[end:])


def _members(text: str, index: int) -> Iterator[object]:
    """Yield an array's members quickly and unchecked, to count them. The real reading reports any fault."""
    decode, index = json.JSONDecoder().raw_decode, skip_space(text, index)
    with suppress(ValueError, RecursionError):
        while True:
            member, end = decode(text, index)
            yield member
            if not (comma := _COMMA.match(text, end)):
                return
            index = comma.end()


def _read_lines(text: str, name: str) -> tuple[list[Record], JsonLayout]:
    # Empty lines are no rows, but each takes time.
    require_within_limits(name, cells=max(map(text.count, "\r\n")))
    records: list[Record] = []
    endings: list[str] = []
    for line, match in enumerate(_LINE.finditer(text), 1):
        row, ending = match.groups()
        # Joining files leaves their byte-order marks at the starts of lines.
        row = row.removeprefix("\ufeff")
        if not row.strip():
            continue
        try:
            record, end = _read_record(row, skip_space(row, 0), name, line)
            if row[end:].strip():
                raise json.JSONDecodeError("More text follows the item", row, end)
        except json.JSONDecodeError as error:
            raise _syntax_error(name, error, line) from error
        records.append(record)
        endings.append(ending)
    return records, JsonLayout("", endings[0] or "\n", endings[-1])


def _read_record(text: str, start: int, name: str, line: int) -> tuple[Record, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
        if _may_be_unsound(text[start:end]):
            require_sound(value)
    except json.JSONDecodeError:
        raise
    except RecursionError as error:
        raise BadFile(name, TOO_DEEP, line=line) from error
    except ValueError as error:
        raise BadFile(name, json_fault(error), line=line) from error
    if not isinstance(value, dict):
        raise BadFile(name, "each item must be an object in { }.", line=line)
    if end - start > MAX_TEXT_LENGTH and has_too_long_text(value):
        raise BadFile(name, TOO_LONG, line=line)
    return Record(line, text[start:end], value), end


def _may_be_unsound(record: str) -> bool:
    """Tell from a record's text whether `require_sound` could refuse it. This is far quicker than calling that."""
    return record.count("[") + record.count("{") >= MAX_DEPTH or bool(_SUSPECT.search(record) or unstorable(record))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Interned, since the names and many of the values recur in every record of a large file.
    members = {intern(name): intern(value) if type(value) is str else value for name, value in pairs}
    if len(members) < len(pairs):
        [(repeated, _)] = Counter(name for name, _ in pairs).most_common(1)
        raise ValueError(f"an object that begins here has the field {repeated!r} twice. Keep one, or rename it.")
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


def _syntax_error(name: str, error: json.JSONDecodeError, line: int) -> BadFile:
    if not error.doc[error.pos :].strip():
        return BadFile(name, "the text ends too early. Was the file cut short?", line=line)
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return BadFile(name, f"not valid JSON at column {error.colno}: {cause}. Correct it and import again.", line=line)
