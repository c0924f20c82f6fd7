"""What figures need of an answer. It is worked out once, when the answer is stored, from things that never change."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from annotation.domain.hashing import number_for

_COMPACT = json.JSONEncoder(separators=(",", ":"))


class Gist(NamedTuple):
    facts: Mapping[str, Any]
    """Plain JSON with no text of the item or the person, so that a million answers have few different ones."""
    offer: str = ""
    """Equal for answers that had the same before them: options in any order, or a translation."""
    choice: str = ""
    """The meaning of the option that was chosen."""

    def columns(self, wording: str) -> dict[str, Any]:
        hashed = {"wording": wording, "offer": self.offer, "choice": self.choice}
        return {"gist": _COMPACT.encode(self.facts), **{name: number_for(text) for name, text in hashed.items()}}
