"""Encode a tag and its value in one form field. It is a JSON pair, because both may hold any character."""

import json
from collections.abc import Mapping


def tag_pair(name: str, value: str | None) -> str:
    return json.dumps([name, value], ensure_ascii=False)


def parse_tag(text: str) -> tuple[str, str | None]:
    try:
        name, value = json.loads(text)
    except (ValueError, TypeError, RecursionError):
        return "", None
    return (name, value) if isinstance(name, str) and isinstance(value, str | None) else ("", None)


def tag_choices(tags: Mapping[str, list[str]]) -> list[tuple[str, list[tuple[str, str]]]]:
    return [(name, [(tag_pair(name, value), f"{name}: {value}") for value in values]) for name, values in tags.items()]
