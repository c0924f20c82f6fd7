"""Detect careless annotators. A sign must be both large and beyond chance, given how many people are tested."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from math import sqrt
from statistics import NormalDist, median, median_low
from typing import NamedTuple

import numpy as np

from annotation.domain.figures import percent
from annotation.domain.text import letter
from annotation.stats.arrays import Floats, Ints, Mask, renumbered, rows_by, sums
from annotation.stats.peers import Peers

MIN_ANSWERS = 10
FALSE_ALARM = 0.01
"""The accepted chance that one test wrongly flags anyone in a study."""
FAST_SHARE = 1 / 4
SHORTEST_USUAL_SECONDS = 2
CONSTANT_SHARE = 0.8
LABEL_DEPARTURES, POSITION_DEPARTURES = 1 / 10, 1 / 4
"""The most that a person flagged as constant departs from their habit, as a share of what would be usual."""
RANDOM_SHARE, WEAK_SHARE = 1 / 3, 0.8
"""Shares of the usual gain over guessing. A guesser is below the first, and significantly below the second."""


class Sign(StrEnum):
    FAST = "fast"
    CONSTANT = "constant"
    RANDOM = "random"


_TITLES = {Sign.FAST: "Very fast", Sign.CONSTANT: "Constant", Sign.RANDOM: "Near random"}


@dataclass(frozen=True)
class Flag:
    sign: Sign
    evidence: str

    @property
    def title(self) -> str:
        return _TITLES[self.sign]


class Efforts(NamedTuple):
    """The time taken and the option chosen in each answer, as columns."""

    person: Ints
    unit: Ints
    seconds: Floats
    position: Ints
    """The chosen option's position on screen. It is -1 if none was chosen, and the fields below then mean nothing."""
    options: Ints
    key_position: Ints
    """The key's position on screen, or -1 if no key was among the options."""
    is_right: Mask


Found = Iterator[tuple[Hashable, Flag]]


def flags_of(efforts: Efforts, peers: Peers) -> dict[Hashable, list[Flag]]:
    """Return the signs of careless work, by person. `peers` holds the votes on the study's main question."""
    if not len(efforts.person):
        return {}
    table, ballots = _Efforts(efforts), peers.ballots
    limit = FALSE_ALARM / len(table.rows)
    constant = dict(_one_position(table, limit)) | dict(_one_label(peers, limit))
    # The constant match others by luck alone, so they would be flagged twice and make a poor yardstick.
    varied = np.array([rater not in constant for rater in ballots.raters], dtype=bool)
    aside = " Annotators who always answer alike are left out of this comparison." * bool(constant)
    rest = Peers(ballots.only(varied[ballots.rater])) if constant else peers
    guessing = {
        person: Flag(flag.sign, flag.evidence + aside) for person, flag in _unlike_the_others(rest, limit)
    } | dict(_unlike_the_key(table, limit))
    flags = defaultdict(list)
    for person, flag in [*_very_fast(table), *(guessing | constant).items()]:
        flags[person].append(flag)
    return dict(flags)


class _Efforts:
    def __init__(self, efforts: Efforts) -> None:
        self.rows, self.unit = rows_by(efforts.person), renumbered(efforts.unit)[1]
        self.seconds, self.position, self.options = efforts.seconds, efforts.position, efforts.options
        self.key_position, self.is_right = efforts.key_position, efforts.is_right

    def by_person(self, usable: Mask) -> dict[int, Ints]:
        """Return the rows of each person's usable answers, for the people who have at least MIN_ANSWERS of them."""
        rows = ((person, own[usable[own]]) for person, own in self.rows.items())
        return {person: own for person, own in rows if len(own) >= MIN_ANSWERS}

    def others_mean(self, values: Floats, usable: Mask) -> Floats:
        """Return, for each answer, the mean value of the other usable answers to its unit, or NaN if there are none."""
        others = sums(self.unit, usable)[self.unit] - usable
        total = sums(self.unit, values * usable)[self.unit] - values * usable
        mean: Floats = total / np.where(others > 0, others, np.nan)
        return mean


def _median_of_others(values: dict[int, float], person: int) -> float | None:
    """Return the lower median of the other people's values, so that one bad example among two is not the standard."""
    others = [value for other, value in values.items() if other != person]
    return median_low(others) if others else None


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def _very_fast(table: _Efforts) -> Found:
    everything = np.ones(len(table.seconds), dtype=bool)
    on_the_same = cache(lambda: np.exp(table.others_mean(np.log(np.maximum(table.seconds, 0.01)), everything)))
    rows = table.by_person(everything)
    medians = {person: float(np.median(table.seconds[own])) for person, own in rows.items()}
    slowest = max(medians.values(), default=0)
    for person in (person for person in rows if medians[person] < FAST_SHARE * slowest):
        usual = median(seconds for other, seconds in medians.items() if other != person)
        compared = _known(on_the_same()[rows[person]])
        same = float(np.median(compared)) if len(compared) >= MIN_ANSWERS else None
        yardstick = usual if same is None else min(usual, same)
        if yardstick >= SHORTEST_USUAL_SECONDS and medians[person] < FAST_SHARE * yardstick:
            others = f"The typical annotator takes {usual:.1f} s"
            others += "" if same is None else f", and others took {same:.1f} s on the same items"
            evidence = f"Their median time is {medians[person]:.1f} s, over {len(rows[person]):,} answers. {others}."
            yield person, Flag(Sign.FAST, evidence)


def _departs_too_rarely(kept: int, answers: int, usual_departures: float, share: float, limit: float) -> bool:
    from scipy.special import bdtr

    departures = answers - kept
    is_unlikely = float(bdtr(departures, answers, usual_departures)) < limit
    return is_unlikely and departures <= share * usual_departures * answers


def _one_position(table: _Efforts, limit: float) -> Found:
    """Flag people who nearly always choose one position on screen. With shuffled options, no label would show that."""
    chose = table.position >= 0
    for person, own in table.by_person(chose).items():
        counts = np.bincount(table.position[own])
        position, kept = int(counts.argmax()), int(counts.max())
        if kept < CONSTANT_SHARE * len(own):
            continue
        others = table.others_mean(table.position == position, chose)[own]
        others, keys = _known(others), table.key_position[own][table.key_position[own] >= 0]
        yardsticks = {"the key was there in": keys == position, "others chose it in": others}
        usual = {words: float(marks.mean()) for words, marks in yardsticks.items() if len(marks) >= MIN_ANSWERS}
        expected = max([float((1 / table.options[own]).mean()), *usual.values()])
        if usual and _departs_too_rarely(kept, len(own), 1 - expected, POSITION_DEPARTURES, limit):
            against = " and ".join(f"{words} {percent(share)}" for words, share in usual.items())
            evidence = f"They chose the option shown as {letter(position)} in {kept:,} of {len(own):,} answers"
            yield person, Flag(Sign.CONSTANT, f"{evidence}. On the same items, {against}.")


def _one_label(peers: Peers, limit: float) -> Found:
    """Flag people who nearly always give one label, such as "accept", unless the others do so too."""
    ballots = peers.ballots
    if ballots.has_own_options:
        return
    departures_from = cache(lambda label: sums(ballots.thing, ballots.label != label))
    for rater, own in enumerate(peers.votes_by_rater):
        own = own[peers.others[own] > 0]
        counts = np.bincount(ballots.label[own], minlength=1)
        label, kept = int(counts.argmax()), int(counts.max())
        if len(own) < MIN_ANSWERS or kept < CONSTANT_SHARE * len(own):
            continue
        on_thing = departures_from(label)[ballots.thing[own]] - (ballots.label[own] != label)
        on_the_same = float((on_thing / peers.others[own]).mean())
        if not _departs_too_rarely(kept, len(own), on_the_same, LABEL_DEPARTURES, limit):
            continue
        given, departed = sums(ballots.rater), sums(ballots.rater, ballots.label != label)
        habits = {other: departed[other] / given[other] for other in np.flatnonzero(given >= MIN_ANSWERS).tolist()}
        usual = _median_of_others(habits, rater)
        if _departs_too_rarely(kept, len(own), on_the_same if usual is None else usual, LABEL_DEPARTURES, limit):
            title = ballots.scale.categories.get(ballots.labels[label], ballots.labels[label])
            evidence = f"They gave “{title}” to {kept:,} of {len(own):,} shared items. Others gave it to"
            yield ballots.raters[rater], Flag(Sign.CONSTANT, f"{evidence} {percent(1 - on_the_same)} of those.")


def _is_near_chance(gains: Floats, usual: float, least_variance: float, limit: float) -> bool:
    """Return whether scores are close to guessing. `gains` are scores minus a guess's, and `usual` is others' gain."""
    error = sqrt(max(float(gains.var()), least_variance) / len(gains))
    shortfall = WEAK_SHARE * usual - float(gains.mean())
    return usual > 0 and gains.mean() < RANDOM_SHARE * usual and shortfall > -NormalDist().inv_cdf(limit) * error


def _unlike_the_key(table: _Efforts, limit: float) -> Found:
    keyed = (table.key_position >= 0) & (table.position >= 0)
    chance = 1 / np.maximum(table.options, 1)
    gains, rows = table.is_right - chance, table.by_person(keyed)
    means = {person: float(gains[own].mean()) for person, own in rows.items()}
    on_the_same, best = cache(lambda: table.others_mean(gains, keyed)), max(means.values(), default=0)
    for person in (person for person in rows if means[person] < RANDOM_SHARE * best):
        own, others = rows[person], [mean for other, mean in means.items() if other != person]
        compared = _known(on_the_same()[own])
        usual = median(others) if others else 0
        usual = min(usual, float(compared.mean())) if len(compared) >= MIN_ANSWERS else usual
        guess = float(chance[own].mean())
        if _is_near_chance(gains[own], usual, (guess + usual) * (1 - guess - usual), limit):
            evidence = (
                f"They were right in {int(table.is_right[own].sum()):,} of {len(own):,} answers. Guessing would get"
            )
            yield (
                person,
                Flag(Sign.RANDOM, f"{evidence} {percent(guess)}, and the others got {percent(guess + usual)}."),
            )


def _unlike_the_others(peers: Peers, limit: float) -> Found:
    """Flag people who agree with others little more than a guesser would.

    The standard is how well their partners agree with third people, so a guesser's partner is not blamed.
    """
    ballots, raters = peers.ballots, len(peers.ballots.raters)
    if not ballots.tally.n or (ballots.is_ordered and not ballots.scale.categories):
        return
    pairs, compared = peers.pairs, peers.others > 0
    elsewhere = sums(pairs.second, pairs.shared)[pairs.second] - pairs.shared
    closeness_elsewhere = (sums(pairs.second, pairs.total)[pairs.second] - pairs.total) / np.maximum(elsewhere, 1)
    weights = pairs.shared * (elsewhere >= MIN_ANSWERS)
    vouched, usual = sums(pairs.first, weights, raters), sums(pairs.first, weights * closeness_elsewhere, raters)
    chance, variance = _guessers_closeness(peers), float(peers.closeness[compared].var())
    for rater, own in enumerate(peers.votes_by_rater):
        own = own[compared[own]]
        units = len(renumbered(ballots.tally.cluster[ballots.thing[own]])[0])
        if units < MIN_ANSWERS or vouched[rater] < peers.others[own].sum() / 2:
            continue
        guess, theirs = float(chance[own].mean()), usual[rater] / vouched[rater]
        if _is_near_chance(peers.closeness[own] - chance[own], theirs - guess, variance, limit):
            evidence = (
                f"Their agreement with others is {percent(float(peers.closeness[own].mean()))} on {len(own):,} "
                f"{ballots.scale.noun}s. Guessing would get {percent(guess)}. The others' agreement "
                f"with everyone else is {percent(theirs)}."
            )
            yield ballots.raters[rater], Flag(Sign.RANDOM, evidence)


def _guessers_closeness(peers: Peers) -> Floats:
    """Return, for each vote, the closeness to the other votes that a uniform guess would have in its place."""
    ballots = peers.ballots
    if not ballots.is_ordered:
        return 1 / ballots.tally.options[ballots.thing]
    labels = np.arange(ballots.tally.width)
    by_label = ballots.closeness(labels[:, None], labels).mean(axis=0)
    others = ballots.tally.total_of(by_label)[ballots.thing] - by_label[ballots.label]
    mean: Floats = others / np.maximum(peers.others, 1)
    return mean
