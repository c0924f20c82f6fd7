"""Each item's counts per label, kept sparse because a scale of numbers has about as many labels as ratings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Self

import numpy as np

from annotation.stats.arrays import Floats, Ints, Mask, renumbered, sums
from annotation.stats.estimate import Estimate, with_t_interval

Kernel = Callable[[Ints, Ints], Floats]
"""A function that gives a number for each pair of labels."""

NO_OVERLAP = "No item has answers from two people yet."
ONE_CATEGORY = "Only one category was used, so agreement cannot be corrected for chance."
ONE_ITEM = "No interval: too little data, since only one item has two answers."


@dataclass(frozen=True, eq=False)
class Tally:
    item: Ints
    """For each cell, its item: rising, with none missing. A cell is one label on one item."""
    label: Ints
    count: Floats
    width: int
    cluster: Ints
    """For each item, its cluster. Items of one cluster are not independent."""
    options: Floats
    """For each item, the number of labels on offer."""

    def recounted(self, count: Floats) -> Self:
        """Return the tally with new counts in its cells, dropping the items that are left with no rating."""
        return replace(self, count=count).of_cells(np.flatnonzero(count))

    def of_cells(self, cells: Ints) -> Self:
        kept, item = renumbered(self.item[cells])
        return type(self)(
            item, self.label[cells], self.count[cells], self.width, self.cluster[kept], self.options[kept]
        )

    @property
    def items(self) -> int:
        return len(self.cluster)

    @cached_property
    def ratings(self) -> Floats:
        return sums(self.item, self.count, self.items)

    @cached_property
    def paired(self) -> Mask:
        return self.ratings >= 2

    @cached_property
    def n(self) -> int:
        return int(self.paired.sum())

    @cached_property
    def totals(self) -> Floats:
        return sums(self.label, self.count, self.width)

    @cached_property
    def prevalence(self) -> Floats:
        """Each label's mean share of an item's ratings."""
        return sums(self.label, self.count / self.ratings[self.item], self.width) / max(self.items, 1)

    @cached_property
    def cell_pairs(self) -> tuple[Ints, Ints]:
        """Every ordered pair of cells of one item, a cell with itself too."""
        cells = np.bincount(self.item)
        partners = cells[self.item]
        first = np.repeat(np.arange(len(self.item)), partners)
        offset = (np.cumsum(cells) - cells)[self.item] - (np.cumsum(partners) - partners)
        return first, np.arange(len(first)) + offset[first]

    def total_of(self, by_label: Floats) -> Floats:
        """Return, for each item, the sum of `by_label` over its ratings."""
        return sums(self.item, self.count * by_label[self.label], self.items)

    def pair_total_of(self, kernel: Kernel | None = None) -> Floats:
        """Return, for each item, the kernel's sum over all pairs of its ratings (c'Kc). K defaults to the identity."""
        if kernel is None:
            return sums(self.item, self.count**2, self.items)
        a, b = self.cell_pairs
        return sums(self.item[a], self.count[a] * self.count[b] * kernel(self.label[a], self.label[b]), self.items)

    def agreement(self, weights: Kernel | None = None) -> Floats:
        """Return, for each item, the mean agreement of its pairs of ratings, or 0 if it has no pair."""
        pairs: Floats = np.maximum(self.ratings * (self.ratings - 1), 1)
        return (self.pair_total_of(weights) - self.ratings) / pairs

    def estimate(self, value: float, deviations: Floats, floor: float = -1.0) -> Estimate:
        """Give `value` an interval. `deviations` is each item's influence, scaled so that its error is their mean."""
        if len(self.cluster) == 0 or np.ptp(self.cluster[self.paired]) == 0:
            return Estimate(value, n=self.n, reason=ONE_ITEM)
        by_cluster = sums(renumbered(self.cluster)[1], deviations)
        clusters = len(by_cluster)
        error = sqrt(clusters / (clusters - 1) * (by_cluster**2).sum()) / self.items
        return with_t_interval(value, error, clusters - 1, self.n, floor)
