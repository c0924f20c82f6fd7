"""Confusion matrices: how often each two labels are given to the same thing."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from annotation.domain.text import letter
from annotation.stats.arrays import Floats, Ints, Mask, sums
from annotation.stats.ballots import Ballots

MAX_CLASSES = 12
_RANGES = 6


@dataclass(frozen=True, eq=False)
class Classes:
    """The labels, gathered into few enough classes for a matrix."""

    titles: list[str]
    of_label: Ints

    @classmethod
    def of(cls, ballots: Ballots) -> Self:
        totals, width = ballots.tally.totals, ballots.tally.width
        titles = [ballots.scale.categories.get(label, label) for label in ballots.labels]
        titles = titles or [f"Option {letter(position)}" for position in range(width)]
        if width <= MAX_CLASSES:
            return cls(titles, np.arange(width))
        if not ballots.is_ordered:
            kept = np.sort(np.argsort(-totals, kind="stable")[: MAX_CLASSES - 1])
            of_label = np.full(width, len(kept))
            of_label[kept] = np.arange(len(kept))
            return cls([*(titles[label] for label in kept), "Any other"], of_label)
        below = (np.cumsum(totals) - totals) / max(totals.sum(), 1)
        _, starts, of_label = np.unique((below * _RANGES).astype(int), return_index=True, return_inverse=True)
        ends = [*(starts[1:] - 1), width - 1]
        spans = [titles[a] if a == b else f"{titles[a]} to {titles[b]}" for a, b in zip(starts, ends, strict=True)]
        return cls(spans, of_label)


@dataclass(frozen=True, eq=False)
class Confusion:
    ballots: Ballots
    classes: Classes

    @cached_property
    def _counts(self) -> Floats:
        tally, size = self.ballots.tally, len(self.classes.titles)
        cells = tally.item * size + self.classes.of_label[tally.label]
        return sums(cells, tally.count, tally.items * size).reshape(tally.items, size)

    def pairs(self) -> list[list[int | None]]:
        """Count the pairs of answers in each two classes. A pair has no order, so below the diagonal is None."""
        both = self._counts.T @ self._counts
        np.fill_diagonal(both, (both.diagonal() - self._counts.sum(axis=0)) / 2)
        return [[None] * n + row[n:] for n, row in enumerate(both.astype(np.int64).tolist())]

    def things_in(self, row: int, column: int) -> Mask:
        found: Mask = self._counts[:, row] * (self._counts[:, column] - (row == column)) > 0
        return found

    def classes_by(self, rater: int) -> Ints:
        """Return the class that a rater gave to each thing, or -1 where they gave no vote."""
        given, theirs = np.full(self.ballots.tally.items, -1), self.ballots.rater == rater
        given[self.ballots.thing[theirs]] = self.classes.of_label[self.ballots.label[theirs]]
        return given

    def between(self, one: int, other: int) -> Ints:
        """Count the things that two raters both rated, with one's classes as rows and the other's as columns."""
        rows, columns, size = self.classes_by(one), self.classes_by(other), len(self.classes.titles)
        both = (rows >= 0) & (columns >= 0)
        return np.bincount(rows[both] * size + columns[both], minlength=size**2).reshape(size, size)
