"""A JSON array or JSON Lines file as records that keep their own text, so that they can be written back unchanged."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from annotation.domain.errors import BadFile
from annotation.domain.text import unstorable

MAX_DEPTH = 50

_SPACE = re.compile(r"[ \t\r\n]*")
# Raw line breaks cannot occur inside JSON strings, so these are always ends of lines.
_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")


@dataclass(frozen=True)
class Record:
    line: int
    text: str
    value: dict[str, Any]


@dataclass(frozen=True)
class Layout:
    """What stands before, between and after the records."""

    head: str = ""
    separator: str = "\n"
    tail: str = "\n"

    def join(self, records: Iterable[str]) -> Iterator[str]:
        empty = True
        for text in records:
            yield (self.head if empty else self.separator) + text
            empty = False
        if not empty:
            yield self.tail
        elif "[" in self.head:
            yield "[]\n"


def skip_space(text: str, index: int) -> int:
    space = _SPACE.match(text, index)
    return space.end() if space else index


def read_records(text: str, name: str) -> tuple[list[Record], Layout]:
    start = skip_space(text, 0)
    if start == len(text):
        raise BadFile(name, "it is empty.")
    if text[start] not in "[{":
        raise BadFile(name, "it does not start with [ or {. Earmark reads JSON arrays and JSON Lines.", line=1)
    try:
        records, layout = _read_array(text, start, name) if text[start] == "[" else _read_lines(text, name)
    except json.JSONDecodeError as error:
        raise _syntax_error(name, error, error.lineno) from error
    if not records:
        raise BadFile(name, "it holds no items.")
    return records, layout


def _read_array(text: str, start: int, name: str) -> tuple[list[Record], Layout]:
    records: list[Record] = []
    first = index = end = skip_space(text, start + 1)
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
    if (rest := skip_space(text, index + 1)) != len(text):
        raise json.JSONDecodeError("More text follows the closing ']'", text, rest)
    return records, Layout(text[:first], separator, text[end:])


def _read_lines(text: str, name: str) -> tuple[list[Record], Layout]:
    records: list[Record] = []
    endings: list[str] = []
    for line, match in enumerate(_LINE.finditer(text), 1):
        row, ending = match.groups()
        if not row.strip():
            continue
        if row.strip() == "{" and not records:
            raise BadFile(name, "it is one object, not a list of items. Use an array, or one item per line.", line=line)
        try:
            record, end = _read_record(row, skip_space(row, 0), name, line)
            if row[end:].strip():
                raise json.JSONDecodeError("More text follows the item", row, end)
        except json.JSONDecodeError as error:
            raise _syntax_error(name, error, line) from error
        records.append(record)
        endings.append(ending)
    return records, Layout("", endings[0] or "\n", endings[-1])


def _read_record(text: str, start: int, name: str, line: int) -> tuple[Record, int]:
    try:
        value, end = _DECODER.raw_decode(text, start)
        _require_sound(value, 0)
    except json.JSONDecodeError:
        raise
    except RecursionError as error:
        raise BadFile(name, _TOO_DEEP, line=line) from error
    except ValueError as error:
        raise BadFile(name, str(error), line=line) from error
    if not isinstance(value, dict):
        raise BadFile(name, "each item must be an object in { }.", line=line)
    return Record(line, text[start:end], value), end


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        names = [name for name, _ in pairs]
        repeated = next(name for name in members if names.count(name) > 1)
        raise ValueError(f"this item has the field {repeated!r} twice. Keep one.")
    return members


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)
_TOO_DEEP = f"this item is nested more than {MAX_DEPTH} levels deep."


def _require_sound(value: Any, depth: int) -> None:
    if isinstance(value, str):
        if character := unstorable(value):
            raise ValueError(f"this item contains {character}. Remove it.")
    elif isinstance(value, dict | list):
        if depth >= MAX_DEPTH:
            raise ValueError(_TOO_DEEP)
        for member in [*value, *value.values()] if isinstance(value, dict) else value:
            _require_sound(member, depth + 1)


def _syntax_error(name: str, error: json.JSONDecodeError, line: int) -> BadFile:
    if not error.doc[error.pos :].strip():
        return BadFile(name, "the text ends too early. Was the file cut short?", line=line)
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return BadFile(name, f"not valid JSON at column {error.colno}: {cause}. Mend it and import again.", line=line)
