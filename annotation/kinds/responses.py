"""A counted answer in full, as a kind reads it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotation.domain.item import Content, Texts
from annotation.domain.option_order import FREE, Ties


@dataclass(frozen=True)
class Response:
    """A counted answer, with what was on screen."""

    unit: int
    group: int
    person: int
    content: Content
    order: Sequence[str]
    wording: str
    """Identifies what was shown. It is equal for revisions that look the same on screen, even if their keys differ."""
    data: Mapping[str, Any]
    heard: Sequence[float] = ()
    """The share of each clip that was heard, if it was reported."""
    applied: Content | None = None
    """The item after this answer's edit, if the edit was applied."""
    opening: Content | None = None
    """The item as it was when the study was created, if its question or key changed before this answer."""
    language: str = ""
    texts: Texts | None = None
    """The translation that was shown."""
    applied_texts: Texts | None = None
    """The translation after this answer's edit, if the edit was applied."""
    output: int | None = None
    item: int = 0
    """The item's id. It stays the same in every round, while `unit` changes."""
    ties: Ties = FREE
    """The constraints on moving the item's options. Set only for `Kind.answer_summary`."""
    stored_facts: Mapping[str, Any] | None = None
    """While a summary is rebuilt, the facts of the old one."""
