"""The human baseline: people answer the question blind, as a model would."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from random import Random
from typing import Any

from annotation.domain.errors import Refusal
from annotation.domain.item import Aspect, Content, Turn
from annotation.domain.option_order import shuffled_ids
from annotation.domain.text import letter
from annotation.kinds.base import LISTEN, WAVEFORM, Figures, Kind, Response, Screen, Setting
from annotation.stats import choices

SHUFFLE = Setting("shuffle", "Option order", {"yes": "Shuffled for each answer", "no": "As in the benchmark"})

INSTRUCTIONS = """\
Listen to each clip, then choose the option that best answers the question.

- Use headphones, in a quiet place.
- Answer from what you hear. Do not look anything up or ask anyone.
- If you are unsure, give your best guess.
- If something is wrong with the question itself, flag it and say what.
"""


class Baseline(Kind):
    name = "baseline"
    title = "Human baseline"
    summary = "people answer blind, and an item is accepted when more than half choose its key."
    aspect = Aspect.QUESTION
    settings = (LISTEN, WAVEFORM, SHUFFLE)
    default_instructions = INSTRUCTIONS
    objections = {"other-option": "Most chose another option", "split": "No majority for the key"}

    def order_options(self, content: Content, settings: Mapping[str, str], random: Random) -> list[str]:
        if settings["shuffle"] == "no":
            return [option.id for option in content.options]
        return shuffled_ids(content.options, random)

    def screen(self, content: Content, order: Sequence[str]) -> Screen:
        return Screen(content.turns, [Turn(option.text, option.media) for option in map(content.option, order)])

    def read_answer(self, body: Mapping[str, Any], order: Sequence[str]) -> dict[str, Any]:
        choice = body.get("choice")
        if type(choice) is not int or not 0 <= choice < len(order):
            raise Refusal(f"'choice' must be a whole number from 0 to {len(order) - 1}.", field="choice")
        return {"choice": choice, "option": order[choice]}

    def recall(self, data: Mapping[str, Any]) -> dict[str, Any]:
        return {"choice": data["choice"]}

    def chosen_option(self, data: Mapping[str, Any]) -> str | None:
        return data.get("option")

    def can_accept(self, content: Content) -> bool:
        return content.key is not None

    def objection(self, responses: Sequence[Response]) -> str | None:
        wrong = [vote for poll in _polls(responses) for vote in poll.votes.values() if vote != poll.key]
        if 2 * len(wrong) < len(responses):
            return None
        return "other-option" if 2 * max(map(wrong.count, wrong)) > len(responses) else "split"

    def figures(self, responses: Sequence[Response]) -> Figures:
        polls = _polls(responses)
        raters = choices.by_rater(polls)
        constant = choices.best_constant_position(polls)
        return Figures(
            agreement=choices.agreement_of(polls),
            accuracy=choices.accuracy(polls),
            people={
                person: dict(zip(("accuracy", "agreement"), raters[person], strict=True))
                for person in {response.person for response in responses}
            },
            extras={
                "accuracy_across_people": choices.accuracy_of_people_in_general(polls),
                "majority_accuracy": choices.majority_accuracy(polls),
                "chance": choices.chance_level(polls),
                "best_constant": constant and {"letter": letter(constant[0]), "accuracy": constant[1]},
            },
        )

    def breakdown(self, responses: Sequence[Response]) -> Figures:
        polls = _polls(responses)
        extras = {"chance": choices.chance_level(polls)}
        return Figures(choices.agreement_of(polls), choices.accuracy(polls), extras=extras)


def _polls(responses: Sequence[Response]) -> list[choices.Poll]:
    """Votes are mapped back from the order shown, and scored against the key of the time."""
    alike: dict[tuple[int, str], list[Response]] = defaultdict(list)
    for response in responses:
        alike[response.unit, response.question_hash].append(response)
    polls = []
    for first, *others in alike.values():
        content = first.content
        votes: dict[Hashable, str] = {r.person: r.content.option(r.data["option"]).meaning for r in (first, *others)}
        key = content.key_option.meaning if content.key_option else None
        polls.append(choices.Poll(first.unit, first.group, [option.meaning for option in content.options], key, votes))
    return polls


KIND = Baseline()
