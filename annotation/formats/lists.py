"""Read and write lists inside a text cell, as JSON, Python and NumPy print them."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any

from annotation.domain.errors import BadRecord
from annotation.domain.text import letter
from annotation.files.records import require_sound
from annotation.formats.values import text_or_blank

_MEMBER = r"""(?:'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d++(?:\.\d++)?|None)"""
_PRINTED = re.compile(rf"\s*\[\s*(?:{_MEMBER}(?:\s*,\s*|\s+|(?=\])))*+\]\s*")


def list_in(cell: Any) -> list[Any] | None:
    """Return the list that a cell holds or spells, or None."""
    if isinstance(cell, list):
        return cell
    members = json_in(cell)
    if members is None and isinstance(cell, str) and _PRINTED.fullmatch(cell):
        # One by one, because Python would join the members of NumPy's ['a' 'b'].
        with warnings.catch_warnings(action="ignore"):
            try:
                members = _sound([ast.literal_eval(member) for member in re.findall(_MEMBER, cell)])
            except (SyntaxError, ValueError):
                return None
    return members if isinstance(members, list) else None


def json_in(cell: Any) -> Any:
    """Return the list or object that a text cell spells, or None."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("[", "{")):
        return None
    try:
        return _sound(json.loads(cell))
    except (ValueError, RecursionError):
        return None


def respelled(members: Sequence[Any], source: Any) -> Any:
    """Write a list in the form that the source cell has: a real list, JSON or Python."""
    if not isinstance(source, str):
        return list(members)
    if json_in(source) is None:
        return repr(list(members))
    return json.dumps(list(members), ensure_ascii="\\u" in source)


def members_of(cell: Any, separator: str = "") -> list[Any] | None:
    """Return the options in one cell: a list, an object whose names are A, B, C, or text with a separator."""
    members = list_in(cell)
    if members is not None:
        return [member["text"] for member in members] if _label_field(members) else members
    lettered = cell if isinstance(cell, dict) else json_in(cell)
    if isinstance(lettered, dict):
        by_letter = {name.upper(): value for name, value in lettered.items() if value is not None}
        letters = [letter(position) for position in range(len(by_letter))]
        return [by_letter[name] for name in letters] if by_letter.keys() == set(letters) else None
    if separator and isinstance(cell, str):
        return [member.strip() for member in cell.strip().split(separator)]
    return None


def joined(cells: Sequence[Any], source: Any, separator: str) -> Any:
    """Write options into one cell, in the form that the source cell has."""
    lettered = source if isinstance(source, dict) else json_in(source)
    if isinstance(lettered, dict):
        case = str.lower if "a" in lettered else str.upper
        unused = {name: None for name, value in lettered.items() if value is None}
        written = {case(letter(position)): cell for position, cell in enumerate(cells)}
        written |= {name: None for name in unused if name not in written}
        return written if isinstance(source, dict) else json.dumps(written, ensure_ascii=False)
    if field := _label_field(old := list_in(source) or []):
        case = str.lower if old[0][field].islower() else str.upper
        return respelled([old[0] | {field: case(letter(n)), "text": cell} for n, cell in enumerate(cells)], source)
    if not separator or list_in(source) is not None:
        return respelled(cells, "[]" if source == "" else source)
    texts = [text_or_blank(cell, "") for cell in cells]
    if any(separator in text for text in texts):
        raise BadRecord(f"{separator!r} separates the options, so none can have it in its text.")
    spellings = (f" {separator} ", f"{separator} ", f"\r{separator}")
    return next((each for each in spellings if each in str(source)), separator).join(texts)


def _label_field(members: Sequence[Any]) -> str:
    """Name the field with the letter, if the members are like {"label": "A", "text": "A dog"} and in order."""
    first = members[0] if members and isinstance(members[0], dict) else {}
    field = next((name for name in first if name != "text"), "")
    is_labelled = bool(field) and all(
        isinstance(each, dict) and each.keys() == {field, "text"} and str(each[field]).upper() == letter(n)
        for n, each in enumerate(members)
    )
    return field if is_labelled else ""


def _sound(value: Any) -> Any:
    """Return a parsed value, or refuse it. An escape in the cell may have hidden a fault from the file's reader."""
    try:
        require_sound(value)
    except ValueError as error:
        raise BadRecord(str(error)) from error
    return value
