"""The figures of a multiple-choice study, from who chose what."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from annotation.stats.arrays import Ints, Mask, exact_mean, grouped, means, renumbered, rows_by, sums
from annotation.stats.estimate import Estimate
from annotation.stats.proportions import mean_share, share_across_raters

_KEY_WITHHELD = "The key is withheld, so answers are not scored."


class Marks(NamedTuple):
    """Whether each answer was right, as columns. Each is marked against the key that the item had at the time."""

    item: Ints
    group: Ints
    rater: Ints
    has_key: Mask
    is_right: Mask

    def where(self, rows: Ints | Mask) -> "Marks":
        return Marks._make(column[rows] for column in self)


@dataclass(frozen=True, eq=False)
class Polls:
    """Multiple-choice votes as columns. Labels are numbers, which identical options share, and -1 stands for none."""

    item: Ints
    wording: Ints
    """An item edited midway has one poll for each wording, and still counts once."""
    group: Ints
    label: Ints
    key: Ints
    """The label of the key. A poll takes its key and its offer from its first vote."""
    offer: Ints
    offers: Sequence[Sequence[int]]
    """The lists of labels that could be chosen, in the benchmark's own order. `offer` holds indices into this."""

    @cached_property
    def _grouped(self) -> tuple[Ints, Ints]:
        return grouped(self.item, self.wording)

    @property
    def first(self) -> Ints:
        """For each poll, its first vote."""
        return self._grouped[0]

    @property
    def poll(self) -> Ints:
        return self._grouped[1]

    @cached_property
    def options(self) -> Ints:
        """For each poll, the number of its distinct options."""
        return np.array([len(set(labels)) for labels in self.offers], np.int64)[self.offer[self.first]]

    def places(self) -> Ints:
        """Return each vote's position among its poll's distinct options, or -1."""
        width = max([int(self.label.max(initial=0)), *map(max, self.offers)]) + 1
        table = np.full((len(self.offers), width), -1)
        for row, labels in zip(table, self.offers, strict=True):
            row[list(dict.fromkeys(labels))] = range(len(set(labels)))
        return table[self.offer[self.first][self.poll], self.label]

    @cached_property
    def keyed(self) -> Ints:
        return self.one_per_item(np.flatnonzero(self.key[self.first] >= 0))

    def one_per_item(self, polls: Ints) -> Ints:
        """Keep one poll for each item: the wording that most people answered or, in a tie, the latest."""
        polls = polls[np.argsort(np.bincount(self.poll)[polls], kind="stable")][::-1]
        return polls[grouped(self.item[self.first[polls]])[0]]


def accuracy(marks: Marks) -> Estimate:
    if len(marks.item) and not marks.has_key.any():
        return Estimate.undefined(_KEY_WITHHELD)
    keyed = marks.where(marks.has_key)
    first, item = grouped(keyed.item)
    return mean_share(means(item, keyed.is_right), len(item), keyed.group[first])


def accuracy_of_people_in_general(marks: Marks) -> Estimate:
    keyed = marks.where(marks.has_key)
    return share_across_raters(keyed.is_right, keyed.group, keyed.rater) if len(keyed.item) else accuracy(marks)


def accuracy_by_rater(marks: Marks) -> dict[int, Estimate]:
    return {rater: accuracy(marks.where(own)) for rater, own in rows_by(marks.rater).items()}


def majority_accuracy(polls: Polls) -> Estimate:
    """Estimate the accuracy of the majority vote. A tie among k options that includes the key earns 1/k."""
    if len(polls.item) and not len(polls.keyed):
        return Estimate.undefined(_KEY_WITHHELD)
    alike, most = _votes_alike(polls.poll, polls.label), np.zeros(len(polls.first), np.int64)
    np.maximum.at(most, polls.poll, alike)
    leads = alike == most[polls.poll]
    credits = sums(polls.poll, leads & (polls.label == polls.key[polls.first][polls.poll])) / sums(polls.poll, leads)
    return mean_share(credits[polls.keyed], len(polls.keyed), polls.group[polls.first[polls.keyed]])


def chance_level(polls: Polls) -> float | None:
    asked = polls.keyed if len(polls.keyed) else polls.one_per_item(np.arange(len(polls.first)))
    return exact_mean(1 / polls.options[asked]) if len(asked) else None


def best_constant_position(polls: Polls) -> tuple[int, float] | None:
    """Return the position that scores best if always chosen in the benchmark's own order, and its score."""
    votes, hits = polls.first[polls.keyed], np.zeros(max(map(len, polls.offers), default=0), np.int64)
    for offer, own in rows_by(polls.offer[votes]).items():
        labels = polls.offers[offer]
        hits[: len(labels)] += (polls.key[votes[own], None] == labels).sum(axis=0)
    return (int(hits.argmax()), int(hits.max()) / len(votes)) if hits.any() else None


def _votes_alike(poll: Ints, label: Ints) -> Ints:
    """Count, for each vote, the votes in its poll that have the same label, including itself."""
    cell = renumbered(poll * (label.max(initial=0) + 2) + label)[1]
    return np.bincount(cell)[cell]
