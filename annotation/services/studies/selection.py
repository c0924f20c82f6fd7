"""What an owner asks a new study to take, and the queue of units that comes of it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import QuerySet

from annotation.domain.errors import Refusal
from annotation.domain.text import require_storable
from annotation.models import Benchmark, Item, Study
from annotation.services.items.browsing import require_tag


@dataclass(frozen=True)
class Selection:
    sample: int | None = None
    stratify: str = ""
    only: tuple[str, str] | None = None
    """A tag and its value."""
    item_ids: Collection[int] | None = None
    languages: Sequence[str] = ()
    runs: Sequence[str] = ()
    judge: str = ""

    def limit_in_words(self) -> str:
        if self.only:
            return f"items with {self.only[0]}: {self.only[1]}"
        return "" if self.item_ids is None else "chosen items"


class Candidate(NamedTuple):
    pk: int
    source_id: str
    language: str
    group: int
    direction: str
    revision: int
    is_translated: bool = False
    output: int | None = None


@dataclass(frozen=True)
class ChosenUnits:
    """A new study's units in the order of its queue. A subclass can store how they were drawn."""

    queue: Sequence[Candidate]
    unsuited: int = 0
    """The number of items left out because they do not suit the protocol."""

    def store_with_units(self, unit_ids: Sequence[int], first: int) -> None:
        """Store what belongs to a batch of new units. They are the part of the queue that starts at index `first`."""

    def store_with_study(self, study: Study) -> None:
        """Store what belongs to the whole study, in the transaction that makes it appear."""


def eligible(benchmark: Benchmark, wanted: Selection) -> QuerySet[Item]:
    items = benchmark.items.filter(is_dropped=False)
    if wanted.item_ids is not None:
        items = items.filter(pk__in=wanted.item_ids)
    if wanted.only:
        name, value = wanted.only
        require_tag(benchmark, name)
        items = items.filter(tags__name=name, tags__value=require_storable(value, "The tag"))
        if not items.exists():
            raise Refusal(f"No item has the tag {name} with the value {value!r}.", field="only")
    return items
