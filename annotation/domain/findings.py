from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from annotation.domain.item import Content


@dataclass(frozen=True)
class Subject:
    """What a check looks at."""

    content: Content
    media_faults: Mapping[str, str] = field(default_factory=dict)
    """Why an asset cannot be used, by its hash."""


@dataclass(frozen=True)
class Check:
    id: str
    title: str
    advice: str
    notice: Callable[[Subject], Iterable[str]]
    """Yields one sentence for each fault."""
    blocks_validation: bool = True
    blocks_asking: bool = False
    """The item cannot be shown or scored."""


@dataclass(frozen=True)
class Noticed:
    check: Check
    message: str
