"""Sums and differences of accuracies, with intervals that allow for their sharing items."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import fsum, sqrt
from typing import NamedTuple

from annotation.stats.estimate import Estimate, wilson, with_t_interval

# The usual least number of right and of wrong answers for a normal approximation.
_ENOUGH_OF_EACH = 5


class Series(NamedTuple):
    shares: Sequence[float]
    """The share of right answers to each item."""
    clusters: Sequence[Hashable]


def contrast(terms: Sequence[tuple[float, Series]], n: int | None = None) -> Estimate:
    """Estimate the weighted sum of the series' means.

    Each cluster's weighted residuals are summed over all series before squaring. On the same items, that is the paired
    test; on different ones, the variances add; and it holds for anything between.
    """
    if not terms or not all(series.shares for _, series in terms):
        return Estimate.undefined("The two have no answered items in common.")
    value, pulls = 0.0, defaultdict[Hashable, float](float)
    for weight, (shares, clusters) in terms:
        mean = fsum(shares) / len(shares)
        value += weight * mean
        for share, cluster in zip(shares, clusters, strict=True):
            pulls[cluster] += weight * (share - mean) / len(shares)
    n = sum(len(series.shares) for _, series in terms) if n is None else n
    if any(len(set(series.clusters)) < 2 for _, series in terms):
        return Estimate(value, n=n, reason="No interval: each side needs at least two unrelated items.")
    error = sqrt(len(pulls) / (len(pulls) - 1) * fsum(pull**2 for pull in pulls.values()))
    floor, ceiling = fsum(min(weight, 0) for weight, _ in terms), fsum(max(weight, 0) for weight, _ in terms)
    return with_t_interval(value, error, len(pulls) - 1, n, floor, ceiling)


def paired_difference(first: Series, second: Series) -> Estimate:
    return contrast([(1, first), (-1, second)], len(first.shares))


def mean_of_means(parts: Sequence[Series]) -> Estimate:
    """Estimate the mean of the parts' means. Each counts alike, whatever its size, as XModBench's five families do."""
    found, sizes = contrast([(1 / len(parts), part) for part in parts]), [len(set(part.clusters)) for part in parts]
    if found.value is None:
        return found
    if min(sizes) < 2:
        return replace(found, reason="No interval: each part of an unweighted mean needs at least two unrelated items.")
    means = [fsum(part.shares) / len(part.shares) for part in parts]
    if all(size * min(mean, 1 - mean) >= _ENOUGH_OF_EACH for size, mean in zip(sizes, means, strict=True)):
        return found
    # A part whose few items are all right shows no variance, so the t interval would take it for certain.
    low, high = wilson(found.value, len(parts) ** 2 / fsum(1 / size for size in sizes))
    if found.low is not None and found.high is not None:
        low, high = min(low, found.low), max(high, found.high)
    return replace(found, low=low, high=high, reason="")
