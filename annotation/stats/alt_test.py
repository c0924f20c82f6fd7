"""The alternative annotator test (Calderon, Reichart and Dror, 2025): could a judge stand in for a person?"""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from math import hypot, isclose, sqrt
from statistics import fmean, stdev
from typing import Any

from annotation.domain.errors import Refusal
from annotation.stats.ratings import Level

EPSILONS = {0.2: "experts", 0.15: "skilled annotators", 0.1: "crowd workers"}
"""The usual epsilons: how far a person may lead before the judge loses. It is larger for people who cost more."""
DEFAULT_EPSILON = 0.2
MIN_ITEMS = 30
MIN_PEOPLE = 3
FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True)
class JudgeAgainstPerson:
    """A comparison of the judge with one person, both scored against the other people."""

    rater: Hashable
    items: int
    lead: float
    """The share of items on which the person did better, less the share on which the judge did."""
    advantage: float
    """The share of items on which the judge did at least as well."""
    p_value: float
    is_constant: bool
    """Whether all items had one outcome. There is then no t-test: p is 0 if the lead is below epsilon, or else 1."""
    judge_wins: bool


@dataclass(frozen=True)
class AltTest:
    epsilon: float
    items: int
    """The number of items labelled by the judge and by two or more people."""
    matches: Sequence[JudgeAgainstPerson] = ()
    untested: int = 0
    """The number of people who labelled too few of those items to be tested."""
    reason: str = ""
    """Why there is no result."""

    @property
    def winning_rate(self) -> float | None:
        return fmean(match.judge_wins for match in self.matches) if self.matches else None

    @property
    def advantage_probability(self) -> float | None:
        return fmean(match.advantage for match in self.matches) if self.matches else None

    @property
    def passed(self) -> bool | None:
        return None if self.winning_rate is None else self.winning_rate >= 0.5

    @property
    def note(self) -> str:
        constant = sum(match.is_constant for match in self.matches)
        if not constant:
            return ""
        return (
            f"For {constant} of the {len(self.matches)} people every item gave the same result, so there is no t-test. "
            "The judge wins against them if their advantage over it is less than epsilon."
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "winning_rate": self.winning_rate,
            "advantage_probability": self.advantage_probability,
            "passed": self.passed,
            "epsilon": self.epsilon,
            "items": self.items,
            "people": [asdict(match) for match in self.matches],
            "untested": self.untested,
            **{name: text for name, text in [("reason", self.reason), ("note", self.note)] if text},
        }


def alt_test(
    people: Mapping[Any, Mapping[Any, str]],
    judge: Mapping[Any, str],
    level: Level = Level.NOMINAL,
    epsilon: float = DEFAULT_EPSILON,
) -> AltTest:
    """Run the test. `people` maps item to rater to label. Interval and ratio labels are numbers written as text."""
    if not 0 <= epsilon < 1:
        raise Refusal(f"Epsilon must be at least 0 and below 1, not {epsilon}. Try 0.1 to 0.2.", field="epsilon")
    score = _closeness if level in (Level.INTERVAL, Level.RATIO) else _matching
    shared = {item: votes for item, votes in people.items() if item in judge and len(votes) >= 2}
    leads: dict[Hashable, list[int]] = defaultdict(list)
    for item, votes in shared.items():
        by_label = {}
        for label in set(votes.values()):
            others = list(votes.values())
            others.remove(label)
            own, judges = score(label, others), score(judge[item], others)
            by_label[label] = 0 if isclose(own, judges) else 1 if own > judges else -1
        for rater, label in votes.items():
            leads[rater].append(by_label[label])
    tested = {rater: own for rater, own in leads.items() if len(own) >= MIN_ITEMS}
    untested = len({rater for votes in people.values() for rater in votes}) - len(tested)
    if len(tested) < MIN_PEOPLE:
        reason = (
            "The alternative annotator test needs three people, "
            f"each with {MIN_ITEMS} items that the judge and another person rated too. "
            f"{('Nobody has', 'Only one has', 'Only two have')[len(tested)]} that many."
        )
        return AltTest(epsilon, len(shared), untested=untested, reason=reason)
    p_values = [_p_value(own, epsilon) for own in tested.values()]
    matches = [
        JudgeAgainstPerson(rater, len(own), fmean(own), fmean(d <= 0 for d in own), p, len(set(own)) == 1, wins)
        for (rater, own), p, wins in zip(tested.items(), p_values, _rejected(p_values), strict=True)
    ]
    return AltTest(epsilon, len(shared), matches, untested)


def _matching(label: str, others: Sequence[str]) -> float:
    return others.count(label) / len(others)


def _closeness(label: str, others: Sequence[str]) -> float:
    """Score a label's closeness to the others, in the same order as the negative RMSE. Halving prevents an overflow."""
    return -hypot(*(float(label) / 2 - float(other) / 2 for other in others))


def _p_value(leads: Sequence[int], epsilon: float) -> float:
    """Return the one-sided p-value against the hypothesis that the person leads by epsilon or more."""
    from scipy.special import stdtr

    if len(set(leads)) == 1:
        return float(leads[0] >= epsilon)
    return float(stdtr(len(leads) - 1, (fmean(leads) - epsilon) / (stdev(leads) / sqrt(len(leads)))))


def _rejected(p_values: Sequence[float]) -> list[bool]:
    from scipy.stats import false_discovery_control

    return [bool(p <= FALSE_DISCOVERY_RATE) for p in false_discovery_control(p_values, method="by")]
