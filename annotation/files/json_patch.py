"""Change members of a JSON object's text, and leave every other character as it is."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

_SPACE = re.compile(r"[ \t\r\n]*")
_DECODER = json.JSONDecoder()


class Member(NamedTuple):
    name: str
    """Empty in a list."""
    start: int
    value_start: int
    end: int


def skip_space(text: str, index: int) -> int:
    space = _SPACE.match(text, index)
    return space.end() if space else index


def members_at(text: str, start: int) -> tuple[list[Member], int]:
    """Return the members of the valid object or list that begins at `start`, and where it ends."""
    members, is_list = [], text[start] == "["
    index = skip_space(text, start + 1)
    while text[index] not in "]}":
        name, value_start = "", index
        if not is_list:
            name, name_end = _DECODER.raw_decode(text, index)
            value_start = skip_space(text, skip_space(text, name_end) + 1)
        _, end = _DECODER.raw_decode(text, value_start)
        members.append(Member(name, index, value_start, end))
        index = skip_space(text, end)
        if text[index] == ",":
            index = skip_space(text, index + 1)
    return members, index + 1


def patch_object(text: str, changes: Mapping[str, Any]) -> str:
    """Return a JSON object's text with these members changed. Members that it lacks are added at its end."""
    remaining = dict(changes)
    pieces: list[str] = []
    copied_to, last_end, lead = 0, 1, ""
    for name, name_start, start, end in members_at(text, skip_space(text, 0))[0]:
        lead, last_end = text[last_end:name_start].rpartition(",")[2], end
        if name in remaining:
            spread = "\n" in text[start:end]
            pieces += [text[copied_to:start], _dump(remaining.pop(name), text, lead if spread else "")]
            copied_to = end
    added = [f",{lead}{_dump(name, text)}: {_dump(value, text)}" for name, value in remaining.items()]
    return "".join([*pieces, text[copied_to:last_end], *added, text[last_end:]])


def _dump(value: Any, neighbours: str, lead: str = "") -> str:
    """Write a value as JSON in its neighbours' style. `lead` is the line break and indentation before the member."""
    if "\n" not in lead:
        return json.dumps(value, ensure_ascii=neighbours.isascii())
    closing_indent = neighbours.rpartition("\n")[2].removesuffix("}")
    step = lead.rpartition("\n")[2].removeprefix(closing_indent)
    return json.dumps(value, ensure_ascii=neighbours.isascii(), indent=step).replace("\n", lead)
