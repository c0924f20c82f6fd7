"""Helpers for writing the sentences of the methods paragraph."""

from collections.abc import Sequence

from annotation.domain.figures import coefficient, percent
from annotation.domain.text import counted
from annotation.stats.estimate import Estimate


def quoted(estimate: Estimate, *, is_share: bool = False) -> str:
    shown = percent if is_share else coefficient
    if estimate.value is None:
        return f"undefined ({estimate.reason[0].lower()}{estimate.reason[1:-1]})"
    if estimate.low is None or estimate.high is None:
        return f"{shown(estimate.value)} ({estimate.reason[0].lower()}{estimate.reason[1:-1]})"
    return f"{shown(estimate.value)} (95% CI {shown(estimate.low)} to {shown(estimate.high)})"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def were(number: int, noun: str, plural: str = "") -> str:
    return f"{counted(number, noun, plural)} {'was' if number == 1 else 'were'}"
