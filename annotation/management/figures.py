from collections.abc import Iterator, Mapping
from typing import Any

from annotation.domain.figures import percent, points
from annotation.services.reporting.wording import estimate_line


def official_lines(figures: Mapping[str, Any]) -> Iterator[str]:
    if official := figures["accuracy_by_official_script"]:
        yield estimate_line("  by the official script", official)
        yield "    MMAU's and MMAR's scripts skip records that have no reply. Earmark counts those as wrong."


def direction_lines(figures: Mapping[str, Any]) -> Iterator[str]:
    for section, shown in {"directions": percent, "disparity": points, "imbalance": points}.items():
        for name, estimate in figures.get(section, {}).items():
            yield estimate_line(f"  {name}", estimate, shown)
