"""Write figures in sentences, in tables and on the command line."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from annotation.domain.figures import coefficient, percent
from annotation.domain.text import counted
from annotation.files.tables import Figure
from annotation.stats.estimate import Estimate
from annotation.stats.means import Mean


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


INTERVALS = "Brackets show 95% confidence intervals."


_ON_GROUPS = "If a share is the same in every group of related items, its interval is based on the number of groups."


def figure_of(estimate: Estimate, is_share: bool | None = None) -> Figure:
    is_share = not isinstance(estimate, Mean) if is_share is None else is_share
    note = estimate.reason or _ON_GROUPS * bool(estimate.groups)
    return Figure(estimate.value, estimate.low, estimate.high, estimate.n, note, is_share)


def estimate_line(name: str, estimate: Mapping[str, Any], shown: Callable[[float], str] = percent) -> str:
    if estimate["value"] is None:
        return f"{name:<40} undefined. {estimate['reason']}"
    interval = estimate.get("reason") or f"[{shown(estimate['low'])}, {shown(estimate['high'])}]"
    return f"{name:<40} {shown(estimate['value']):>6}  {interval}  n = {estimate['n']:,}"
