"""Where the disagreement is: with which raters, between which pairs, on which things."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from annotation.stats.agreement import lead_measure
from annotation.stats.arrays import Floats, Ints, Mask, indices_by, sums
from annotation.stats.ballots import Ballots
from annotation.stats.estimate import Estimate
from annotation.stats.proportions import mean_share, share_of_trials

_VOTES_AT_ONCE = 2**17
ALONE = Estimate.undefined("Nobody else has answered the same items.")


@dataclass(frozen=True, eq=False)
class Pairs:
    """Every ordered pair of raters who share a thing."""

    first: Ints
    second: Ints
    shared: Floats
    total: Floats
    """The sum of their closeness over those things."""

    def surest_disagreement_first(self) -> Ints:
        """Return each pair's index once, least agreement first. All get two extra matches, so one item cannot lead."""
        once = np.flatnonzero(self.first < self.second)
        return once[np.argsort(((self.total + 2) / (self.shared + 2))[once], kind="stable")]


@dataclass(frozen=True, eq=False)
class Peers:
    ballots: Ballots

    @cached_property
    def others(self) -> Floats:
        """For each vote, the number of other votes on its thing."""
        return self.ballots.tally.ratings[self.ballots.thing] - 1

    @cached_property
    def closeness(self) -> Floats:
        """For each vote, its mean closeness to the other votes on its thing, or 0 if there are none."""
        tally, (a, b) = self.ballots.tally, self.ballots.tally.cell_pairs
        by_cell = sums(a, tally.count[b] * self.ballots.closeness(tally.label[a], tally.label[b]))
        mean: Floats = (by_cell[self.ballots.cell] - 1) / np.maximum(self.others, 1)
        return mean.clip(0, 1)

    @cached_property
    def disagreement(self) -> Floats:
        """For each thing, 1 less the mean closeness of its pairs of votes. 0 where it has one vote."""
        tally = self.ballots.tally
        return np.round(tally.paired * (1 - tally.agreement(self.ballots.closeness)), 12)

    @cached_property
    def votes_by_rater(self) -> list[Ints]:
        return indices_by(self.ballots.rater, len(self.ballots.raters))

    def with_the_others(self, rater: int) -> Estimate:
        votes = self.votes_by_rater[rater]
        votes = votes[self.others[votes] > 0]
        units = self.ballots.units[self.ballots.thing[votes]]
        return mean_share(self.closeness[votes], len(votes), units) if len(votes) else ALONE

    def without(self, rater: int) -> Estimate:
        """Compute the headline coefficient again without one rater's votes."""
        tally, theirs = self.ballots.tally, self.ballots.cell[self.votes_by_rater[rater]]
        rest = tally.recounted(tally.count - sums(theirs, size=len(tally.count)))
        return (
            lead_measure(self.ballots)(rest)
            if rest.n
            else Estimate.undefined("Without this person, no item has two answers.")
        )

    @cached_property
    def pairs(self) -> Pairs:
        from scipy.sparse import csr_array

        ballots, tally, (a, b) = self.ballots, self.ballots.tally, self.ballots.tally.cell_pairs
        if not tally.items:
            return Pairs(ballots.rater, ballots.rater, np.zeros(0), np.zeros(0))
        raters, cells = len(ballots.raters), len(tally.count)
        # One product gives both sums: the things shared as its real part, and their closeness as the imaginary.
        kernel = csr_array((1 + 1j * ballots.closeness(tally.label[a], tally.label[b]), (a, b)))
        # Some whole things at a time, since the first product has several entries for each vote.
        starts = np.searchsorted(ballots.thing, ballots.thing[_VOTES_AT_ONCE::_VOTES_AT_ONCE])
        both: Any = csr_array((raters, raters), dtype=complex)
        for rater, cell in zip(np.split(ballots.rater, starts), np.split(ballots.cell, starts), strict=True):
            chose: Any = csr_array((np.ones(len(rater), complex), (rater, cell)), (raters, cells))
            both += chose @ kernel @ chose.T
        both = both.sorted_indices().tocoo()
        apart = both.row != both.col
        first, second = both.row[apart].astype(np.int64), both.col[apart].astype(np.int64)
        return Pairs(first, second, both.data.real[apart], both.data.imag[apart])

    def of_pair(self, pair: int) -> Estimate:
        """Return the mean closeness of one of `pairs`, with the interval that observed agreement would have."""
        ballots, pairs = self.ballots, self.pairs
        if self._are_plain_trials:
            # A crowd has too many pairs to look up the votes of each.
            return share_of_trials(round(pairs.total[pair]), round(pairs.shared[pair]))
        one, other = self.votes_by_rater[pairs.first[pair]], self.votes_by_rater[pairs.second[pair]]
        things, ones, others = np.intersect1d(ballots.thing[one], ballots.thing[other], True, return_indices=True)
        closeness = ballots.closeness(ballots.label[one[ones]], ballots.label[other[others]])
        return mean_share(closeness, len(things), ballots.tally.cluster[things])

    @cached_property
    def _are_plain_trials(self) -> bool:
        cluster = self.ballots.tally.cluster
        return not self.ballots.is_ordered and len(np.unique(cluster)) == len(cluster)

    def votes_shared(self, one: int, other: int) -> Mask:
        """Return a mask of two raters' votes on the things that both rated."""
        theirs = np.isin(self.ballots.rater, [one, other])
        shared: Mask = theirs & (sums(self.ballots.thing, theirs)[self.ballots.thing] == 2)
        return shared
