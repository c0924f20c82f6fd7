"""The summary of an answer that figures use. It is stored with the answer, and rebuilt when this code changes."""

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from math import nan
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from annotation.domain.hashing import number_for

BRIEF = np.dtype(
    [
        ("seconds", ">f8"),
        ("heard", ">f8"),
        ("wording", ">i8"),
        ("offer", ">i8"),
        ("choice", ">i8"),
        ("answer_summary", ">i8"),
    ]
)
"""The stored form of an answer's numbers, of which the last four are hashes. They share a column because reading takes
most of a large report's time. Its size must divide by 3, so that many in base64 can be joined and decoded as one."""

_COMPACT = json.JSONEncoder(separators=(",", ":"))


class AnswerSummary(NamedTuple):
    facts: Mapping[str, Any]
    """Plain JSON with no text of the item or the person, so that a million answers have few different ones."""
    offer: str = ""
    """Equal for answers that were shown the same options (in any order) or the same translation."""
    choice: str = ""
    """The meaning of the option that was chosen."""

    def columns(self, wording: str, seconds: float, heard: Sequence[float]) -> dict[str, str]:
        """Return the summary as an answer's database columns. `heard` has a share for each reported clip."""
        facts = _COMPACT.encode(self.facts)
        hashes = map(number_for, (wording, self.offer, self.choice, facts))
        brief = np.array((seconds, fmean(heard) if heard else nan, *hashes), BRIEF)
        return {"answer_summary": facts, "brief": b64encode(brief.tobytes()).decode()}
