"""Which scores cannot be told apart: a paired permutation test of every pair, with Holm's correction."""

from functools import lru_cache

import numpy as np

from annotation.stats.arrays import Floats, Ints
from annotation.stats.estimate import ZERO_ERROR

LEVEL = 0.05
_MOST_ENUMERATED = 14


def p_values_of_leads(scores: Floats, clusters: Ints, parts: Ints | None = None) -> Floats:
    """Return a matrix with the corrected p-value of each contestant's lead over each other. With no lead, it is 1.

    `scores` has a row for each contestant and a column for each item, with NaN where there is no answer. Given `parts`,
    the means of the parts are compared, and not the means of the items.
    """
    order, size = np.argsort(clusters, kind="stable"), len(scores)
    scores, starts = scores[:, order], np.unique(clusters[order], return_index=True)[1]
    leads, tests = np.zeros((size, size)), []
    for row in range(size - 1):
        gaps = scores[row] - scores[row + 1 :]
        is_shared = ~np.isnan(gaps)
        gaps[~is_shared] = 0
        if parts is not None:
            part = parts[order]
            gaps /= np.maximum([np.bincount(part, each) for each in is_shared], 1)[:, part]
        totals = np.add.reduceat(gaps, starts, axis=1)
        leads[row, row + 1 :] = totals.sum(axis=1)
        tests.append(sign_flip_p(totals))
    corrected = np.zeros((size, size))
    corrected[np.triu_indices(size, 1)] = holm(np.concatenate(tests))
    return np.where(leads - leads.T > ZERO_ERROR, corrected + corrected.T, 1.0)


def sign_flip_p(totals: Floats) -> Floats:
    """Return the two-sided p-value for the sum of each row, if the sign of each cluster's total were a coin's toss.

    With right or wrong answers to unrelated items, this is McNemar's exact test.
    """
    from scipy.special import bdtr, erfc

    sizes, observed = np.abs(totals), np.abs(totals.sum(axis=1))
    differs = sizes > ZERO_ERROR
    count, largest = differs.sum(axis=1), np.maximum(sizes.max(axis=1), ZERO_ERROR)
    smallest = np.where(differs, sizes, largest[:, None]).min(axis=1)
    # Sums of whole steps have gaps between them, and the normal curve needs a correction for that.
    steps = sizes / smallest[:, None]
    step = smallest * (np.abs(steps - steps.round()) < 1e-6).all(axis=1)
    spread = np.maximum(np.sqrt(2 * (totals**2).sum(axis=1)), ZERO_ERROR)
    found: Floats = erfc((observed - step) / spread)
    is_even, wins = largest - smallest < ZERO_ERROR, (totals > ZERO_ERROR).sum(axis=1)
    found[is_even] = 2 * bdtr(np.minimum(wins, count - wins)[is_even], count[is_even], 0.5)
    for row in np.flatnonzero(~is_even & (count <= _MOST_ENUMERATED)):
        possible = _possible_sums(tuple(sorted(sizes[row, differs[row]].tolist())))
        found[row] = 1 - np.searchsorted(possible, observed[row] - ZERO_ERROR) / len(possible)
    return np.minimum(found, 1.0)


def holm(p_values: Floats) -> Floats:
    """Apply Holm's correction to a family of tests."""
    order, corrected = np.argsort(p_values), np.empty(len(p_values))
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1.0)


@lru_cache(maxsize=64)
def _possible_sums(sizes: tuple[float, ...]) -> Floats:
    """Return the absolute sum under each choice of signs, in rising order."""
    possible = np.array(sizes[:1])
    for size in sizes[1:]:
        possible = np.concatenate([possible - size, possible + size])
    return np.sort(np.abs(possible))
