"""Tell the packages above that items changed. `services/subscribers.py` lists what each of them then does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from django.utils.module_loading import import_string

from annotation.domain.item import Content
from annotation.models import Item
from annotation.services.accounts.access import Actor
from annotation.services.db.locks import require_lock

# The list is found by name, as Django finds the routes. So no process can forget it, and none loads it at its start.
_SUBSCRIBERS = "annotation.services.subscribers.SUBSCRIBERS"


class ItemEvent(Enum):
    EDITED = auto()
    REVIEWED = auto()
    """A decision or a sole reviewer's edit has been recorded, after any change that it made."""
    IMPORTED = auto()
    """A new version of the file changed the items. It has checked their translations already."""
    RETAGGED = auto()
    """The items got a new tag value from a bulk action or a split, and did not change otherwise."""
    RECHECKED = auto()
    """The items' findings were brought up to date, or their media was probed."""
    DROPPED = auto()
    RESTORED = auto()
    IMAGES_WILL_CHANGE = auto()
    """Announced before IMAGES_CHANGED, while the items still have their old revisions."""
    IMAGES_CHANGED = auto()
    """The items got other illustrations, and not from their review."""


@dataclass(frozen=True)
class ItemChange:
    event: ItemEvent
    benchmark_id: int
    item_ids: Sequence[int]
    actor: Actor = field(default_factory=Actor)
    reason: str = ""
    is_from_review: bool = False
    """Whether a review made this edit. REVIEWED then follows, once it is known what the review accepts."""
    content_after: Callable[[Item], Content] = lambda item: item.current.content


def announce(change: ItemChange) -> None:
    """Run the change's subscribers in order, in the caller's transaction."""
    require_lock(change.benchmark_id)
    for events, subscriber in import_string(_SUBSCRIBERS) if change.item_ids else ():
        if change.event in events:
            subscriber(change)
