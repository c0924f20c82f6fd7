"""Ask an item in several option orders, and take the option that is chosen most often (MUGEN's APSC)."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from annotation.stats.contrasts import Series, paired_difference
from annotation.stats.estimate import Estimate
from annotation.stats.proportions import mean_share


class Poll(NamedTuple):
    """One item's replies, in the order in which they were asked."""

    choices: Sequence[str]
    """The option that each reply chose, or "" if it named none."""
    right: Sequence[bool]
    group: Hashable


@dataclass(frozen=True)
class Gain:
    majority: Estimate
    single_order: Estimate
    """The mean accuracy over the orders, which is what a harness reports for all its rows."""
    gain: Estimate


def leaders(choices: Sequence[str]) -> list[str]:
    """Return the options with the most votes, in the order in which they were first chosen."""
    votes = Counter(filter(None, choices))
    return [choice for choice, count in votes.items() if count == max(votes.values())]


def deciding(choices: Sequence[str]) -> int:
    """Return the index of the first reply that chose the winner. In a tie the earliest wins, whatever the key."""
    return next((choices.index(choice) for choice in leaders(choices)), 0)


def gain_of(polls: Sequence[Poll]) -> Gain:
    groups = [poll.group for poll in polls]
    majority = Series([float(poll.right[deciding(poll.choices)]) for poll in polls], groups)
    single = Series([fmean(poll.right) for poll in polls], groups)
    return Gain(
        mean_share(majority.shares, len(polls), groups),
        mean_share(single.shares, sum(len(poll.right) for poll in polls), groups),
        paired_difference(majority, single),
    )
