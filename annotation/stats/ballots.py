"""A scale's votes as arrays."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite
from typing import Self

import numpy as np

from annotation.stats.arrays import Floats, Ints, Mask, coded, grouped, renumbered, sums
from annotation.stats.ratings import Level, Rated, Scale, Votes
from annotation.stats.tally import Tally


@dataclass(frozen=True, eq=False)
class Ballots:
    scale: Scale
    things: Ints
    """For each item of `tally`, its index among the scale's things. Things without a vote are left out."""
    units: Ints
    raters: Sequence[Hashable]
    labels: Sequence[str]
    """The labels that all things share. Empty if each has its own options: a label is then a position among those."""
    values: Floats
    """Each label's number, or its position."""
    tally: Tally
    cell: Ints
    """For each vote, its cell in `tally`."""
    rater: Ints

    @property
    def has_own_options(self) -> bool:
        return _may_have_own_options(self.scale) and not self.labels

    @property
    def is_ordered(self) -> bool:
        return self.scale.level is not Level.NOMINAL

    @cached_property
    def thing(self) -> Ints:
        return self.tally.item[self.cell]

    @cached_property
    def label(self) -> Ints:
        return self.tally.label[self.cell]

    def rated(self, thing: int) -> Rated:
        return self.scale.rated[int(self.things[thing])]

    @property
    def prevalences(self) -> list[tuple[str, float]]:
        """Each declared category's title, with its share of the votes."""
        shares = (self.tally.totals / max(len(self.rater), 1)).tolist()
        return [(self.scale.categories[label], share) for label, share in zip(self.labels, shares, strict=True)]

    def tally_of(self, votes: Mask) -> Tally:
        return self.tally.recounted(sums(self.cell[votes], size=len(self.tally.count)))

    def only(self, votes: Mask) -> Self:
        """Return these ballots with only the given votes. Raters and labels keep their numbers."""
        kept, cell, tally = renumbered(self.thing[votes])[0], renumbered(self.cell[votes])[1], self.tally_of(votes)
        things, units = self.things[kept], self.units[kept]
        return replace(self, things=things, units=units, tally=tally, cell=cell, rater=self.rater[votes])

    @cached_property
    def places(self) -> Floats:
        """Each label's place from 0 to 1. Free numbers go by rank, so that one outlier does not squeeze the rest."""
        places = self.values if self.scale.categories else np.cumsum(self.tally.totals) - self.tally.totals / 2
        return (places - places.min()) / (np.ptp(places) or 1) if len(places) else places

    def closeness(self, a: Ints, b: Ints) -> Floats:
        """Return how close labels are: 1 if equal, otherwise 0 or, on an ordered scale, 1 minus their distance."""
        close: Floats = 1 - np.abs(self.places[a] - self.places[b]) if self.is_ordered else (a == b).astype(float)
        return close


def ballots_of(scale: Scale) -> Ballots:
    raters: Sequence[Hashable]
    if isinstance(votes := scale.rated, Votes):
        first, rater = grouped(votes.rater)
        things, raters = np.arange(len(votes)), votes.rater[first].tolist()
    else:
        things = np.flatnonzero([bool(thing.votes) for thing in votes])
        votes, raters = _as_columns([thing for thing in votes if thing.votes], scale)
        rater = votes.rater
    if _may_have_own_options(scale) and votes.options.all():
        labels: list[str] = []
        options, label, values = votes.options, votes.label, np.arange(votes.options.max(initial=0), dtype=float)
    else:
        used, said = renumbered(votes.label)
        spellings = [votes.labels[number] for number in used]
        labels, values, numbers = _labels(scale, set(spellings))
        options, label = np.full(len(votes), len(labels)), np.array([numbers[s] for s in spellings], np.int64)[said]
    width = max(len(values), 1)
    cells, cell = renumbered(votes.thing * width + label)
    tally = Tally(
        cells // width, cells % width, sums(cell), len(values), renumbered(votes.unit)[1], options.astype(float)
    )
    return Ballots(scale, things, votes.unit, raters, labels, values, tally, cell, rater)


def _may_have_own_options(scale: Scale) -> bool:
    return not scale.categories and scale.level is Level.NOMINAL


def _as_columns(things: Sequence[Rated], scale: Scale) -> tuple[Votes, Sequence[Hashable]]:
    """Return the things' votes as columns, and the list of raters that the `rater` column indexes."""
    raters, rater = coded(name for thing in things for name in thing.votes)
    labels: list[str] = []
    if _may_have_own_options(scale) and all(thing.options for thing in things):
        label = np.array([thing.options.index(vote) for thing in things for vote in thing.votes.values()], np.int64)
    else:
        labels, label = coded(vote for thing in things for vote in thing.votes.values())
    facts = [(thing.unit, len(thing.options), len(thing.votes)) for thing in things]
    unit, options, sizes = np.array(facts, np.int64).reshape(-1, 3).T
    return Votes(unit, options, np.repeat(np.arange(len(things)), sizes), rater, label, labels), raters


def number_in(label: str) -> float | None:
    try:
        number = float(label)
    except ValueError:
        return None
    return number if isfinite(number) else None


def _labels(scale: Scale, used: set[str]) -> tuple[list[str], Floats, dict[str, int]]:
    """Return the labels in order, their values, and the position of each spelling."""
    if not scale.categories and scale.level is not Level.NOMINAL:
        positions = {number: n for n, number in enumerate(sorted({float(label) for label in used}))}
        spellings = {label: positions[float(label)] for label in used}
        return [f"{number:.15g}" for number in positions], np.array(list(positions), dtype=float), spellings
    labels = list(scale.categories) or sorted(used)
    if scale.level in (Level.INTERVAL, Level.RATIO):
        labels.sort(key=float)
    numbers = [number for number in map(number_in, labels) if number is not None]
    are_numbers = len(numbers) == len(labels) and numbers == sorted(set(numbers))
    values = np.array(numbers if are_numbers else range(len(labels)), dtype=float)
    return labels, values, {label: n for n, label in enumerate(labels)}
