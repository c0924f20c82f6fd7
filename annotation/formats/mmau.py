"""MMAU: one clip, text options, and the key as an option's text."""

from collections.abc import Mapping, Sequence
from typing import Any

from annotation.domain.item import Content, Media, Option, SourceItem, Turn, source_option_id
from annotation.domain.text import comparable
from annotation.formats.base import Format, as_list, as_tags, as_text


class Mmau(Format):
    name = "mmau"
    title = "MMAU"
    scorer = "mmau"
    required = ("id", "audio_id", "question", "choices")

    def read(self, record: Mapping[str, Any]) -> SourceItem:
        options = tuple(
            Option(source_option_id(position), "" if choice is None else as_text(choice, "each of 'choices'"))
            for position, choice in enumerate(as_list(record["choices"], "'choices'"))
        )
        answer = "" if record.get("answer") is None else as_text(record["answer"], "'answer'")
        key = _option_saying(answer, options) if answer else None
        clip = Media(as_text(record["audio_id"], "'audio_id'"))
        content = Content(
            turns=(Turn(as_text(record["question"], "'question'"), (clip,)),),
            options=options,
            key=key,
            stray_key=answer if answer and key is None else None,
            tags=as_tags({name: value for name, value in record.items() if name not in (*self.required, "answer")}),
        )
        return SourceItem(as_text(record["id"], "'id'"), content)

    def fields(self, item: SourceItem, record: Mapping[str, Any]) -> dict[str, Any]:
        content = item.content
        # An option that still says the same keeps its JSON type.
        written = {"" if choice is None else as_text(choice, ""): choice for choice in record["choices"]}
        answer = content.key_option.text if content.key_option else content.stray_key or ""
        return {
            **content.tags,
            "audio_id": content.turns[0].media[0].path,
            "question": content.turns[0].text,
            "choices": [written.get(option.text, option.text) for option in content.options],
            "answer": written.get(answer, answer),
        }


def _option_saying(answer: str, options: Sequence[Option]) -> str | None:
    exact = [option for option in options if option.text == answer]
    return next((option.id for option in exact or options if option.meaning == comparable(answer)), None)


FORMAT = Mmau()
