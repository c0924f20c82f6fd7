"""What a kind of study declares. Seats, steps, flags, skips, listening and disputes come with the frame."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from annotation.domain.edits import Edit
from annotation.domain.errors import Refusal
from annotation.domain.item import Aspect, Content, Media, Texts, Turn
from annotation.domain.option_order import FREE, Ties
from annotation.kinds.counted import Counted
from annotation.kinds.gists import Gist
from annotation.kinds.settings import Setting
from annotation.stats.agreement import Agreement
from annotation.stats.estimate import Estimate
from annotation.stats.ratings import Scale

QUESTION_ALONE = "question alone"
"""The one variant that gives nothing of any other away."""
KNEW_KEY = "knew_key"
"""Set in what is locked, where an earlier item had already shown the key."""
MET_BEFORE = "met_before"
"""Set in what is locked, where they had been shown the item's options elsewhere."""
MAX_ATTACHMENT_BYTES = 20 * 2**20


@dataclass(frozen=True)
class Protocol:
    """How one study asks."""

    settings: Mapping[str, str]
    answers: int = 1
    seed: int = 1


@dataclass(frozen=True)
class View:
    """One person at one step of one item."""

    content: Content
    order: Sequence[str]
    """The ids of the options, as shown."""
    protocol: Protocol
    step: int = 0
    locked: Mapping[str, Any] = field(default_factory=dict)
    """What they said at earlier steps, which can no longer change."""
    language: str = ""
    texts: Texts | None = None
    """The translation, where the unit is in another language than its item."""
    earlier: Content | None = None
    """The item when it was last reviewed, where it has returned to review."""
    reply: str | None = None
    """What a model said, where the unit is an output."""
    sent_back: Collection[str] = ()
    """The spots of images that were to be regenerated, and have returned to review as they were."""
    attachments: Mapping[str, str] = field(default_factory=dict)
    """While an answer is read: by hash, the suffix of each image that they uploaded for this hold."""
    copies: Collection[tuple[str, str]] = ()
    """While an answer is read: the hashes of an attachment and of an image of the item that are the same picture."""


@dataclass(frozen=True)
class Screen:
    """All that an annotator may receive of an item. Options are plain turns here, so they carry no id."""

    turns: Sequence[Turn]
    options: Sequence[Turn]
    steps: int = 1
    shown: slice = field(default_factory=lambda: slice(0, None))
    """Which of the turns and options, counted together, are on screen at this step."""
    revealed: Mapping[str, Any] | None = None
    """What this step adds that gives the key away. Whoever gets any counts as having seen the key."""
    details: Mapping[str, Any] | None = None
    """What it adds that does not."""

    @property
    def parts(self) -> list[Turn]:
        return [*self.turns, *self.options]

    @property
    def media(self) -> list[Media]:
        """A slot is a position in this list, and is the same at every step."""
        return [media for part in self.parts for media in part.media]

    @property
    def slots(self) -> range:
        """Those on screen."""
        first = sum(len(part.media) for part in self.parts[: self.shown.start])
        return range(first, first + sum(len(part.media) for part in self.parts[self.shown]))


@dataclass(frozen=True)
class Response:
    """A counted answer, with what was on screen."""

    unit: int
    group: int
    person: int
    content: Content
    order: Sequence[str]
    wording: str
    """Equal for revisions that look the same on screen, whatever their keys."""
    data: Mapping[str, Any]
    heard: Sequence[float] = ()
    """The share of each clip, where that was reported."""
    applied: Content | None = None
    """What its own edit made of the item."""
    opening: Content | None = None
    """The item when the study was made, if its question or key had changed by this answer."""
    language: str = ""
    texts: Texts | None = None
    """The translation that was shown."""
    applied_texts: Texts | None = None
    """What its own edit made of that."""
    output: int | None = None
    item: int = 0
    """The same in every round, which the unit is not."""
    ties: Ties = FREE
    """What held its options in place. Only set for `gist`."""


@dataclass(frozen=True)
class Listing:
    """Units that a report singles out."""

    label: str
    units: Collection[int]


@dataclass(frozen=True)
class Figures:
    agreement: Agreement
    accuracy: Estimate | None = None
    people: Mapping[int, Mapping[str, Estimate]] = field(default_factory=dict)
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else the kind's report template shows: estimates or plain JSON values."""
    rounds: Sequence["Round"] = ()
    """Where what is reviewed can be mended, the figures of each round. `extras` are then of the first alone."""

    @property
    def has_later_rounds(self) -> bool:
        return not all(each.is_first for each in self.rounds)


@dataclass(frozen=True)
class Round:
    number: int
    is_revised: bool
    """Its texts were edited, or its images replaced, before this review."""
    title: str
    verdicts: int
    figures: Figures

    @property
    def is_first(self) -> bool:
        return self.number == 1 and not self.is_revised


class Kind(ABC):
    name: str
    title: str
    summary: str
    procedure: str
    """What people did, for a paper's methods, which also use the next two."""
    acceptance_needs = "every reviewer to accept"
    accuracy_title = "Accuracy against the key"
    aspect: Aspect
    settings: Sequence[Setting]
    default_instructions: str
    objections: Mapping[str, str]
    """The reasons for which it disputes a unit, each with its label."""
    is_blind: bool
    """It scores people, so it needs items that can be scored, and people who have seen nothing of their group."""
    asks_translations = False
    """Its units may be in other languages than their items."""
    judges_outputs = False
    """Its units are models' outputs, drawn from runs."""
    takes_attachments = False
    """Its answers may name images that were uploaded for their seat."""
    right_answer = ""
    """A sentence on what `is_right` takes for right. A kind without one has no practice or gold items."""
    default_answers = 3

    @property
    def needs_options(self) -> bool:
        """People answer its questions, so it cannot ask a free-text item."""
        return self.aspect == Aspect.QUESTION and not self.judges_outputs

    def clean_settings(self, given: Mapping[str, str]) -> dict[str, str]:
        known = {setting.name: setting for setting in self.settings}
        for name, value in given.items():
            if name not in known:
                raise Refusal(f"This kind of study has no setting {name!r}. It has: {', '.join(known)}.")
            if value not in known[name].choices:
                raise Refusal(f"{name} cannot be {value!r}. Choose from: {', '.join(known[name].choices)}.")
        return {name: given.get(name, setting.default) for name, setting in known.items()}

    def as_shown(self, source: Content, texts: Texts | None) -> Content:
        """The `content` of its views and responses."""
        return texts.applied_to(source) if texts else source

    def variant(self, protocol: Protocol) -> str:
        """Names the altered form in which people see an item. Empty for the item itself."""
        return ""

    def alters_items(self, protocol: Protocol) -> bool:
        """Such a study only measures."""
        return bool(self.variant(protocol))

    def suits(self, content: Content, ties: Ties, has_video: bool, protocol: Protocol) -> bool:
        """Whether an item survives the way in which the protocol alters it."""
        return True

    def order_options(
        self, instance: str, content: Content, ties: Ties, protocol: Protocol, random: Random
    ) -> list[str]:
        """The ids of the options to show in one hold."""
        return [option.id for option in content.options]

    @abstractmethod
    def screen(self, view: View) -> Screen: ...

    def read_step(self, body: Mapping[str, Any], view: View) -> dict[str, Any]:
        """What to lock of the form of a step before the last."""
        return {}

    @abstractmethod
    def read_answer(self, body: Mapping[str, Any], view: View) -> dict[str, Any]:
        """What to store of the last step's form, or a Refusal. Under "option" goes the id of the one they chose."""

    @abstractmethod
    def recall(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """A stored answer as its form, for the person who goes back to it."""

    def is_right(self, data: Mapping[str, Any], content: Content) -> bool | None:
        """For practice and gold. `data` may be only what was locked before a skip: None where that says nothing."""
        return None

    def proposal(self, data: Mapping[str, Any]) -> Edit | None:
        """The edit that an answer asks for."""
        return None

    def retranslation(self, data: Mapping[str, Any]) -> Texts | None:
        """The translation that an answer asks for."""
        return None

    def dismissals(self, data: Mapping[str, Any]) -> Collection[str]:
        """The ids of the translation's warnings that an answer dismisses."""
        return ()

    def can_accept(self, content: Content, protocol: Protocol) -> bool:
        return not self.alters_items(protocol)

    @abstractmethod
    def objection(self, responses: Sequence[Response]) -> str | None:
        """Why one unit's answers do not accept it: one of `objections`, or None when they do."""

    def gist(self, response: Response) -> Gist:
        """What its figures need of an answer. It is stored with the answer, so it cannot use what was applied."""
        return Gist({})

    @abstractmethod
    def scales(self, answers: Counted) -> list[Scale]:
        """The answers as ratings, for each question that the kind asks. The main one is first."""

    @abstractmethod
    def figures(self, answers: Counted) -> Figures: ...

    @abstractmethod
    def breakdown(self, answers: Counted) -> Figures:
        """The few figures shown for each value of a tag."""

    @abstractmethod
    def listings(self, answers: Counted, protocol: Protocol) -> dict[str, Listing]: ...
