"""Items whose key people and models would not choose. The list orders a queue, and never changes a key."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotation.domain.errors import Refusal
from annotation.domain.item import Content
from annotation.domain.progress import Progress, no_progress
from annotation.domain.text import MAX_NAME_LENGTH, letter
from annotation.kinds.item_review import ItemReview
from annotation.models import Benchmark, Item, Role, Study
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.columns import among
from annotation.services.items.selecting import by_ids
from annotation.services.runs.blind_votes import NONE_OF_THESE, BlindVotes, blind_votes_in
from annotation.services.runs.entrants import contents_of
from annotation.services.studies.planning import studies
from annotation.services.studies.selection import StudyScope
from annotation.stats.arrays import indices_by, renumbered
from annotation.stats.margins import margin, margins

USUAL_TOP = 20


@dataclass(frozen=True)
class Side:
    """People's votes or models', by the option's position. Identical options count as the first of them."""

    votes: Counter[Hashable]
    key: int

    @property
    def total(self) -> int:
        return self.votes.total()

    @property
    def for_key(self) -> int:
        return self.votes[self.key]

    @property
    def margin(self) -> float | None:
        return margin(self.votes, self.key) if self.votes else None


@dataclass(frozen=True)
class Suspect:
    item: int
    id: str
    content: Content
    people: Side
    models: Side
    margin: float
    rival: int | None
    """The strongest other option, if any has a vote."""
    has_simulated: bool

    def named(self, position: int | None) -> str | None:
        if position is None or position == NONE_OF_THESE:
            return None if position is None else "None of these"
        return f"{letter(position)}. {self.content.options[position].text}".strip(". ")

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.people, self.models

    @property
    def key_name(self) -> str | None:
        return self.named(self.content.key_position)

    @property
    def rival_name(self) -> str | None:
        return self.named(self.rival)

    def to_json(self) -> dict[str, Any]:
        sides = {"people": self.people, "models": self.models}
        return {
            "id": self.id,
            "margin": self.margin,
            "key": self.key_name,
            "rival": self.rival_name,
            "simulated": self.has_simulated,
            **{
                name: {"margin": s.margin, "votes": s.total, "for_key": s.for_key, "for_rival": s.votes[self.rival]}
                for name, s in sides.items()
            },
        }


class Suspects:
    """Every item that has a key and a vote on its present wording, the likeliest wrong key first."""

    def __init__(self, votes: BlindVotes) -> None:
        self._votes = votes
        self._places, item = renumbered(votes.item)
        found = margins(item, votes.option, votes.option == votes.key)
        self._rows, self._order = indices_by(item, len(found)), np.argsort(-found, kind="stable")
        self.doubted: list[int] = votes.items[self._places[self._order[: (found > 0).sum()]]].tolist()
        """The ids of the items with more votes for another option than for the key."""

    def __len__(self) -> int:
        return len(self._order)

    def __iter__(self) -> Iterator[Suspect]:
        return (each for start in range(0, len(self), 500) for each in self[start : start + 500])

    def __getitem__(self, part: slice) -> list[Suspect]:
        places = self._places[self._order[part]]
        items, revisions = self._votes.items[places].tolist(), self._votes.revisions[places].tolist()
        names = dict(Item.objects.filter(pk__in=items).values_list("pk", "source_id"))
        contents = contents_of(set(revisions))
        return [
            self._suspect(number, item, names[item], contents[revision])
            for number, item, revision in zip(self._order[part].tolist(), items, revisions, strict=True)
        ]

    def _suspect(self, number: int, item: int, name: str, content: Content) -> Suspect:
        votes, rows = self._votes, self._rows[number]
        key, options, by_model = int(votes.key[rows[0]]), votes.option[rows], votes.is_by_model[rows]
        people, models = (Side(Counter(options[side].tolist()), key) for side in (~by_model, by_model))
        together = people.votes + models.votes
        rivals = [place for place in (*range(len(content.options)), NONE_OF_THESE) if place != key and together[place]]
        rival, has_simulated = max(rivals, key=together.__getitem__, default=None), bool(votes.is_simulated[rows].any())
        return Suspect(item, name, content, people, models, margin(together, key), rival, has_simulated)


def suspects_of(actor: Actor, benchmark: Benchmark) -> Suspects:
    require_role(actor, benchmark.pk, Role.ADJUDICATOR)
    return Suspects(blind_votes_in(benchmark))


def review_top(
    actor: Actor, benchmark: Benchmark, top: int, name: str = "", answers: int = 1, progress: Progress = no_progress
) -> Study:
    """Open an item review of the `top` first suspects, except any whose key has most votes or is tied."""
    require_role(actor, benchmark.pk, Role.OWNER)
    if not (doubted := suspects_of(actor, benchmark).doubted):
        raise Refusal("No item has more votes for another option than for its key, so there is nothing to review.")
    return review_of(actor, benchmark, doubted, top, "suspects", name, answers, progress)


def review_of(
    actor: Actor,
    benchmark: Benchmark,
    ranked: Sequence[int],
    top: int,
    topic: str,
    name: str,
    answers: int,
    progress: Progress,
) -> Study:
    """Open an item review of the `top` first of some items, given by their ids.

    If no name is given and a review of the same items is under way, return that one.
    """
    if top < 1:
        raise Refusal("Review at least one item.", field="top")
    scope = StudyScope(selection=by_ids(benchmark.items.filter(pk__in=among(ranked[:top]))))
    usual = f"{benchmark.name[: MAX_NAME_LENGTH - 15]}-{topic}"
    for study in () if name else benchmark.studies.filter(name__startswith=usual).exclude(state=Study.State.CLOSED):
        if study.selection == scope.selection:
            return study
    name = name or studies.free_name(usual)
    plan = studies.StudyPlan(name, ItemReview.name, answers, scope)
    return studies.create_study(actor, benchmark, plan, progress)
