"""MMAU: one clip, text options, and the key as an option's text."""

from collections.abc import Mapping
from typing import Any, Self

from annotation.domain.errors import BadRecord
from annotation.domain.item import Content, Media, SourceItem, Turn, source_option_id
from annotation.domain.text import comparable
from annotation.formats.base import Format, Place
from annotation.formats.choices import Choices, KeyStyle, SecondKeys, contradiction, key_fields
from annotation.formats.lists import list_in, respelled
from annotation.formats.media_cells import read_media, write_media
from annotation.formats.values import as_list, as_tags, as_text, changed_tags, text_or_blank

# These give the key away, or are prose that nobody filters by.
NOT_TAGS = {"thinking", "cue", "rubric", "model_output", "model_prediction", "answer_prediction"}


class Mmau(Format):
    name = "mmau"
    title = "MMAU"
    holds = "one question on one clip, options of text, and the key as an option's text"
    scorer = "mmau"
    required: tuple[str, ...] = ("id", "audio_id", "question", "choices")

    def __init__(self, second_keys: SecondKeys | None = None) -> None:
        self.second_keys = dict(second_keys or {})

    def settings(self) -> dict[str, Any]:
        return {"second_keys": self.second_keys} if self.second_keys else {}

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        return type(self)(settings.get("second_keys"))

    def clip_field(self, record: Mapping[str, Any]) -> str:
        return "audio_id"

    def question_field(self, record: Mapping[str, Any]) -> str:
        return "question"

    def read(self, record: Mapping[str, Any], place: Place) -> SourceItem:
        return SourceItem(as_text(record["id"], "'id'"), self.read_content(record))

    def read_content(self, record: Mapping[str, Any]) -> Content:
        clip, question = self.clip_field(record), self.question_field(record)
        if question not in record:
            raise BadRecord(f"it has no {question!r}, which the {self.title} format needs.")
        choices = self._choices(record)
        turn = Turn(as_text(record[question], repr(question)), read_media(record.get(clip), repr(clip)) or (Media(""),))
        own = {"id", "audio_id", "choices", "answer", clip, question, *NOT_TAGS, *self.second_keys}
        tags = as_tags({name: value for name, value in record.items() if name not in own})
        options, (key, stray) = choices.options(), _key(choices, record.get("answer"))
        if two_keys := contradiction(self.second_keys, record, "answer", key, choices, options):
            key, stray = None, two_keys
        return Content((turn,), options, key, stray, tags)

    def fields(self, content: Content, record: Mapping[str, Any]) -> dict[str, Any]:
        choices, clip = self._choices(record), self.clip_field(record)
        answer = record.get("answer")
        like = "" if isinstance(answer, str) and not (choices.labels or content.has_several_keys) else answer
        return {
            **changed_tags(content.tags, record),
            clip: write_media([media for media in content.turns[0].media if media.path], record.get(clip)),
            self.question_field(record): content.turns[0].text,
            "choices": respelled(choices.write(content.options), record["choices"]),
            "answer": answer if content.has_two_keys else choices.write_key(content, KeyStyle.TEXT, like),
            **key_fields(self.second_keys, content, record, choices),
        }

    def _choices(self, record: Mapping[str, Any]) -> Choices:
        listed = list_in(record["choices"])
        cells = as_list(record["choices"] if listed is None else listed, "'choices'")
        choices = Choices.read(cells, "each of 'choices'", keeps_tight_labels=self.keeps_tight_labels)
        # One published item numbers its options, and MMAU's scorer counts the number among the key's words.
        is_numbered = choices.labels and choices.labels[0].mark.isdecimal()
        return Choices(choices.cells, choices.cells) if is_numbered else choices


def _key(choices: Choices, answer: Any) -> tuple[str | None, str | None]:
    """Read the key strictly: MMAU's scorer wants its every word, so "(B) Jazz" is not the option "Jazz"."""
    said = text_or_blank(answer, "'answer'")
    if said.strip() and said in choices.texts:
        return source_option_id(choices.texts.index(said)), None
    if len(choices.positions_of(said, KeyStyle.TEXT, by_symbol=False)) > 1:
        return choices.read_key(said, KeyStyle.TEXT, "'answer'")
    is_no_text = not choices.labels and comparable(said) not in map(comparable, choices.texts)
    if said.strip() and (is_no_text or choices.position_of(said, KeyStyle.TEXT, by_symbol=False) is None):
        return None, said
    return choices.read_key(answer, KeyStyle.TEXT, "'answer'")


FORMAT = Mmau()
