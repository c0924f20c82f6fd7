"""What a kind of study declares. Seats, flags, skips, listening and disputes come with the frame."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from annotation.domain.errors import Refusal
from annotation.domain.item import Aspect, Content, Media, Turn
from annotation.stats.agreement import Agreement
from annotation.stats.estimate import Estimate


@dataclass(frozen=True)
class Setting:
    name: str
    label: str
    choices: Mapping[str, str]
    """Value to label. The first is the default."""
    help: str = ""


LISTEN = Setting("listen", "Listening", {"full": "Every clip must be heard in full", "none": "No rule"})
WAVEFORM = Setting(
    "waveform", "Waveform", {"show": "Show it", "hide": "Hide it"}, "Hide it where the eye could find the answer."
)


@dataclass(frozen=True)
class Screen:
    """All that an annotator may receive of an item. Options are plain turns here, so they carry no id."""

    turns: Sequence[Turn]
    options: Sequence[Turn]

    @property
    def media(self) -> list[Media]:
        return [media for part in (*self.turns, *self.options) for media in part.media]


@dataclass(frozen=True)
class Response:
    """A counted answer, with the revision that was on screen."""

    unit: int
    group: int
    person: int
    content: Content
    question_hash: str
    data: Mapping[str, Any]


@dataclass(frozen=True)
class Figures:
    agreement: Agreement
    accuracy: Estimate | None = None
    people: Mapping[int, Mapping[str, Estimate]] = field(default_factory=dict)
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else the kind's report template shows: estimates or plain JSON values."""


class Kind(ABC):
    name: str
    title: str
    summary: str
    aspect: Aspect
    settings: Sequence[Setting]
    default_instructions: str
    objections: Mapping[str, str]
    """The reasons for which it disputes a unit, each with its label."""

    def clean_settings(self, given: Mapping[str, str]) -> dict[str, str]:
        known = {setting.name: setting for setting in self.settings}
        for name, value in given.items():
            if name not in known:
                raise Refusal(f"A {self.name} study has no setting {name!r}. It has: {', '.join(known)}.")
            if value not in known[name].choices:
                raise Refusal(f"{name} cannot be {value!r}. Choose from: {', '.join(known[name].choices)}.")
        return {name: given.get(name, next(iter(setting.choices))) for name, setting in known.items()}

    @abstractmethod
    def order_options(self, content: Content, settings: Mapping[str, str], random: Random) -> list[str]:
        """The ids of the options to show in one hold."""

    @abstractmethod
    def screen(self, content: Content, order: Sequence[str]) -> Screen: ...

    @abstractmethod
    def read_answer(self, body: Mapping[str, Any], order: Sequence[str]) -> dict[str, Any]:
        """What to store of a submitted form, or a Refusal."""

    @abstractmethod
    def recall(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """A stored answer as its form, for the person who goes back to it."""

    @abstractmethod
    def chosen_option(self, data: Mapping[str, Any]) -> str | None:
        """The id of the option that an answer votes for, if it is a vote."""

    @abstractmethod
    def can_accept(self, content: Content) -> bool:
        """False where the study only measures."""

    @abstractmethod
    def objection(self, responses: Sequence[Response]) -> str | None:
        """Why one unit's answers do not accept it: one of `objections`, or None when they do."""

    @abstractmethod
    def figures(self, responses: Sequence[Response]) -> Figures: ...

    @abstractmethod
    def breakdown(self, responses: Sequence[Response]) -> Figures:
        """The few figures shown for each value of a tag."""
