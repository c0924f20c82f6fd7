"""Read and write lists inside a text cell, as JSON, Python and NumPy print them."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from typing import Any

from annotation.domain.errors import BadRecord
from annotation.files.records import require_sound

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


def _sound(value: Any) -> Any:
    """Return a parsed value, or refuse it. An escape in the cell may have hidden a fault from the file's reader."""
    try:
        require_sound(value)
    except ValueError as error:
        raise BadRecord(str(error)) from error
    return value
