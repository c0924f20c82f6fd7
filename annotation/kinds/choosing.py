"""What the kinds in which people choose an option share."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, cast

from annotation.domain.errors import Refusal
from annotation.domain.item import Content
from annotation.domain.text import letter
from annotation.kinds.base import Response
from annotation.kinds.gists import Gist
from annotation.stats.choices import Poll
from annotation.stats.ratings import Rated, Scale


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
    """By option id, its position in the benchmark's order. Identical options have that of the first of them."""
    meanings = [option.meaning for option in content.options]
    return {option.id: meanings.index(option.meaning) for option in content.options}


def choice_gist(response: Response, **more: Any) -> Gist:
    """Labels and places on screen are -1 for "none of these", and where there is no key."""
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
    return Gist(facts | more, "\0".join(sorted({option.meaning for option in offered})), _meaning_chosen(response))


def polls_of(responses: Sequence[Response]) -> list[Poll]:
    """One poll for each wording, with the key that its first answer met. Votes are mapped back from the order shown."""
    alike: dict[tuple[int, str], list[Response]] = defaultdict(list)
    for response in responses:
        alike[response.unit, response.wording].append(response)
    return [_poll(same) for same in alike.values()]


def choice_scale(responses: Sequence[Response], title: str) -> Scale:
    """Categories are shared only where every item offers the same options."""
    polls = polls_of(responses)
    rated = [Rated(cast(int, poll.item), poll.votes, list(dict.fromkeys(poll.labels))) for poll in polls]
    if len({tuple(poll.categories) for poll in polls}) != 1:
        return Scale("choice", title, rated)
    titles = {option.meaning: option.text for option in responses[0].content.options}
    categories = {label: titles[label] or letter(n) for n, label in enumerate(rated[0].options)}
    return Scale("choice", title, rated, categories=categories)


def scored(responses: Sequence[Response]) -> list[Poll]:
    """One poll for each answer, so that each is scored against the key of its own time."""
    return [_poll([response]) for response in responses]


def _poll(responses: Sequence[Response]) -> Poll:
    first, key = responses[0], responses[0].content.key_option
    votes: dict[Hashable, str] = {response.person: _meaning_chosen(response) for response in responses}
    labels = [option.meaning for option in first.content.options if option.id in first.order]
    return Poll(first.unit, first.group, labels, key.meaning if key else None, votes)


def _meaning_chosen(response: Response) -> str:
    """No option means NUL, so that stands for "none of these"."""
    chosen = response.data["option"]
    return "\0" if chosen is None else response.content.option(chosen).meaning
