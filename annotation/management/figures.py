from collections.abc import Iterator, Mapping
from typing import Any

from annotation.domain.figures import coefficient, percent, points
from annotation.services.reporting.wording import INTERVALS, estimate_line, label_of

LEGEND = f"{INTERVALS} n is the sample size. The manual explains each figure, at /help/reference/figures on your site."


def official_lines(figures: Mapping[str, Any]) -> Iterator[str]:
    if official := figures["accuracy_by_official_script"]:
        yield estimate_line("  By the official script", official)
        yield "    MMAU's and MMAR's scripts skip records that have no reply. Earmark counts those as wrong."


def agreement_lines(figures: Mapping[str, Any]) -> Iterator[str]:
    for name, estimate in figures["agreement"].items():
        yield estimate_line(label_of(name), estimate, percent if name == "observed" else coefficient)


def direction_lines(figures: Mapping[str, Any]) -> Iterator[str]:
    sections = {
        "directions": ("Accuracy", percent),
        "disparity": ("Disparity", points),
        "imbalance": ("Imbalance", points),
    }
    for section, (label, shown) in sections.items():
        for name, estimate in figures.get(section, {}).items():
            yield estimate_line(f"  {label}, {name}", estimate, shown)
