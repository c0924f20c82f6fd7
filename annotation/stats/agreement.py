"""Agreement on nominal ratings, from each item's counts per category. docs/statistics.md has the formulas."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray

from annotation.stats.estimate import Estimate, with_t_interval
from annotation.stats.proportions import mean_share

Floats = NDArray[np.float64]

RARE_CATEGORY_ITEMS = 20
_NO_OVERLAP = "No item has answers from two people yet."
_ONE_CATEGORY = "Only one category was used."
_ONE_ITEM = "No interval: only one item has two answers."
_OWN_OPTIONS = "Items have different options, so there are no shared categories."


@dataclass(frozen=True)
class Agreement:
    observed: Estimate
    brennan_prediger: Estimate
    alpha: Estimate
    fleiss: Estimate
    ac1: Estimate
    caution: str = ""

    def estimates(self) -> dict[str, Estimate]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Estimate)}


class _Table:
    def __init__(self, counts: Floats) -> None:
        self.counts = counts
        self.ratings: Floats = counts.sum(axis=1)
        self.paired = self.ratings >= 2
        self.n = int(self.paired.sum())
        self.pairs: Floats = self.ratings * (self.ratings - 1)
        self.agreement: Floats = (counts * (counts - 1)).sum(axis=1) / np.maximum(self.pairs, 1)

    def observed(self) -> Estimate:
        # r ratings make many pairs, but only r - 1 independent comparisons.
        return mean_share(self.agreement[self.paired].tolist(), int((self.ratings[self.paired] - 1).sum()))

    def corrected(self, chance: float, chance_influence: Floats) -> Estimate:
        """(pa - pe) / (1 - pe), with the interval from each item's influence on it."""
        if 1 - chance < 1e-12:
            return Estimate.undefined(_ONE_CATEGORY, self.n)
        value = float((self.agreement[self.paired].mean() - chance) / (1 - chance))
        if self.n < 2:
            return Estimate(value, n=self.n, reason=_ONE_ITEM)
        items = len(self.counts)
        own = items / self.n * self.paired * (self.agreement - chance)
        influence = (own - (1 - value) * chance_influence) / (1 - chance)
        error = sqrt(((influence - value) ** 2).sum() / (items * (items - 1)))
        return with_t_interval(value, error, items - 1, self.n)

    def by_prevalence(self, item_chance: Floats) -> Estimate:
        # Chance is quadratic in the prevalences, so an item moves it twice.
        chance = float(item_chance.mean())
        return self.corrected(chance, 2 * (item_chance - chance))

    def by_option_count(self, options: Floats) -> Estimate:
        chance = float((1 / options[self.paired]).mean())
        return self.corrected(chance, len(self.counts) / self.n * self.paired * (1 / options - chance))

    def alpha(self) -> Estimate:
        counts, ratings = self.counts[self.paired], self.ratings[self.paired]
        disagreement = (ratings**2 - (counts**2).sum(axis=1)) / (ratings - 1)
        totals = counts.sum(axis=0)
        value = float(_alpha(disagreement.sum(keepdims=True), totals[None, :])[0])
        if np.isnan(value):
            return Estimate.undefined(_ONE_CATEGORY, self.n)
        if self.n < 2:
            return Estimate(value, n=self.n, reason=_ONE_ITEM)
        without_each = _alpha(disagreement.sum() - disagreement, totals - counts)
        if np.isnan(without_each).any():
            return Estimate(value, n=self.n, reason="No interval: all the variation is in one item.")
        return with_t_interval(value, sqrt((self.n - 1) * without_each.var()), self.n - 1, self.n)


def _alpha(disagreement: Floats, totals: Floats) -> Floats:
    ratings = totals.sum(axis=1)
    expected = ratings**2 - (totals**2).sum(axis=1)
    result: Floats = 1 - (ratings - 1) * disagreement / np.where(expected > 0, expected, np.nan)
    return result


def _nothing() -> Agreement:
    undefined = Estimate.undefined(_NO_OVERLAP)
    return Agreement(undefined, undefined, undefined, undefined, undefined)


def shared_categories(counts: ArrayLike) -> Agreement:
    """For items that all offer the same categories: one row for each item, one column for each declared category."""
    matrix = np.atleast_2d(np.asarray(counts, dtype=float))
    table = _Table(matrix[matrix.sum(axis=1) > 0])
    if not table.n:
        return _nothing()
    categories = matrix.shape[1]
    shares = table.counts / table.ratings[:, None]
    prevalence = shares.mean(axis=0)
    rarest = int((table.counts > 0).sum(axis=0).min())
    caution = f"The rarest category is on fewer than {RARE_CATEGORY_ITEMS} items, so the intervals may be too narrow."
    return Agreement(
        observed=table.observed(),
        brennan_prediger=table.by_option_count(np.full(len(shares), float(categories))),
        alpha=table.alpha(),
        fleiss=table.by_prevalence(shares @ prevalence),
        ac1=table.by_prevalence(shares @ (1 - prevalence) / (categories - 1))
        if categories > 1
        else Estimate.undefined(_ONE_CATEGORY, table.n),
        caution=caution if rarest < RARE_CATEGORY_ITEMS else "",
    )


def own_options(counts: list[list[int]]) -> Agreement:
    """For items with their own options: each row has one count for each of that item's distinct options."""
    rows = [row for row in counts if any(row)]
    if not any(sum(row) >= 2 for row in rows):
        return _nothing()
    width = max(map(len, rows))
    table = _Table(np.array([row + [0] * (width - len(row)) for row in rows], dtype=float))
    chance_corrected = table.by_option_count(np.array([len(row) for row in rows], dtype=float))
    unsuited = Estimate.undefined(_OWN_OPTIONS, table.n)
    return Agreement(table.observed(), chance_corrected, unsuited, unsuited, unsuited)
