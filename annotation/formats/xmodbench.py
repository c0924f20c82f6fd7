"""XModBench: each instance in six directions, which only their rows link. As a folder tree, or the hub's JSON Lines."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from annotation.domain.errors import BadRecord
from annotation.domain.item import Content, Media, Option, SourceItem, Turn, source_option_id
from annotation.domain.text import letter
from annotation.files.media_paths import type_by_name
from annotation.formats.base import Format, Place
from annotation.formats.choices import Choices, KeyStyle
from annotation.formats.values import as_object, as_tags, as_text, changed_tags, text_or_blank

_SENSES = {"audio": "audio", "image": "vision", "video": "vision", "vision": "vision", "text": "text"}
_SENSE = "|".join(_SENSES)
FILE_NAME = re.compile(rf"(?:(.*?)_)??(?:questions_)?({_SENSE})_({_SENSE})\.jsonl?", re.IGNORECASE)
# The other fields name the key.
_TAG_FIELDS = ("subtask", "category")


class XModBench(Format):
    name = "xmodbench"
    title = "XModBench"
    holds = "a question, a context and options of one modality each; family, subtask and direction name its file"
    scorer = "letter"
    required = ("question", "conditions", "options")
    spans_files = True
    links_rows = True

    def series(self, record: Mapping[str, Any], file: str) -> str:
        return f"{_subtask(record, file)}/{_direction(record, file)}"

    def has_id(self, record: Mapping[str, Any]) -> bool:
        return False

    def read(self, record: Mapping[str, Any], place: Place) -> SourceItem:
        question = as_text(record["question"], "'question'")
        context, media = _read_part(record["conditions"], "'conditions'")
        options = tuple(
            Option(source_option_id(position), *_read_part(part, f"option {letter(position)}"))
            for position, part in enumerate(_options(record))
        )
        labels = Choices.read([""] * len(options), "")
        key = labels.read_key(record.get("correct_answer"), KeyStyle.LETTER, "'correct_answer'")
        direction, folders = _direction(record, place.file), PurePosixPath(place.file).parts[:-1]
        tags = as_tags({name: record.get(name) for name in _TAG_FIELDS})
        if "subtask" not in tags:
            tags |= dict(zip(("family", "subtask")[-len(folders) :], folders[-2:], strict=False))
        turns = (Turn(question, media),) if media else (Turn(context), Turn(question))
        return SourceItem(
            id=f"{self.series(record, place.file)}/{place.row}",
            content=Content(turns, options, *key, tags | {"direction": direction}),
            group=f"{_subtask(record, place.file)}/{place.row}",
            direction=direction,
        )

    def fields(self, content: Content, record: Mapping[str, Any]) -> dict[str, Any]:
        sources = {source_option_id(position): part for position, part in enumerate(_options(record))}
        first = next(iter(sources.values()), {"modality": "Text"})
        added = {"modality": first["modality"], "input": ""}
        return {
            **changed_tags(
                {name: content.tags[name] for name in _TAG_FIELDS if name in record and name in content.tags}, record
            ),
            "question": content.turns[-1].text,
            "conditions": _write_part(content.turns[0], record["conditions"]),
            "options": {
                letter(position): _write_part(option, sources.get(option.id, added))
                for position, option in enumerate(content.options)
            },
            "correct_answer": Choices.read([], "").write_key(content, KeyStyle.LETTER, record.get("correct_answer")),
        }

    def linked(self, items: Sequence[SourceItem]) -> Sequence[SourceItem]:
        lengths: dict[str, Counter[str]] = defaultdict(Counter)
        keys: dict[str, dict[str, str]] = defaultdict(dict)
        for item in items:
            position = item.content.key_position
            lengths[item.group.rpartition("/")[0]][item.direction] += 1
            keys[item.group][item.direction] = (
                (item.content.stray_key or "none") if position is None else letter(position)
            )

        rows_agree: dict[str, list[bool]] = defaultdict(list)
        for group, letters in keys.items():
            rows_agree[group.rpartition("/")[0]].append(len(set(letters.values())) == 1)

        def misalignment(item: SourceItem) -> str:
            if len(set((rows := lengths[item.group.rpartition("/")[0]]).values())) > 1:
                return f"The files of its directions differ in length ({_listed(rows)}), so their rows may not line up."
            if len(set(keys[item.group].values())) > 1:
                return f"The directions in its row have different keys ({_listed(keys[item.group])})."
            if 2 * sum(agreeing := rows_agree[item.group.rpartition("/")[0]]) < len(agreeing):
                return "Most rows of its files have different keys, so this row's may match by chance."
            return ""

        return [replace(item, misalignment=misalignment(item)) for item in items]


def _listed(by_direction: Mapping[str, object]) -> str:
    return ", ".join(f"{direction}: {value}" for direction, value in by_direction.items())


def _subtask(record: Mapping[str, Any], file: str) -> str:
    if subtask := text_or_blank(record.get("subtask"), "'subtask'"):
        return subtask
    path = PurePosixPath(file)
    named = FILE_NAME.fullmatch(path.name)
    source = (named[1] or "") if named else path.stem
    return "/".join(dict.fromkeys(filter(None, [path.parent.name, source]))) or "questions"


def _direction(record: Mapping[str, Any], file: str) -> str:
    if named := FILE_NAME.fullmatch(PurePosixPath(file).name):
        return f"{_SENSES[named[2].lower()]}-{_SENSES[named[3].lower()]}"
    options = _options(record)
    return f"{_sense(record['conditions'], 'the context')}-{_sense(options[0], 'option A') if options else 'text'}"


def _options(record: Mapping[str, Any]) -> list[Any]:
    options = as_object(record["options"], "'options'")
    letters = [letter(position) for position in range(len(options))]
    if options.keys() != set(letters):
        raise BadRecord(f"'options' must be named {', '.join(letters)}, not {', '.join(options)[:80]}.")
    return [options[name] for name in letters]


def _sense(part: Any, what: str) -> str:
    modality = as_text(as_object(part, what).get("modality"), f"the 'modality' of {what}")
    if modality.lower() not in _SENSES:
        raise BadRecord(f"the 'modality' of {what} must be Audio, Image, Video or Text, not {modality[:40]!r}.")
    return _SENSES[modality.lower()]


def _read_part(part: Any, what: str) -> tuple[str, tuple[Media, ...]]:
    is_text = _sense(part, what) == "text"
    said = text_or_blank(part.get("input"), f"the 'input' of {what}")
    return (said, ()) if is_text else ("", (Media(said),))


def _write_part(part: Turn | Option, source: dict[str, Any]) -> dict[str, Any]:
    text, media = _read_part(source, "")
    if not media:
        return source if part.text == text else source | {"input": part.text}
    if not part.media:
        raise BadRecord(f"in this direction it must be {_sense(source, '')}, not text.")
    path = part.media[0].path
    if path == media[0].path:
        return source
    kind = type_by_name(path)
    # MP4 and WebM hold sound alone just as well.
    if not kind or (kind == "video" and _sense(source, "") == "audio"):
        return source | {"input": path}
    if _SENSES[kind] != _sense(source, ""):
        raise BadRecord(f"in this direction the file must be {_sense(source, '')}, not {kind}.")
    return source | {"input": path} | ({} if kind == source["modality"].lower() else {"modality": kind.title()})


FORMAT = XModBench()
