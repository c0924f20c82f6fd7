"""Krippendorff's alpha, with a jackknife over items."""

import numpy as np

from annotation.stats.arrays import Floats, Ints, sums
from annotation.stats.estimate import Estimate
from annotation.stats.ratings import Level
from annotation.stats.tally import NO_OVERLAP, ONE_CATEGORY, ONE_ITEM, Tally

_DISTANCES_AT_ONCE = 2**20
# Less than this share of the expected disagreement is what rounding leaves of none.
_NO_VARIATION = 1e-10


def alpha(tally: Tally, level: Level, values: Floats) -> Estimate:
    """Compute Krippendorff's alpha. `values` has each label's number, in rising order unless the level is nominal."""
    if not tally.n:
        return Estimate.undefined(NO_OVERLAP)
    if tally.n < tally.items:
        tally = tally.recounted(tally.count * tally.paired[tally.item])
    totals, ratings = tally.totals, tally.ratings
    if np.count_nonzero(totals) < 2:
        return Estimate.undefined(ONE_CATEGORY, tally.n)
    if level is Level.RATIO and values[totals > 0].min() < 0:
        return Estimate.undefined("Some ratings are negative, which a ratio scale does not allow.", tally.n)
    places = np.cumsum(totals) - totals / 2 if level is Level.ORDINAL else values
    within, to_all = _distances(tally, level, places)
    observed, expected, size = within / (ratings - 1), float(totals @ to_all), float(totals.sum())
    if expected <= 0:
        return Estimate.undefined(ONE_CATEGORY, tally.n)
    value = float(1 - (size - 1) * observed.sum() / expected)
    if tally.n < 2:
        return Estimate(value, n=tally.n, reason=ONE_ITEM)
    expected_without = expected - 2 * tally.total_of(to_all) + within
    if (expected_without < _NO_VARIATION * expected).any():
        return Estimate(value, n=tally.n, reason="No interval: the ratings differ on only one item.")
    without = 1 - (size - ratings - 1) * (observed.sum() - observed) / expected_without
    if level is Level.ORDINAL:
        without += _effect_of_moved_ranks(tally, places, float(observed.sum()), expected)
    return tally.estimate(value, (tally.n - 1) * (without.mean() - without))


def _distances(tally: Tally, level: Level, places: Floats) -> tuple[Floats, Floats]:
    """Return the summed distances within each item (c'Dc), and from each label to all the ratings (Dm)."""
    totals, size = tally.totals, tally.totals.sum()
    if level is Level.NOMINAL:
        return tally.ratings**2 - tally.pair_total_of(), size - totals
    if level is not Level.RATIO:
        centred = places - totals @ places / size
        within = tally.pair_total_of(lambda a, b: (centred[a] - centred[b]) ** 2)
        return within, size * centred**2 + totals @ centred**2

    def ratio(a: Ints, b: Ints) -> Floats:
        both = places[a] + places[b]
        return ((places[a] - places[b]) / np.where(both > 0, both, 1)) ** 2

    labels = np.arange(tally.width)
    blocks = np.array_split(labels, 1 + tally.width**2 // _DISTANCES_AT_ONCE)
    return tally.pair_total_of(ratio), np.concatenate([ratio(block[:, None], labels) @ totals for block in blocks])


def _effect_of_moved_ranks(tally: Tally, ranks: Floats, observed: float, expected: float) -> Floats:
    """Return how alpha changes, to first order, because leaving each item out lowers the ranks above its ratings."""
    size, per_item = tally.totals.sum(), tally.ratings[tally.item]
    gaps = per_item * ranks[tally.label] - tally.total_of(ranks)[tally.item]
    observed_slope = 4 * sums(tally.label, tally.count * gaps / (per_item - 1), tally.width)
    expected_slope = 4 * size * tally.totals * (ranks - size / 2)
    slope = -(size - 1) * (observed_slope - observed / expected * expected_slope) / expected
    return -tally.total_of(np.cumsum(slope[::-1])[::-1] - slope / 2)
