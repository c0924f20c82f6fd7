"""MUGEN: a Hugging Face dataset for each task, whose options are clips."""

import re
from collections.abc import Mapping, Set
from pathlib import PurePosixPath
from typing import Any

from annotation.domain.errors import BadRecord
from annotation.domain.item import Content, Option, SourceItem, Turn, source_option_id
from annotation.formats import headings
from annotation.formats.base import Format, Place
from annotation.formats.choices import Choices, KeyStyle
from annotation.formats.media_cells import read_media, write_media
from annotation.formats.values import as_tags, as_text, changed_tags, is_blank, text_or_blank

_REFERENCE = "reference_audio"


class Mugen(Format):
    name = "mugen"
    title = "MUGEN"
    holds = "one instruction, a reference clip, and options that are clips without text; the task is the folder's name"
    required = ("instruction", "audio1", "audio2")
    spans_files = True

    def recognises(self, fields: Set[str]) -> bool:
        # With options of text, the clips are what the question is about.
        names = sorted(fields)
        has_texts = headings.named_for("options", names) or any(
            map(headings.is_option_word, headings.numbered_runs(names))
        )
        return super().recognises(fields) and "answer" in fields and not has_texts

    def series(self, record: Mapping[str, Any], file: str) -> str:
        return _task(file)

    def has_id(self, record: Mapping[str, Any]) -> bool:
        return not is_blank(record.get("id"))

    def read(self, record: Mapping[str, Any], place: Place) -> SourceItem:
        clips = [read_media(record[column], repr(column)) for column in _clip_columns(record)]
        while clips and not clips[-1]:
            clips.pop()
        options = tuple(Option(source_option_id(position), "", media) for position, media in enumerate(clips))
        key = Choices.read([""] * len(options), "").read_key(record.get("answer"), KeyStyle.LETTER, "'answer'")
        turn = Turn(
            text_or_blank(record["instruction"], "'instruction'"), read_media(record.get(_REFERENCE), _REFERENCE)
        )
        task, own = _task(place.file), {"id", "instruction", "answer", _REFERENCE, *_clip_columns(record)}
        tags = ({"task": task} if task else {}) | as_tags({name: record[name] for name in record if name not in own})
        own_id = as_text(record["id"], "'id'") if self.has_id(record) else str(place.row + 1)
        return SourceItem(f"{task}/{own_id}" if task else own_id, Content((turn,), options, *key, tags))

    def fields(self, content: Content, record: Mapping[str, Any]) -> dict[str, Any]:
        columns = _clip_columns(record)
        if len(content.options) > len(columns):
            raise BadRecord(f"the file has columns for {len(columns)} options.")
        clips = [option.media for option in content.options] + [()] * (len(columns) - len(content.options))
        cells = [record[column] for column in columns]
        answer = "(A)" if is_blank(record.get("answer")) and content.key else record.get("answer")
        return {
            **changed_tags({name: text for name, text in content.tags.items() if name in record}, record),
            **{column: write_media(media, record[column], cells) for column, media in zip(columns, clips, strict=True)},
            _REFERENCE: write_media(content.turns[0].media, record.get(_REFERENCE), cells),
            "instruction": content.turns[0].text,
            "answer": Choices.read([], "").write_key(content, KeyStyle.LETTER, answer),
        }


def _clip_columns(record: Mapping[str, Any]) -> list[str]:
    return sorted((name for name in record if re.fullmatch(r"audio[0-9]{1,3}", name)), key=lambda name: int(name[5:]))


def _task(file: str) -> str:
    """Return the task's name from <Task>/data/test-00000-of-00001.parquet or <Task>.parquet."""
    path = PurePosixPath(file)
    folders = [folder for folder in path.parts[:-1] if folder not in ("data", "default", "train", "test")]
    is_split = re.fullmatch(r"(train|test|validation|data|\d+)([-_].*)?", path.stem)
    return (folders[-1] if folders else "") if is_split else path.stem


FORMAT = Mugen()
