import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from annotation.domain.errors import BadRecord
from annotation.domain.item import SourceItem
from annotation.files.json_patch import patch_object


class Format(ABC):
    """How one benchmark layout maps a record to an item, and back."""

    name: str
    title: str
    scorer = ""
    """How its authors score a reply, where that is known: "mmau" or "letter"."""
    required: tuple[str, ...]
    """The fields by which the format is recognised."""

    @abstractmethod
    def read(self, record: Mapping[str, Any]) -> SourceItem:
        """Raises BadRecord when the record has the wrong shape. A flawed question is not that."""

    @abstractmethod
    def fields(self, item: SourceItem, record: Mapping[str, Any]) -> dict[str, Any]:
        """The fields that express the item. `record` is its source, for keeping unknown nested fields."""

    def write(self, item: SourceItem, source: str) -> str:
        """The source record's text, changed only where the item differs from it."""
        record = json.loads(source)
        before = self.fields(self.read(record), record)
        changes = {name: value for name, value in self.fields(item, record).items() if before.get(name) != value}
        return patch_object(source, changes) if changes else source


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
    """The fields that can serve as tags. A list becomes its members, so that ["a"] and "a" are one value."""
    tags = {}
    for name, value in fields.items():
        members = value if isinstance(value, list) else [value]
        if members and all(isinstance(member, str | int | float) for member in members):
            tags[name] = ", ".join(as_text(member, name) for member in members)
    return tags


def _describe(value: object) -> str:
    names = {type(None): "null", list: "a list", dict: "an object", str: "text", bool: "true or false"}
    return names.get(type(value), "a number")
