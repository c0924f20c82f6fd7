"""The base class of a kind of study. Seats, steps, flags, skips, listening and disputes are provided for every kind."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from random import Random
from typing import Any

from annotation.domain.edits import Edit
from annotation.domain.errors import Refusal
from annotation.domain.item import Aspect, Content, Media, Texts, Turn
from annotation.domain.option_order import Ties
from annotation.domain.outputs import Reply
from annotation.kinds.answers import AnswerColumns, AnswerSummary, Response
from annotation.kinds.known_answers import Known, KnownField
from annotation.kinds.settings import Setting
from annotation.stats.agreement import Agreement
from annotation.stats.estimate import Estimate
from annotation.stats.ratings import Scale

QUESTION_ALONE = "question alone"
"""The variant without audio or images. It is the only one that reveals nothing about the other variants."""
KNEW_KEY = "knew_key"
"""A flag in an answer's locked data: an earlier item had already shown this person the key."""
MET_BEFORE = "met_before"
"""A flag in an answer's locked data: this person had already seen the item's options elsewhere."""
MAX_ATTACHMENT_BYTES = 20 * 2**20
_STORED_DEFAULTS = (
    "5fbd526ceeae3047",
    "bb1fe9c8422ce4c3",
    "fda76f34163ad0f1",
    "33a521926f7cc312",
    "2e118bc6869d49c5",
    "7e2e517cc06225d7",
)
"""Hashes of the default instructions that release 0.1.0 stored with its studies. They are shown translated too."""


@dataclass(frozen=True)
class Protocol:
    """How a study asks its items: its settings, the number of answers for each item, and its random seed."""

    settings: Mapping[str, str]
    answers: int = 1
    seed: int = 1


@dataclass(frozen=True)
class View:
    """What a kind needs to show one step of one item to one person, or to read their answer."""

    content: Content
    order: Sequence[str]
    """The ids of the options, in the order shown."""
    protocol: Protocol
    step: int = 0
    locked: Mapping[str, Any] = field(default_factory=dict)
    """What the person answered at earlier steps, which can no longer change."""
    language: str = ""
    texts: Texts | None = None
    """The translation, where the unit is in another language than its item."""
    earlier: Content | None = None
    """The item as it was at its last review, if it is being reviewed again."""
    replies: Sequence[Reply] = ()
    """What models said, in the order shown, where the unit has outputs."""
    is_swapped: bool = False
    """Whether `replies` has the unit's two outputs in reverse. Annotators must never learn this."""
    sent_back: Collection[str] = ()
    """The spots of the images that were sent back to be regenerated, but have returned to review unchanged."""
    attachments: Mapping[str, str] = field(default_factory=dict)
    """The file suffix of each image uploaded for this assignment, by hash. Set only to read an answer."""
    copies: Collection[tuple[str, str]] = ()
    """Pairs of hashes (attachment, item's image) that are the same picture. Set only to read an answer."""


@dataclass(frozen=True)
class Screen:
    """All that an annotator may receive of an item. Options are plain turns here, so they carry no id."""

    turns: Sequence[Turn]
    options: Sequence[Turn]
    steps: int = 1
    shown: slice = field(default_factory=lambda: slice(0, None))
    """Which of the turns, options and replies, counted together, are on screen at this step."""
    revealed: Mapping[str, Any] | None = None
    """Data added at this step that reveals the key. Anyone who receives it counts as having seen the key."""
    details: Mapping[str, Any] | None = None
    """Data added at this step that does not reveal the key."""
    replies: Sequence[Reply] = ()
    """Models' replies. One is sent as `details.reply`, and several as `details.replies`."""

    @property
    def parts(self) -> list[Turn]:
        return [*self.turns, *self.options, *(reply.as_turn for reply in self.replies)]

    @property
    def media(self) -> list[Media]:
        """All the clips and images. A slot is a position in this list, and is the same at every step."""
        return [media for part in self.parts for media in part.media]

    @property
    def slots(self) -> range:
        """The positions in `media` of the clips and images that are on screen at this step."""
        first = sum(len(part.media) for part in self.parts[: self.shown.start])
        return range(first, first + sum(len(part.media) for part in self.parts[self.shown]))


@dataclass(frozen=True)
class Listing:
    """A labelled set of units that a report lists."""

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
    """The figures of each round, for kinds that review again after corrections. `extras` then covers round 1 only."""

    @property
    def has_later_rounds(self) -> bool:
        return not all(each.is_first for each in self.rounds)


@dataclass(frozen=True)
class Round:
    number: int
    is_revised: bool
    """Whether the round reviews texts that had been edited, or images that had been replaced."""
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
    """What people did. A paper's methods section uses it, with `acceptance_needs` and `accuracy_title`."""
    acceptance_needs = "every reviewer to accept"
    accuracy_title = "Accuracy against the key"
    aspect: Aspect
    settings: Sequence[Setting]
    default_instructions: str
    objections: Mapping[str, str]
    """The reasons for which it disputes a unit, each with its label."""
    is_blind: bool
    """Whether it scores people. Items must then be scorable, and people must have seen nothing of an item's group."""
    only_measures = False
    """Whether answers are no evidence about items. A unit then shows its item as it was when it was drawn."""
    has_units = True
    """If not, its workflow has a `task_queue`, and its `report_class` has all its figures."""
    answer_noun = "answer"
    admits_former_staff = False
    """Whether a former adjudicator or owner may answer, because the screens hide nothing that they could see."""
    asks_translations = False
    """Whether a unit may be in another language than its item."""
    takes_answers = True
    """People answer the item's question itself: they choose an option, or type if the item is open-ended."""
    marks_replies = False
    """Each answer's `verdict` says whether its unit's output is correct, and so marks a typed answer."""
    has_blind_choice = False
    """Each answer's summary has the option that the person chose before any key was shown."""
    joins_leaderboard = False
    """People's accuracy is shown beside that of models, for each value of the settings "inputs" and "options"."""
    scores_replies = False
    """Whether `scales` are scores of outputs, with a number for each category. The leaderboard shows such scores."""
    takes_attachments = False
    """Whether an answer may name images that were uploaded for its seat."""
    right_answer = ""
    """A sentence that tells the owner which answers to a practice or gold item count as right."""
    default_answers = 3
    unit_noun = "item"
    sampled_noun = "item"
    """What the size of a sample counts."""
    without_languages = "items are asked in their original language"
    """What a study asks if no language is chosen for it."""
    replies_route = ""
    """The name of the route that lists a study's replies, if its units are outputs. It takes `?show=all&unit=ID`."""
    shows_source = False
    """A translated unit is shown beside its source, and not in its place."""
    report_seconds_per_answer = 100e-6
    """What each answer adds to the time of a report. A report that would take too long is made by a job."""
    # The classes that need Django are named and not imported. A kind with its own names a subclass of the default.
    workflow_class = "annotation.services.studies.workflows.Workflow"
    report_class = "annotation.services.reporting.kind_reports.KindReport"
    form_class = "annotation.web.studies.forms.StudyForm"
    planner_class = "annotation.services.studies.outlook.planners.Planner"

    @property
    def asks_the_question(self) -> bool:
        """Whether people answer the item's question, and so are asked again when it is reworded."""
        return self.aspect == Aspect.QUESTION and self.takes_answers

    def instructions_for(self, settings: Mapping[str, str]) -> str:
        """Return the default instructions for a study with these settings."""
        return self.default_instructions

    def has_translation_of(self, instructions: str, settings: Mapping[str, str]) -> bool:
        """Return whether a study's instructions are a default text, which annotators can read in their language."""
        defaults = (self.default_instructions.strip(), self.instructions_for(settings).strip())
        return instructions in defaults or sha256(instructions.encode()).hexdigest()[:16] in _STORED_DEFAULTS

    def clean_settings(self, given: Mapping[str, str]) -> dict[str, str]:
        known = {setting.name: setting for setting in self.settings}
        for name in given:
            if name not in known:
                raise Refusal(f"This kind of study has no setting {name!r}. It has: {', '.join(known)}.")
        return {name: setting.clean(given.get(name, setting.default)) for name, setting in known.items()}

    def as_shown(self, source: Content, texts: Texts | None) -> Content:
        """Return the item as this kind shows it, which becomes the `content` of its views and responses."""
        return texts.applied_to(source) if texts and not self.shows_source else source

    def variant(self, protocol: Protocol) -> str:
        """Return the name of the altered form in which people see items, or "" if they see them unaltered."""
        return ""

    def alters_items(self, protocol: Protocol) -> bool:
        """Return whether people see altered items. Such a study only measures, and accepts no item."""
        return bool(self.variant(protocol))

    def depends_on_illustrations(self, protocol: Protocol) -> bool:
        """Return whether answers to a question hold only for the options' images that were shown with it."""
        return False

    def suits(self, content: Content, ties: Ties, has_video: bool, protocol: Protocol) -> bool:
        """Return whether the item can still be asked after the protocol has altered it."""
        return True

    def order_options(
        self, instance: str, content: Content, ties: Ties, protocol: Protocol, random: Random
    ) -> list[str]:
        """Return the ids of the options to show in one assignment, in order."""
        return [option.id for option in content.options]

    @abstractmethod
    def screen(self, view: View) -> Screen: ...

    def read_step(self, body: Mapping[str, Any], view: View) -> dict[str, Any]:
        """Read the form of a step before the last, and return the values to lock."""
        return {}

    @abstractmethod
    def read_answer(self, body: Mapping[str, Any], view: View) -> dict[str, Any]:
        """Return what to store of the last step's form, or raise a Refusal. "option" is the chosen option's id."""

    def recall(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """Return a stored answer as form values, for a person who goes back to it."""
        return dict(data["form"])

    def is_right(self, data: Mapping[str, Any], content: Content) -> bool | None:
        """Mark a blind choice by the key, or return None if `data` does not tell: a skip has only what was locked."""
        return None

    def known_fields(self, content: Content, protocol: Protocol) -> Sequence[KnownField]:
        """Return what an owner says to make this a practice or gold item, or nothing if only its key can mark it."""
        return ()

    def matches_known(self, data: Mapping[str, Any], known: Known) -> bool:
        """Mark what `read_answer` returned, for a practice or gold item, by the owner's known answer."""
        return False

    def known_in_words(self, known: Known, view: View) -> list[tuple[str, str]]:
        """Return a known answer as labels and values, for a person who has just seen this view in practice."""
        fields = self.known_fields(view.content, view.protocol)
        return [(each.label, each.choices.get(known[each.name], known[each.name])) for each in fields]

    def proposal(self, data: Mapping[str, Any]) -> Edit | None:
        """Return the edit that an answer proposes, if any."""
        return None

    def retranslation(self, data: Mapping[str, Any]) -> Texts | None:
        """Return the translation that an answer proposes, if any."""
        return None

    def dismissals(self, data: Mapping[str, Any]) -> Collection[str]:
        """Return the ids of the translation's warnings that an answer dismisses."""
        return ()

    def can_accept(self, content: Content, protocol: Protocol) -> bool:
        return not self.alters_items(protocol)

    def with_new_key(self, response: Response, present: Content) -> Response | None:
        """Return what an answer says of its item after only the key was changed, or None if it says nothing of that."""
        if not self.is_blind:
            return None
        position = present.key_position
        key = None if position is None else response.content.options[position].id
        return replace(response, content=replace(response.content, key=key, stray_key=present.stray_key))

    def awaits_mark(self, response: Response) -> bool:
        """Return whether an answer cannot accept or dispute its unit until someone has marked it."""
        return False

    def objects(self, data: Mapping[str, Any]) -> bool:
        """Return whether this one answer is an objection, such as a rejection, that need not wait for the others."""
        return False

    @abstractmethod
    def objection(self, responses: Sequence[Response]) -> str | None:
        """Return the key in `objections` that says why a unit's answers do not accept it, or None if they do."""

    def answer_summary(self, response: Response) -> AnswerSummary:
        """Summarise an answer for the figures. The summary is stored with it, so it cannot use applied edits."""
        return AnswerSummary({})

    @abstractmethod
    def scales(self, answers: AnswerColumns) -> list[Scale]:
        """Return the answers as ratings, with one scale for each question that the kind asks. The main one is first."""

    def figures(self, answers: AnswerColumns) -> Figures:
        return self.breakdown(answers)

    @abstractmethod
    def breakdown(self, answers: AnswerColumns) -> Figures:
        """Compute the few figures that are shown for each value of a tag."""

    def listings(self, answers: AnswerColumns, protocol: Protocol) -> dict[str, Listing]:
        return {}
