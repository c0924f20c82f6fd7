"""Read a record's values strictly, and write them back in the type they came in."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from annotation.domain.errors import BadRecord


def as_text(value: object, what: str) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float):
        return json.dumps(value)
    raise BadRecord(f"{what} must be text, not {_describe(value)}.")


def as_list(value: object, what: str) -> list[Any]:
    if not isinstance(value, list):
        raise BadRecord(f"{what} must be a list in [ ], not {_describe(value)}.")
    return value


def as_object(value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadRecord(f"{what} must be an object in {{ }}, not {_describe(value)}.")
    return value


def as_tags(fields: Mapping[str, Any]) -> dict[str, str]:
    """Return the fields that can serve as tags. A list becomes its members, so that ["a"] and "a" are one value."""
    tags = {}
    for name, value in fields.items():
        if isinstance(value, str):
            tags[name] = value
            continue
        members = value if isinstance(value, list) else [value]
        if members and not is_missing(value) and all(isinstance(member, str | int | float) for member in members):
            tags[name] = ", ".join(as_text(member, name) for member in members)
    return tags


def text_or_blank(value: object, what: str) -> str:
    return value if isinstance(value, str) else "" if is_missing(value) else as_text(value, what)


def as_reference(value: object, what: str) -> str:
    return "" if is_blank(value) else as_text(value, what)


def is_missing(value: object) -> bool:
    """Tell whether a value is None or NaN, which pandas writes for a missing value."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def is_blank(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else is_missing(value)


def typed_like(source: object, text: str) -> Any:
    """Convert text to the type of `source` (list, number or truth value), where it would read back the same."""
    if isinstance(source, list):
        return [typed_like(source[0] if source else "", member) for member in text.split(", ")]
    if isinstance(source, int | float):
        with suppress(ValueError, RecursionError):
            value = json.loads(text)
            is_number = isinstance(value, int | float) and text.lstrip("-") not in ("NaN", "Infinity")
            if is_number and json.dumps(value) == text:
                return value
    return text


def changed_tags(tags: Mapping[str, str], source: Mapping[str, Any]) -> dict[str, Any]:
    """Return the tags that differ from the fields they were read from, as values for those fields."""
    as_read = as_tags(source)
    return {name: typed_like(source.get(name), text) for name, text in tags.items() if as_read.get(name) != text}


def _describe(value: object) -> str:
    names = {type(None): "null", list: "a list", dict: "an object", str: "text", bool: "true or false"}
    return names.get(type(value), "a number")
