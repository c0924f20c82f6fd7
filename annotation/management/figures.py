from collections.abc import Callable, Iterator, Mapping
from typing import Any

from annotation.domain.figures import percent, points


def estimate_line(name: str, estimate: Mapping[str, Any], shown: Callable[[float], str] = percent) -> str:
    if estimate["value"] is None:
        return f"{name:<32} undefined. {estimate['reason']}"
    interval = estimate.get("reason") or f"[{shown(estimate['low'])}, {shown(estimate['high'])}]"
    return f"{name:<32} {shown(estimate['value']):>6}  {interval}  n = {estimate['n']:,}"


def official_lines(figures: Mapping[str, Any]) -> Iterator[str]:
    if official := figures["accuracy_by_official_script"]:
        yield estimate_line("  by the official script", official)
        yield "    MMAU's and MMAR's scripts skip records that have no reply. Earmark counts those as wrong."


def direction_lines(figures: Mapping[str, Any]) -> Iterator[str]:
    for section, shown in {"directions": percent, "disparity": points, "imbalance": points}.items():
        for name, estimate in figures.get(section, {}).items():
            yield estimate_line(f"  {name}", estimate, shown)
