"""Question templates: "Can you hear a <Object>?", with the values of its slots in another column."""

import json
import re
from typing import Any

from annotation.formats.lists import json_in, list_in, respelled
from annotation.formats.values import is_blank, text_or_blank, typed_like

# <audio> and its like mark where a model is given the clip, and <b> is HTML.
_MARKER = r"(?i:audio|image|img|video|sound|speech)[ _]?\d*>|(?:[bip]|br|em|strong)>"
_SLOT = re.compile(rf"<(?!{_MARKER})\w[\w -]{{0,30}}>" + r"|\{\{ ?\w+ ?\}\}|\{\w*\}")


def slots_in(template: str) -> list[str]:
    return _SLOT.findall(template)


def values_for(template: str, cell: Any) -> list[str] | None:
    """Return the value of each of a template's slots, or None if the cell does not give exactly those."""
    slots, named = slots_in(template), _named(cell)
    if named is not None:
        members = [named[name] for slot in slots if (name := _name(slot)) in named]
    else:
        members = [] if is_blank(cell) else [cell] if (listed := list_in(cell)) is None else listed
    is_text = all(isinstance(member, str | int | float) for member in members)
    return [text_or_blank(member, "") for member in members] if is_text and len(members) == len(slots) else None


def filled(template: str, cell: Any) -> str:
    values = values_for(template, cell)
    remaining = iter(values or ())
    return template if values is None else _SLOT.sub(lambda _: next(remaining), template)


def unfilled(text: str, template: str, cell: Any) -> tuple[str, Any]:
    """Return the template and the cell that give an edited question. Its slots stay as far as the edit allows."""
    values = values_for(template, cell)
    if not values:
        return text, cell
    fixed, slots = _SLOT.split(template), slots_in(template)
    if (new := _between(text, fixed)) and filled(template, changed := _cell_with(new, slots, cell)) == text:
        return template, changed
    pieces, rest = [], text
    for slot, value in zip(slots, values, strict=True):
        found = re.search(rf"(?<![A-Za-z0-9]){re.escape(value)}(?![A-Za-z0-9])", rest)
        if found is None:
            return text, cell if _named(cell) is not None else _cell_with([], [], cell)
        pieces += [rest[: found.start()], slot]
        rest = rest[found.end() :]
    return "".join(pieces) + rest, cell


def _between(text: str, fixed: list[str]) -> list[str]:
    """Return what stands between a template's fixed pieces in a text, or nothing if the text lacks them."""
    if not text.startswith(fixed[0]) or not text.endswith(fixed[-1]) or not all(fixed[1:-1]):
        return []
    rest, values = text[len(fixed[0]) : len(text) - len(fixed[-1])], []
    for piece in fixed[1:-1]:
        value, _, rest = rest.partition(piece)
        values.append(value)
    return [*values, rest] if all(values) and rest else []


def _cell_with(values: list[str], slots: list[str], source: Any) -> Any:
    if (named := _named(source)) is not None:
        named = named | {_name(s): typed_like(named[_name(s)], value) for s, value in zip(slots, values, strict=True)}
        return named if isinstance(source, dict) else json.dumps(named, ensure_ascii=False)
    if (listed := list_in(source)) is not None:
        return respelled([typed_like(old, value) for old, value in zip(listed, values, strict=False)], source)
    return typed_like(source, "".join(values))


def _named(cell: Any) -> dict[str, Any] | None:
    value = cell if isinstance(cell, dict) else json_in(cell)
    return value if isinstance(value, dict) else None


def _name(slot: str) -> str:
    return slot.strip("<>{} ")
