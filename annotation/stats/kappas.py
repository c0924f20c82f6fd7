"""The coefficients of the form (pa - pe) / (1 - pe), with Gwet's linearised standard errors."""

from math import sqrt

import numpy as np

from annotation.stats.arrays import Floats, Ints, renumbered, sums
from annotation.stats.estimate import Estimate, with_t_interval
from annotation.stats.proportions import mean_share
from annotation.stats.tally import NO_OVERLAP, ONE_CATEGORY, Tally


def weight_matrix(values: Floats, power: int) -> Floats:
    """Return the agreement weight of each two labels: linear for a power of 1, and quadratic for 2."""
    weights: Floats = 1 - (np.abs(values[:, None] - values) / (np.ptp(values) or 1)) ** power
    return weights


def observed(tally: Tally) -> Estimate:
    if not tally.n:
        return Estimate.undefined(NO_OVERLAP)
    # r ratings make many pairs, but only r - 1 independent comparisons.
    comparisons = int((tally.ratings[tally.paired] - 1).sum())
    return mean_share(tally.agreement()[tally.paired], comparisons, tally.cluster[tally.paired])


def fleiss(tally: Tally, weights: Floats | None = None) -> Estimate:
    return _by_prevalence(tally, weights, tally.prevalence if weights is None else weights @ tally.prevalence)


def gwet(tally: Tally, weights: Floats | None = None) -> Estimate:
    """Compute Gwet's AC1 or, with weights, AC2."""
    if tally.n and tally.width < 2:
        return Estimate.undefined(ONE_CATEGORY, tally.n)
    total = tally.width if weights is None else weights.sum()
    chance_by_label = total / max(tally.width * (tally.width - 1), 1) * (1 - tally.prevalence)
    # Its chance agreement is highest when all categories are used equally.
    return _by_prevalence(tally, weights, chance_by_label, _without_any_match(total / max(tally.width, 1) ** 2))


def brennan_prediger(tally: Tally, weights: Floats | None = None) -> Estimate:
    if not tally.n:
        return Estimate.undefined(NO_OVERLAP)
    own = 1 / tally.options if weights is None else np.full(tally.items, weights.mean())
    chance = float(own[tally.paired].mean())
    influence = tally.items / tally.n * tally.paired * (own - chance)
    return _corrected(tally, weights, chance, influence, _without_any_match(chance))


def cohen(tally: Tally, cell: Ints, rater: Ints, weights: Floats | None = None) -> Estimate:
    """Compute Cohen's kappa on the items two raters share, or Conger's for more. `cell` and `rater` are per rating."""
    if not tally.n:
        return Estimate.undefined(NO_OVERLAP)
    known, rater = renumbered(rater)
    raters = len(known)
    if raters == 2 and tally.n < tally.items:
        shared = tally.paired[tally.item[cell]]
        both = tally.recounted(tally.count * tally.paired[tally.item])
        return cohen(both, renumbered(cell[shared])[1], rater[shared], weights)
    label, given = tally.label[cell], sums(rater)
    habits = sums(rater * tally.width + label, size=raters * tally.width).reshape(raters, -1) / given[:, None]
    others = (habits.sum(axis=0) - habits) / (raters * (raters - 1))
    others = others if weights is None else others @ weights
    own_chance = (habits * others).sum(axis=1)
    moved = sums(tally.item[cell], tally.items / given[rater] * (others[rater, label] - own_chance[rater]))
    kappa = _corrected(tally, weights, float(own_chance.sum()), 2 * moved)
    if raters > 2 or kappa.value is None or kappa.error is None:
        return kappa
    # The usual error of Cohen's kappa divides by n², where Gwet's divides by n(n - 1).
    clusters = len(np.unique(tally.cluster))
    return with_t_interval(kappa.value, kappa.error * sqrt(1 - 1 / clusters), clusters - 1, kappa.n, floor=-1.0)


def _without_any_match(chance: float) -> float:
    """Return the lowest value that a coefficient can take at this chance agreement."""
    return -chance / (1 - chance) if chance < 1 else -1.0


def _by_prevalence(tally: Tally, weights: Floats | None, chance_by_label: Floats, floor: float = -1.0) -> Estimate:
    if not tally.n:
        return Estimate.undefined(NO_OVERLAP)
    own = tally.total_of(chance_by_label) / tally.ratings
    # Chance is quadratic in the prevalences, so an item moves it twice.
    return _corrected(tally, weights, float(own.mean()), 2 * (own - own.mean()), floor)


def _corrected(
    tally: Tally, weights: Floats | None, chance: float, chance_influence: Floats, floor: float = -1.0
) -> Estimate:
    if 1 - chance < 1e-12:
        return Estimate.undefined(ONE_CATEGORY, tally.n)
    agreement = tally.agreement(None if weights is None else lambda a, b: weights[a, b])
    value = float((agreement[tally.paired].mean() - chance) / (1 - chance))
    own = tally.items / tally.n * tally.paired * (agreement - chance)
    return tally.estimate(value, (own - (1 - value) * chance_influence) / (1 - chance) - value, floor)
