"""MMAU's three layouts on Hugging Face. Two keep id and tags in `other_attributes`, as JSON text or as a struct."""

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import Any

from annotation.domain.item import Content, SourceItem
from annotation.files.json_patch import patch_object
from annotation.formats.base import Place
from annotation.formats.lists import json_in
from annotation.formats.mmau import NOT_TAGS, Mmau
from annotation.formats.values import as_object, as_tags, as_text, changed_tags

ATTRIBUTES = "other_attributes"


class MmauParquet(Mmau):
    name = "mmau-parquet"
    title = "MMAU (Hugging Face)"
    required = ("choices",)

    def recognises(self, fields: Set[str]) -> bool:
        nested = fields >= {"context", "instruction", "choices", ATTRIBUTES}
        flat = fields >= {"id", "audio", "question", "choices"} and bool(fields & {"audio_id", "sub-category"})
        return nested or flat

    def clip_field(self, record: Mapping[str, Any]) -> str:
        return "context" if ATTRIBUTES in record else "audio"

    def question_field(self, record: Mapping[str, Any]) -> str:
        return "instruction" if ATTRIBUTES in record else "question"

    def has_id(self, record: Mapping[str, Any]) -> bool:
        return _id(record) is not None

    def read(self, record: Mapping[str, Any], place: Place) -> SourceItem:
        content = self.read_content(record)
        tags = as_tags(_nested_tags(record)) | {name: text for name, text in content.tags.items() if name != ATTRIBUTES}
        item_id = as_text(_id(record), "'id'") if self.has_id(record) else str(place.row + 1)
        return SourceItem(item_id, replace(content, tags=tags))

    def fields(self, content: Content, record: Mapping[str, Any]) -> dict[str, Any]:
        nested = _nested_tags(record)
        inner = {name: text for name, text in content.tags.items() if name in nested and name not in record}
        outer = {name: text for name, text in content.tags.items() if name not in inner}
        fields = super().fields(replace(content, tags=outer), record)
        if changes := changed_tags(inner, nested):
            source = record[ATTRIBUTES]
            fields[ATTRIBUTES] = patch_object(source, changes) if isinstance(source, str) else source | changes
        return fields


def attributes_of(record: Mapping[str, Any]) -> dict[str, Any]:
    cell = record.get(ATTRIBUTES) or {}
    spelled = json_in(cell)
    return as_object(cell if spelled is None else spelled, repr(ATTRIBUTES))


def _id(record: Mapping[str, Any]) -> Any:
    return attributes_of(record).get("id", record.get("id"))


def _nested_tags(record: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes_of(record).items() if name not in ("id", "audio_id", *NOT_TAGS)}


FORMAT = MmauParquet()
