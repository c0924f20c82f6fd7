"""Change members of a JSON object's text, and leave every other character as it is."""

import json
from collections.abc import Mapping
from typing import Any

from annotation.files.json_records import skip_space


def patch_object(text: str, changes: Mapping[str, Any]) -> str:
    """Members that the object lacks are added at its end."""
    decoder = json.JSONDecoder()
    remaining = dict(changes)
    pieces: list[str] = []
    copied_to, end, lead = 0, 1, ""
    index = skip_space(text, 1)
    while text[index] == '"':
        lead = text[end:index].rpartition(",")[2]
        name, index = decoder.raw_decode(text, index)
        start = skip_space(text, skip_space(text, index) + 1)
        _, end = decoder.raw_decode(text, start)
        if name in remaining:
            spread = "\n" in text[start:end]
            pieces += [text[copied_to:start], _dump(remaining.pop(name), text, lead if spread else "")]
            copied_to = end
        index = skip_space(text, end)
        if text[index] == ",":
            index = skip_space(text, index + 1)
    added = [f",{lead}{_dump(name, text)}: {_dump(value, text)}" for name, value in remaining.items()]
    return "".join([*pieces, text[copied_to:end], *added, text[end:]])


def _dump(value: Any, neighbours: str, lead: str = "") -> str:
    """In its neighbours' style. `lead` is the line break and indentation before the member."""
    if "\n" not in lead:
        return json.dumps(value, ensure_ascii=neighbours.isascii())
    closing_indent = neighbours.rpartition("\n")[2].removesuffix("}")
    step = lead.rpartition("\n")[2].removeprefix(closing_indent)
    return json.dumps(value, ensure_ascii=neighbours.isascii(), indent=step).replace("\n", lead)
