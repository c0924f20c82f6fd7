from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

from annotation.domain.findings import Part
from annotation.domain.item import Content, SourceItem


@dataclass(frozen=True)
class Place:
    """Where a record stands."""

    file: str
    row: int = 0
    """Counted from 0 among the records of its series."""


@dataclass(frozen=True)
class Listed:
    """A translation as a file holds it."""

    turns: list[str]
    options: list[str]


@dataclass(frozen=True)
class Languages:
    """What an exported record is to say of languages. No translation but these may go out in it."""

    translations: Mapping[str, Listed]
    written_in: str = ""
    """Where its own texts have been replaced by a translation."""


class Format(ABC):
    """How one benchmark layout maps a record to an item, and back."""

    name: str
    title: str
    holds: str
    """Completes "It holds ...", for someone whose edit it cannot."""
    scorer = ""
    """How its authors score a reply, where that is known: "mmau" or "letter"."""
    required: tuple[str, ...]
    """The fields that every record has."""
    spans_files = False
    """A folder of such files is one benchmark."""
    carries_translations = False
    """Its records may hold translations, which an export must be able to take out."""
    links_rows = False
    """Only their rows say which items of different files are one group."""
    keeps_tight_labels = False
    """Labels with no space after them, as in "B.Trumpet", are read as part of the options' texts."""

    def recognises(self, fields: Set[str]) -> bool:
        return fields >= set(self.required)

    @abstractmethod
    def read(self, record: Mapping[str, Any], place: Place) -> SourceItem:
        """Raises BadRecord when the record has the wrong shape. A flawed question is not that."""

    @abstractmethod
    def fields(self, content: Content, record: Mapping[str, Any]) -> dict[str, Any]:
        """The fields that express the content. `record` is its source, whose options have the ids that read gave."""

    def language_fields(self, languages: Languages, record: Mapping[str, Any]) -> dict[str, Any]:
        """For a format whose records name their language or carry translations."""
        return {}

    def left_out_on_purpose(self, record: Mapping[str, Any]) -> Set[Part]:
        """Return the parts for which the record has no blank cell, so that it may lack them."""
        return set()

    def place_of_blank_clip(self, record: Mapping[str, Any]) -> int:
        """Return where among the question's media a clip belongs that the record leaves blank."""
        return 0

    def series(self, record: Mapping[str, Any], file: str) -> str:
        """Names the run of records in which this one is numbered."""
        return ""

    def has_id(self, record: Mapping[str, Any]) -> bool:
        """If not, its id is its series, a slash and its number."""
        return True

    def linked(self, items: Sequence[SourceItem]) -> Sequence[SourceItem]:
        """The items, with what only the whole benchmark shows."""
        return items

    def mapping_pairs(self) -> list[str]:
        """What `--map` must say for a file of this benchmark to be read as it was."""
        return []

    def settings(self) -> dict[str, Any]:
        """What was decided for one benchmark, as JSON."""
        return {}

    def with_settings(self, settings: Mapping[str, Any]) -> Self:
        return self

    def keeping_tight_labels(self, keeps: bool) -> Self:
        """Return a copy that reads labels as a benchmark's stored items were read."""
        changed = copy(self)
        changed.keeps_tight_labels = keeps
        return changed
