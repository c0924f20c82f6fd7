"""The human baseline: people answer the question blind, as a model would."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from annotation.domain.item import Aspect, Content, Turn
from annotation.domain.option_order import Ties, shuffled_ids
from annotation.domain.text import gettext_noop, letter
from annotation.kinds import alterations
from annotation.kinds.alterations import remaining_options, survives, with_inputs
from annotation.kinds.answers import AnswerColumns, AnswerSummary, Facts, Response
from annotation.kinds.base import QUESTION_ALONE, Figures, Kind, Listing, Protocol, Screen, View
from annotation.kinds.choosing import (
    choice_scale,
    choice_summary,
    chose_key,
    is_the_key,
    labels_in,
    marks_of,
    meaning_chosen,
    polls_of,
    read_choice,
    rounds_in,
)
from annotation.kinds.known_answers import Known, KnownField, contains_a_phrase, phrases_field
from annotation.kinds.settings import DIRECTIONS, LISTEN, WAVEFORM, Setting
from annotation.kinds.typed_answers import (
    TypedMark,
    agreement_of,
    chance_of,
    choices_among,
    mark_scale,
    marked_on_present_items,
    once_marked,
    read_typed,
    typed_figures,
    typed_summary,
)
from annotation.stats import choices
from annotation.stats.arrays import renumbered
from annotation.stats.estimate import Estimate
from annotation.stats.ratings import Scale


def _order_facts(response: Response) -> list[str]:
    """Name what kept an answer's options from being shuffled freely, or say that a tied option was moved."""
    ties, stored, ids = response.ties, response.stored_facts, [option.id for option in response.content.options]
    if stored is None:
        is_unknown = ties.is_unknown_language and list(response.order) == ids
        return ["is_pinned"] * (not ties.is_free) + ["is_unknown_language"] * is_unknown
    # The options were ordered by the rules of that day, which may have found other ties than these.
    was_unshuffled = "is_unknown_language" in stored or ("is_pinned" in stored and len(response.order) < len(ids))
    if was_unshuffled or ties.is_free or ties.is_unknown_language:
        return [fact for fact in ("is_pinned", "is_unknown_language") if fact in stored]
    return ["is_pinned" if ties.allows(ids, response.order) else "is_displaced"]


def _nothing_to_shuffle(settings: Mapping[str, str], content: Content, ties: Ties) -> str:
    is_idle = settings["shuffle"] == "yes" and not ties.lets_any_move(len(content.options))
    return "no item has options that Earmark can move without risk to their meaning" if is_idle else ""


def _nothing_to_step_through(settings: Mapping[str, str], content: Content, ties: Ties) -> str:
    return "no item has more than one turn" if settings["turns"] != "together" and len(content.turns) < 2 else ""


def _nothing_to_withhold(settings: Mapping[str, str], content: Content, ties: Ties) -> str:
    withheld = {"audio": "an image", "images": "a clip", "none": "a clip or an image"}.get(settings["inputs"])
    is_idle = withheld and with_inputs(content, settings["inputs"]) == content
    return f"no item has {withheld} to withhold" if is_idle else ""


def _nothing_to_remove(settings: Mapping[str, str], content: Content, ties: Ties) -> str:
    count = settings["options"]
    return f"no item has more than {count} options" if count != "all" and len(content.options) <= int(count) else ""


SHUFFLE = Setting(
    "shuffle",
    "Option order",
    {"yes": "Shuffled for each answer", "no": "As in the benchmark"},
    "Shuffling keeps the position of an option from affecting the results.",
    why_idle=_nothing_to_shuffle,
    in_methods={"no": "Options were shown in the benchmark's order."},
)
TURNS = Setting(
    "turns",
    "Questions with several turns",
    {"together": "Show all turns at once", "stepwise": "One turn at a time", "forward": "One at a time, no going back"},
    "A turn is one part of a question, such as one message of a dialogue.",
    why_idle=_nothing_to_step_through,
)
INPUTS = Setting(
    "inputs",
    "Media that annotators get",
    alterations.INPUTS,
    "Leave out the audio or images to test whether the items need them. Such a study measures accuracy, "
    "but does not accept any item.",
    _nothing_to_withhold,
)
OPTIONS = Setting(
    "options",
    "Options shown",
    {"all": "All options", **{str(n): f"{n} options, including the key" for n in range(2, 10)}},
    "With fewer options, wrong ones are removed at random. Such a study measures accuracy, "
    "but does not accept any item.",
    _nothing_to_remove,
)

_ALL_TYPED = Estimate.undefined("Typed answers are no votes for an option.")

INSTRUCTIONS = gettext_noop("""\
Listen to each clip, then choose the option that best answers the question.

- If there are no options, type a short answer.
- Use headphones, in a quiet place.
- Answer from what you are given. Do not look anything up or ask anyone.
- If you are unsure, give your best guess.
- If something is wrong with the question itself, flag it and say what.
""")
INSTRUCTIONS_WITHOUT_AUDIO = gettext_noop("""\
Choose the option that best answers the question. This study plays no audio, even if the question mentions it.

- If there are no options, type a short answer.
- Answer from what you are given. Do not look anything up or ask anyone.
- If you are unsure, give your best guess.
- If something else is wrong with the question, flag it and say what.
""")


class Baseline(Kind):
    name = "baseline"
    title = gettext_noop("Human baseline")
    summary = (
        "Measures human accuracy. People answer without seeing the answer key. "
        "An item is accepted if more than half of the answers are right."
    )
    procedure = "Annotators chose one option, and saw neither the key nor each other's answers."
    acceptance_needs = "more than half of the answers to be the key"
    report_seconds_per_answer = 3e-6
    aspect = Aspect.QUESTION
    settings = (LISTEN, WAVEFORM, SHUFFLE, TURNS, INPUTS, OPTIONS, DIRECTIONS)
    default_instructions = INSTRUCTIONS
    objections = {
        "other-option": "Most chose another option",
        "split": "No majority for the key",
        "typed-wrong": "No majority of the typed answers is right",
    }
    is_blind = True
    right_answer = (
        "A chosen option is right if it is the key. "
        "A typed answer is right if it contains one of the phrases that you give as its known answer."
    )
    asks_translations = has_blind_choice = joins_leaderboard = True
    report_class = "annotation.services.reporting.typed_reports.TypedAnswersReport"

    def instructions_for(self, settings: Mapping[str, str]) -> str:
        return INSTRUCTIONS_WITHOUT_AUDIO if settings[INPUTS.name] in ("images", "none") else INSTRUCTIONS

    def variant(self, protocol: Protocol) -> str:
        inputs, options = protocol.settings["inputs"], protocol.settings["options"]
        # Another seed keeps other wrong options, so the one option that two such studies share may be the key.
        options += f", seed {protocol.seed}" * (options != "all" and protocol.seed != 1)
        return {("both", "all"): "", ("none", "all"): QUESTION_ALONE}.get((inputs, options), f"{inputs}, {options}")

    def depends_on_illustrations(self, protocol: Protocol) -> bool:
        return protocol.settings["inputs"] in alterations.WITH_IMAGES

    def suits(self, content: Content, ties: Ties, has_video: bool, protocol: Protocol) -> bool:
        return survives(content, ties, has_video, protocol.settings["inputs"], _option_count(protocol))

    def order_options(
        self, instance: str, content: Content, ties: Ties, protocol: Protocol, random: Random
    ) -> list[str]:
        ids = [option.id for option in remaining_options(instance, content, _option_count(protocol), protocol.seed)]
        # Ties name positions among all the options. An edit or a translation can add them after the study was made.
        is_misplaced = len(ids) < len(content.options) and not ties.is_free
        return ids if protocol.settings["shuffle"] == "no" or is_misplaced else shuffled_ids(ids, ties, random)

    def screen(self, view: View) -> Screen:
        settings = view.protocol.settings
        given = with_inputs(view.content, settings["inputs"])
        turns, options = given.turns, [Turn(option.text, option.media) for option in map(given.option, view.order)]
        typed = {"typed": True} if given.reference else None
        if settings["turns"] == "together":
            return Screen(turns, options, details=typed)
        first = view.step if settings["turns"] == "forward" else 0
        if view.step + 1 < len(turns):
            return Screen(turns, options, len(turns), slice(first, view.step + 1))
        return Screen(turns, options, len(turns), slice(first, None), details=typed)

    def read_answer(self, body: Mapping[str, Any], view: View) -> dict[str, Any]:
        return read_typed(body) if view.content.reference else read_choice(body, view.order)

    def recall(self, data: Mapping[str, Any]) -> dict[str, Any]:
        return {name: data[name] for name in ("choice", "text") if name in data}

    def can_accept(self, content: Content, protocol: Protocol) -> bool:
        return (content.key is not None or bool(content.reference)) and super().can_accept(content, protocol)

    def is_right(self, data: Mapping[str, Any], content: Content) -> bool | None:
        return chose_key(data, content)

    def known_fields(self, content: Content, protocol: Protocol) -> Sequence[KnownField]:
        return [phrases_field(content.reference)] if content.reference else []

    def matches_known(self, data: Mapping[str, Any], known: Known) -> bool:
        return contains_a_phrase(data["text"], known["contains"])

    def awaits_mark(self, response: Response) -> bool:
        return "text" in response.data and response.mark in (TypedMark.WAITING, TypedMark.DROPPED)

    def objection(self, responses: Sequence[Response]) -> str | None:
        if any("text" in response.data for response in responses):
            marks = [response.mark for response in responses if not self.awaits_mark(response)]
            return "typed-wrong" if marks and 2 * marks.count(TypedMark.RIGHT) <= len(marks) else None
        # Each wording has the key that its first answer met.
        keys = {response.wording: response.content.key_option for response in reversed(responses)}
        votes = ((meaning_chosen(response), keys[response.wording]) for response in responses)
        wrong = [vote for vote, key in votes if key is None or vote != key.meaning]
        if 2 * len(wrong) < len(responses):
            return None
        return "other-option" if 2 * max(map(wrong.count, wrong)) > len(responses) else "split"

    def answer_summary(self, response: Response) -> AnswerSummary:
        content = response.content
        # Each is left out where it is as usual.
        unusual: dict[str, Any] = {}
        if all(media.is_image for media in content.all_media()):
            unusual["is_silent"] = True
        if "text" in response.data:
            return typed_summary(response, **unusual)
        unusual |= dict.fromkeys(_order_facts(response), True)
        if response.opening:
            # Where that key was no option, or its option has gone, the answer is left unscored.
            unusual["opening_key"] = labels_in(content).get(response.opening.key, -1)
        return choice_summary(response, **unusual)

    def scales(self, answers: AnswerColumns) -> list[Scale]:
        chosen = choices_among(answers)
        scales = [choice_scale(chosen, "Chosen option")] if len(chosen) or not len(answers) else []
        return scales + ([mark_scale(answers)] if len(chosen) < len(answers) else [])

    def figures(self, answers: AnswerColumns) -> Figures:
        """Compute the figures of the items as they were first asked, so that mending an item cannot raise them."""
        first = answers.in_round(1)
        polls, marks = polls_of(choices_among(first)), marks_of(first)
        own = choices.accuracy_by_rater(marks if first is answers else marks_of(answers))
        accuracy, constant = once_marked(first, choices.accuracy(marks)), choices.best_constant_position(polls)
        changed = int(first.having(lambda facts: "opening_key" in facts).sum())
        return Figures(
            agreement=agreement_of(first, polls),
            accuracy=accuracy,
            people={
                person: {"accuracy": each if each.n else once_marked(answers, each)} for person, each in own.items()
            },
            extras={
                **marked_on_present_items(answers),
                **typed_figures(first),
                "answers_after_a_change": changed,
                "accuracy_by_opening_key": once_marked(first, choices.accuracy(marks_of(first, _opening_key)))
                if changed
                else accuracy,
                "accuracy_across_people": once_marked(first, choices.accuracy_of_people_in_general(marks)),
                "majority_accuracy": _ALL_TYPED
                if len(first) and not len(polls.item)
                else choices.majority_accuracy(polls),
                "chance": chance_of(first, polls),
                "best_constant": constant and {"letter": letter(constant[0]), "accuracy": constant[1]},
            },
            rounds=rounds_in(answers, self._scores),
        )

    def breakdown(self, answers: AnswerColumns) -> Figures:
        scores = self._scores(answers.in_round(1))
        extras = {**scores.extras, **(marked_on_present_items(answers) if answers.has_changed_items else {})}
        return replace(scores, extras=extras, rounds=rounds_in(answers, self._scores))

    def _scores(self, answers: AnswerColumns) -> Figures:
        polls, accuracy = polls_of(choices_among(answers)), once_marked(answers, choices.accuracy(marks_of(answers)))
        return Figures(agreement_of(answers, polls), accuracy, extras={"chance": chance_of(answers, polls)})

    def listings(self, answers: AnswerColumns, protocol: Protocol) -> dict[str, Listing]:
        is_deaf = (answers.heard == 0) | (protocol.settings["inputs"] in ("images", "none"))
        is_right = answers.having(lambda facts: is_the_key(facts) and "is_silent" not in facts)
        units, unit = renumbered(answers.unit[is_deaf & is_right])
        most = set(units[2 * np.bincount(unit) > protocol.answers].tolist())
        return {"answered-without-hearing": Listing("Answered right by most without hearing anything", most)}


def _opening_key(facts: Facts) -> int:
    return int(facts.get("opening_key", facts["key"]))


def _option_count(protocol: Protocol) -> int | None:
    return None if protocol.settings["options"] == "all" else int(protocol.settings["options"])


KIND = Baseline()
