"""Agreement on one question, by language, tag and time, and the things behind each figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from annotation.domain.errors import NotFound
from annotation.domain.languages import language_name
from annotation.models import Unit
from annotation.models.outcomes import page_about
from annotation.services.db.columns import Coded
from annotation.services.items.browsing import require_tag
from annotation.services.reporting.study_ratings import StudyRatings
from annotation.stats import kappas
from annotation.stats.agreement import lead_measure
from annotation.stats.arrays import Ints, Mask, coded
from annotation.stats.ballots import Ballots
from annotation.stats.confusion import Classes, Confusion
from annotation.stats.estimate import Estimate
from annotation.stats.peers import Peers

# The length of the start of a timestamp that names a period, and the most such periods that are worth showing.
_MOST_PERIODS = {15: 12, 13: 12, 10: 31, 7: 36, 4: 10_000}
_DAY = 10
_ENDINGS = {15: "0", 13: ":00"}


@dataclass(frozen=True)
class AgreementGroup:
    value: str | None
    """The language, tag value or period. None for the things that lack a tag."""
    title: str
    items: int
    lead: Estimate
    observed: Estimate


def by_language(ratings: StudyRatings, ballots: Ballots) -> list[AgreementGroup]:
    return _parts(ballots, ratings.languages_of(ballots.units), language_name)


def by_tag(ratings: StudyRatings, ballots: Ballots, tag: str) -> list[AgreementGroup]:
    require_tag(ratings.study.benchmark, tag)
    return _parts(ballots, ratings.tags_of(ballots.units, tag), str)


def by_time(ratings: StudyRatings, ballots: Ballots) -> list[AgreementGroup]:
    """Break agreement down by period. An item belongs to that of its last answer, so its answers stay together."""
    moments, moment = ratings.finishes_of(ballots.units)
    counts = {length: len({each[:length] for each in moments}) for length in _MOST_PERIODS}
    finest = next(length for length, most in _MOST_PERIODS.items() if counts[length] <= most)
    length = min(each for each in counts if counts[each] == counts[finest] and each >= min(finest, _DAY))
    periods, period = coded(each[:length] for each in moments)
    return _parts(ballots, Coded(periods, period[moment]), lambda value: value + _ENDINGS.get(length, ""))


def _parts(ballots: Ballots, by_thing: Coded, title_of: Callable[[str], str]) -> list[AgreementGroup]:
    measure, parts = lead_measure(ballots), []
    for value, cells in Coded(by_thing.values, by_thing.codes[ballots.tally.item]).rows().items():
        tally, title = ballots.tally.of_cells(cells), title_of(value) if value else "(none)"
        parts.append(AgreementGroup(value, title, tally.items, measure(tally), kappas.observed(tally)))
    return parts


@dataclass(frozen=True)
class ThingFilter:
    people: Sequence[int] = ()
    """One person, or a pair whose votes alone are compared."""
    cell: tuple[int, int] | None = None
    language: str = ""
    period: str = ""
    tag: str = ""
    value: str | None = None
    is_split: bool = False


@dataclass(frozen=True)
class ThingRow:
    unit: Unit
    about: str
    link: str
    disagreement: float | None
    """How much the votes on it disagree. None with a single vote."""
    votes: Sequence[tuple[str, Sequence[str]]]
    """Each answer given with who gave it, commonest first."""


@dataclass(frozen=True)
class Ranking:
    """The rated things, most disputed first."""

    ratings: StudyRatings
    ballots: Ballots
    order: Ints
    pair: Sequence[int] = ()
    """The two people whose votes alone are shown, if any."""

    def __len__(self) -> int:
        return len(self.order)

    def __getitem__(self, part: slice) -> list[ThingRow]:
        chosen, disagreement = self.order[part].tolist(), self.ratings.peers_on(self.ballots).disagreement
        units = Unit.objects.select_related("item__revision").in_bulk(self.ballots.units[chosen].tolist())
        sources, rows = self.ratings.sources(self.ballots.units[chosen]), []
        for number in chosen:
            thing = self.ballots.rated(number)
            voters: dict[str, list[str]] = {}
            for person in self.pair or thing.votes:
                title = sources.vote_title(self.ballots.scale, thing, person)
                voters.setdefault(title, []).append(self.ratings.people[person].name)
            votes = sorted(voters.items(), key=lambda vote: (-len(vote[1]), vote[0]))
            share = float(disagreement[number]) if self.ballots.tally.paired[number] else None
            unit = units[thing.unit]
            link = page_about(unit.item_id, unit.facet_in(self.ratings.study))
            rows.append(ThingRow(unit, thing.about, link, share, votes))
        return rows


def rater_number(ballots: Ballots, person: int) -> int:
    if person not in ballots.raters:
        raise NotFound("That person has no counted answer to this question.")
    return ballots.raters.index(person)


def ranking(ratings: StudyRatings, ballots: Ballots, wanted: ThingFilter) -> Ranking:
    raters, classes = [rater_number(ballots, person) for person in wanted.people], Classes.of(ballots)
    if len(raters) == 2:
        ballots = ballots.only(Peers(ballots).votes_shared(*raters))
    peers, kept = ratings.peers_on(ballots), _in_part(ratings, ballots, wanted)
    score = peers.disagreement
    if len(raters) == 1:
        theirs = ballots.rater == raters[0]
        score = np.full(len(kept), -1.0)
        score[ballots.thing[theirs]] = ((peers.others > 0) * (1 - peers.closeness))[theirs]
        kept &= score >= 0
    if wanted.is_split:
        kept &= peers.disagreement > 0
    if wanted.cell:
        if not all(0 <= side < len(classes.titles) for side in wanted.cell):
            raise NotFound("The matrix has no such cell.")
        confusion, (row, column) = Confusion(ballots, classes), wanted.cell
        if len(raters) == 2:
            kept &= (confusion.classes_by(raters[0]) == row) & (confusion.classes_by(raters[1]) == column)
        else:
            kept &= confusion.things_in(row, column)
    order = np.lexsort((ballots.units, -ballots.tally.ratings, -score))
    return Ranking(ratings, ballots, order[kept[order]], wanted.people if len(raters) == 2 else ())


def _in_part(ratings: StudyRatings, ballots: Ballots, wanted: ThingFilter) -> Mask:
    units, kept = ballots.units, np.ones(len(ballots.units), dtype=bool)
    if wanted.language:
        kept &= ratings.languages_of(units).having(lambda language: language == wanted.language)
    if wanted.period:
        kept &= ratings.finishes_of(units).having(lambda moment: moment.startswith(wanted.period))
    if wanted.tag:
        require_tag(ratings.study.benchmark, wanted.tag)
        kept &= ratings.tags_of(units, wanted.tag).having(lambda value: value == wanted.value)
    return kept
