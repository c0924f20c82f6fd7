"""The faults that a reviewer marks on one image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.domain.item import Media
from annotation.domain.text import gettext_noop as _

REASONS = {
    "irrelevant": _("Irrelevant"),
    "unclear": _("Unclear"),
    "misleading": _("Misleading"),
    "fits-another": _("Also fits another option"),
    "gives-key-away": _("Reveals the answer"),
    "harmful": _("Personal or harmful content"),
}
MAX_NOTE_LENGTH = 2000


@dataclass(frozen=True)
class ImageMark:
    reasons: Sequence[str]
    note: str = ""
    """A note for whoever generates the image again."""
    replacement: Media | None = None

    @property
    def labels(self) -> list[str]:
        return [REASONS[reason] for reason in self.reasons]


def marks_in(data: Mapping[str, Any]) -> dict[str, ImageMark]:
    """Return the marks in a stored answer, by spot."""
    return {
        spot: ImageMark(mark["reasons"], mark["note"], Media(**mark["replacement"]) if mark["replacement"] else None)
        for spot, mark in data.get("marks", {}).items()
    }
