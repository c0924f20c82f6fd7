"""Means of scores that are not shares, such as ratings and penalties."""

from math import inf, sqrt

import numpy as np

from annotation.stats.arrays import Clusters, Shares, as_numbers, exact_mean
from annotation.stats.estimate import ZERO_ERROR, Estimate
from annotation.stats.proportions import clustered_variance


class Mean(Estimate):
    """An estimate in the units of its scores. It must never be shown as a percentage."""


def mean_score(scores: Shares, clusters: Clusters, least: float = -inf, most: float = inf) -> Mean:
    """Estimate the mean score, with a t interval that allows for the clusters and is cut to `least` and `most`."""
    from scipy.special import stdtrit

    if not len(scores):
        return Mean.undefined("A mean is undefined where nobody has given a score.")
    mean, cluster = exact_mean(scores), as_numbers(clusters)
    error, degrees = sqrt(clustered_variance(np.asarray(scores) - mean, cluster)), int(cluster.max())
    if error < ZERO_ERROR:
        reason = "the standard error is zero" if degrees else "there is only one item"
        return Mean(mean, n=len(scores), reason=f"No interval: {reason}.")
    half = float(stdtrit(degrees, 0.975)) * error
    return Mean(mean, max(mean - half, least), min(mean + half, most), len(scores), error=error)
