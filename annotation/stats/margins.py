"""How strongly voters prefer another option to the key."""

from collections.abc import Hashable, Mapping

import numpy as np

from annotation.stats.arrays import Floats, Ints, Mask, grouped, sums

_GRANTED = 2
"""Added to the number of votes, so that an item with few votes does not rank first."""


def margin(votes: Mapping[Hashable, int], key: Hashable) -> float:
    rival = max((count for option, count in votes.items() if option != key), default=0)
    return (rival - votes.get(key, 0)) / (sum(votes.values()) + _GRANTED)


def margins(item: Ints, option: Ints, is_key: Mask) -> Floats:
    """Compute `margin` for each item from columns of votes. Items are numbered from 0, with none missing."""
    first, alike = grouped(item, option)
    votes = sums(item)
    rival = np.zeros(len(votes))
    np.maximum.at(rival, item[first], sums(alike, ~is_key))
    return (rival - sums(item, is_key)) / (votes + _GRANTED)
