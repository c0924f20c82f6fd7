"""A study's counted answers as ratings, with what they can be broken down by."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

import numpy as np
from django.db.models import Count, Sum

from annotation.domain.errors import NotFound
from annotation.domain.item import Option
from annotation.domain.text import letter
from annotation.kinds.answers import AnswerColumns, Response
from annotation.kinds.choosing import is_the_key, meaning_chosen
from annotation.models import Answer, Person, Role, Seat, Study, Tag
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.columns import Coded, among, columns_of
from annotation.services.items.tag_pairs import one_of_each_pair
from annotation.services.reporting.settled_reads import read_settled
from annotation.services.studies.seats.counting import Units, counted_in
from annotation.services.studies.seats.responses import responses_with
from annotation.stats.arrays import SMALL, Ints, places_in, renumbered
from annotation.stats.ballots import Ballots, ballots_of
from annotation.stats.conduct import Efforts, Flag, flags_of
from annotation.stats.peers import Peers
from annotation.stats.ratings import Rated, Scale

_MICROSECONDS_IN_A_MINUTE = 60_000_000


class Sources:
    """The whole answers behind some rated things, for showing each vote in words."""

    def __init__(self, responses: Mapping[int, Response]) -> None:
        """Index the responses, which must be by answer id in rising order."""
        self.responses = responses
        self._by_unit: dict[int, dict[Hashable, int]] = defaultdict(dict)
        self._first: dict[tuple[int, str, Hashable], int] = {}
        for answer, response in responses.items():
            self._by_unit[response.unit][response.person] = answer
            self._first.setdefault((response.item, response.language, response.person), answer)

    def answer_behind(self, thing: Rated, person: Hashable) -> int:
        """Return the id of the answer behind a person's vote on a thing."""
        # A thing that stood in several rounds is filed under the first, where this person may have had no seat.
        own = self._by_unit[thing.unit]
        if person in own:
            return own[person]
        first = self.responses[next(iter(own.values()))]
        return self._first[first.item, first.language, person]

    def option_chosen(self, thing: Rated, person: Hashable) -> tuple[str, Option] | None:
        """Return a person's chosen option and its letter in the benchmark's order. None if the vote is no option."""
        if not thing.options:
            return None
        response = self.responses[self.answer_behind(thing, person)]
        # An answer that matches several images has no one chosen option, and its votes are meanings.
        meaning = meaning_chosen(response) if "option" in response.data else thing.votes[person]
        return next(((letter(n), o) for n, o in enumerate(response.content.options) if o.meaning == meaning), None)

    def vote_title(self, scale: Scale, thing: Rated, person: Hashable) -> str:
        if chosen := self.option_chosen(thing, person):
            return f"{chosen[0]}. {chosen[1].text}".strip()
        return scale.categories.get(thing.votes[person], thing.votes[person])


@dataclass(frozen=True, eq=False)
class StudyRatings:
    study: Study
    answers: AnswerColumns
    units: Units

    @cached_property
    def scales(self) -> list[Scale]:
        """The questions that people answered. Items that were asked again have their own, so each counts once."""
        kind, answers, noun = self.study.kind, self.answers, self.study.unit_noun
        later = answers.later_rounds if kind.asks_the_question else []
        scales = kind.scales(answers.in_round(1) if later else answers) + [
            replace(scale, name=f"{scale.name}-round-{number}", title=f"{scale.title} in round {number}")
            for number in later
            for scale in kind.scales(answers.in_round(number))
        ]
        return [replace(scale, noun=noun) if scale.noun == "item" else scale for scale in scales]

    @cached_property
    def main(self) -> Ballots:
        return ballots_of(self.scales[0])

    def ballots(self, name: str = "") -> Ballots:
        if name in ("", self.scales[0].name):
            return self.main
        for scale in self.scales:
            if scale.name == name:
                return ballots_of(scale)
        raise NotFound(f"This study has no question {name!r}. It has: {', '.join(s.name for s in self.scales)}.")

    @cached_property
    def peers(self) -> Peers:
        """How people compare with each other on the main question."""
        return Peers(self.main)

    def peers_on(self, ballots: Ballots) -> Peers:
        return self.peers if ballots is self.main else Peers(ballots)

    @cached_property
    def people(self) -> dict[Hashable, Person]:
        return {person.pk: person for person in Person.objects.filter(enrolments__study=self.study)}

    @cached_property
    def excluded(self) -> int:
        return self.study.enrolments.exclude(excluded_at=None).count()

    @cached_property
    def simulated_answers(self) -> int:
        simulated = [person.pk for person in self.people.values() if person.is_simulated]
        return int(np.isin(self.answers.person, simulated).sum())

    @cached_property
    def efforts(self) -> Efforts:
        answers = self.answers
        return Efforts(
            answers.person,
            answers.unit,
            answers.seconds,
            position=answers.numbers(lambda facts: facts.get("at", -1), SMALL),
            options=answers.numbers(lambda facts: len(facts.get("offered", ())), SMALL),
            key_position=answers.numbers(lambda facts: facts.get("key_at", -1), SMALL),
            is_right=answers.having(lambda facts: "key" in facts and is_the_key(facts)),
        )

    @cached_property
    def flags(self) -> dict[Hashable, list[Flag]]:
        return flags_of(self.efforts, self.peers)

    @cached_property
    def languages(self) -> list[str]:
        return sorted(self.study.units.values_list("language", flat=True).distinct())

    def languages_of(self, units: Ints) -> Coded:
        return Coded(self.units.language.values, self.units.language.codes[self.units.places(units)])

    def finishes_of(self, units: Ints) -> Coded:
        """Return when each unit's last answer came, to the minute, in UTC and ISO form."""
        answered, minutes = self._finishes
        return Coded(minutes.values, minutes.codes[places_in(answered, units)])

    def tags_of(self, units: Ints, tag: str) -> Coded:
        """Return each unit's value of a tag, which is None where its item lacks the tag."""
        values = dict(one_of_each_pair(self.study.benchmark_id).filter(name=tag).values_list("pair", "value"))
        tags = Tag.objects.filter(benchmark=self.study.benchmark_id, pair__in=among(values))
        tagged, pairs = columns_of(tags, ("item", int), ("pair", int))
        items, item = renumbered(np.concatenate([tagged, self.units.item[self.units.places(units)]]))
        codes = np.full(len(items), len(values))
        codes[item[: len(tagged)]] = places_in(np.fromiter(values, np.int64), pairs)
        return Coded([*values.values(), None], codes[item[len(tagged) :]])

    def tag_values(self, tag: str) -> Mapping[int, str]:
        """Return a tag's value for each unit that has it, by unit id."""
        tags = Tag.objects.filter(name=tag, item__benchmark=self.study.benchmark_id)
        by_item = dict(tags.values_list("item", "value"))
        pairs = zip(self.units.id.tolist(), self.units.item.tolist(), strict=True)
        return {unit: by_item[item] for unit, item in pairs if item in by_item}

    def sources(self, units: Ints) -> Sources:
        """Load the whole answers about these units' items, from every round."""
        items = self.units.item[self.units.places(units)]
        return Sources(responses_with(self.answers.answer[np.isin(self._items, items)].tolist()))

    @cached_property
    def _items(self) -> Ints:
        return self.units.item[self.units.places(self.answers.unit)]

    @cached_property
    def _finishes(self) -> tuple[Ints, Coded]:
        answered, unit = renumbered(self.answers.unit)
        last = np.zeros(len(answered), np.int64)
        np.maximum.at(last, unit, self.answers.answer)
        latest = Answer.objects.filter(pk__in=among(np.sort(last).tolist()))
        ids, times = columns_of(latest, ("pk", int), ("created_at", datetime))
        minutes, minute = renumbered(times // _MICROSECONDS_IN_A_MINUTE)
        names = [name.replace("T", " ") for name in np.datetime_as_string(minutes.astype("datetime64[m]")).tolist()]
        return answered, Coded(names, minute[places_in(ids, last)])


def ratings_of(actor: Actor, study: Study) -> StudyRatings:
    require_role(actor, study.benchmark_id, Role.ADJUDICATOR)
    return StudyRatings(study, *read_settled(study.benchmark, lambda: counted_in(study)))


def stamp_of(study: Study) -> str:
    """Return a text that changes whenever an answer comes to count, is revised or stops counting."""
    seats = study.seats.filter(state=Seat.State.ANSWERED)
    return "{answers}-{ids}".format(**seats.aggregate(answers=Count("answer"), ids=Sum("answer", default=0)))


def stamp_on(answers: AnswerColumns) -> str:
    """Return the stamp that the study had when these answers were read."""
    return f"{len(answers)}-{answers.answer.sum()}"
