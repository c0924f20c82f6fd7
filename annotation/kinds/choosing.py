"""Code shared by the kinds of study in which people choose an option."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import numpy as np

from annotation.domain.errors import Refusal
from annotation.domain.hashing import number_for
from annotation.domain.item import Content
from annotation.domain.text import letter
from annotation.kinds.answers import AnswerColumns, AnswerSummary, Facts, Response
from annotation.kinds.base import Figures, Round
from annotation.stats.agreement import Agreement, of_scale
from annotation.stats.arrays import SMALL, places_in
from annotation.stats.choices import Marks, Polls, accuracy
from annotation.stats.estimate import Estimate
from annotation.stats.ratings import Scale, Votes

_NONE_PRESENT = Estimate.undefined("No item that has a key was answered in its present form.")


def read_position(value: object, order: Sequence[str], name: str) -> int:
    if type(value) is not int or not 0 <= value < len(order):
        raise Refusal(f"{name!r} must be a whole number from 0 to {len(order) - 1}.", field=name)
    return value


def read_choice(body: Mapping[str, Any], order: Sequence[str]) -> dict[str, Any]:
    choice = read_position(body.get("choice"), order, "choice")
    return {"choice": choice, "option": order[choice]}


def chose_key(data: Mapping[str, Any], content: Content) -> bool | None:
    key = content.key_option
    if key is None or "option" not in data:
        return None
    return data["option"] is not None and content.option(data["option"]).meaning == key.meaning


def labels_in(content: Content) -> dict[str | None, int]:
    """Map each option's id to its position in the benchmark's order. Identical options share the first position."""
    meanings = [option.meaning for option in content.options]
    return {option.id: meanings.index(option.meaning) for option in content.options}


def choice_summary(response: Response, **more: Any) -> AnswerSummary:
    """Summarise a chosen option. Labels and screen positions are -1 for "none of these", and for a missing key."""
    content, order, chosen = response.content, response.order, response.data["option"]
    labels, offered = labels_in(content), [option for option in content.options if option.id in order]
    facts = {
        "option": chosen,
        "label": labels.get(chosen, -1),
        "key": labels.get(content.key, -1),
        "offered": [labels[option.id] for option in offered],
        "at": order.index(chosen) if chosen in order else -1,
        "key_at": order.index(content.key) if content.key in order else -1,
    }
    return AnswerSummary(
        facts | more, "\0".join(sorted({option.meaning for option in offered})), meaning_chosen(response)
    )


def is_the_key(facts: Facts) -> bool:
    return bool(0 <= facts["key"] == facts["label"])


def polls_of(answers: AnswerColumns) -> Polls:
    offers, offer = answers.coded(lambda facts: tuple(facts["offered"]))
    label, key = answers.numbers(itemgetter("label")), answers.numbers(itemgetter("key"))
    return Polls(answers.unit, answers.wording, answers.group, label, key, offer, offers)


def marks_of(answers: AnswerColumns, key_of: Callable[[Facts], int] = itemgetter("key")) -> Marks:
    has_key = answers.having(lambda facts: key_of(facts) >= 0)
    is_right = answers.having(lambda facts: 0 <= key_of(facts) == facts["label"])
    return Marks(answers.subject, answers.group, answers.person, has_key, is_right)


def on_present_items(answers: AnswerColumns) -> dict[str, Estimate]:
    """Return the accuracy of the answers to the items as they are worded at present, by their present keys."""
    marks = marks_of(answers)
    if answers.has_changed_items:
        is_right = answers.numbers(itemgetter("label"), SMALL) == answers.present_key
        marks = marks._replace(has_key=answers.present_key >= 0, is_right=is_right)
    is_void = answers.has_changed_items and not marks.has_key.any()
    return {"accuracy_on_present_items": _NONE_PRESENT if is_void else accuracy(marks)}


def rounds_in(answers: AnswerColumns, figures_of: Callable[[AnswerColumns], Figures]) -> list[Round]:
    """Return each round's figures apart, or nothing if no item was asked again."""
    parts = {number: answers.in_round(number) for number in answers.later_rounds}
    parts = {1: answers.in_round(1), **parts} if parts else {}
    return [Round(number, False, f"Round {number}", len(part), figures_of(part)) for number, part in parts.items()]


def choice_scale(answers: AnswerColumns, title: str) -> Scale:
    """Return the chosen options as a scale. It has shared categories only if every item offers the same options."""
    polls = polls_of(answers)
    if not _share_options(answers, polls):
        return Scale("choice", title, _votes(answers, polls))
    [first] = answers.load(answers.answer[:1].tolist())
    options = first.content.options
    titles = {option.meaning: option.text for option in options}
    meanings = list(dict.fromkeys(option.meaning for option in options if option.id in first.order))
    votes = _votes(answers, polls, {number_for(meaning): meaning for meaning in meanings})
    return Scale("choice", title, votes, categories={m: titles[m] or letter(n) for n, m in enumerate(meanings)})


def choice_agreement(answers: AnswerColumns, polls: Polls) -> Agreement:
    """Compute the agreement on `choice_scale` without loading any item's text."""
    if not _share_options(answers, polls):
        return of_scale(Scale("choice", "", _votes(answers, polls)))
    names = [str(number) for number in range(polls.options[0])]
    chosen = np.unique(answers.choice[polls.places() >= 0]).tolist()
    votes = _votes(answers, polls, dict(zip(chosen, names, strict=False)))
    return of_scale(Scale("choice", "", votes, categories=dict(zip(names, names, strict=True))))


def _share_options(answers: AnswerColumns, polls: Polls) -> bool:
    return bool(len(answers) and (answers.offer[polls.first] == answers.offer[0]).all())


def _votes(answers: AnswerColumns, polls: Polls, shared: Mapping[int, str] | None = None) -> Votes:
    """Return the choices as votes, except those for an option that the poll's first vote was not offered.

    `shared` maps the hash of each shared category to its name.
    """
    places = polls.places()
    kept = places >= 0
    poll, label = polls.poll[kept], places[kept]
    if shared:
        label = places_in(np.array(list(shared)), answers.choice[kept])
    labels = list(shared.values()) if shared else ()
    return Votes.of(poll, answers.unit[kept], answers.person[kept], label, labels, polls.options[poll])


def meaning_chosen(response: Response) -> str:
    """Return the chosen option's meaning. "None of these" is the NUL character, which is no option's meaning."""
    chosen = response.data["option"]
    return "\0" if chosen is None else response.content.option(chosen).meaning
