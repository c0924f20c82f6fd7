"""Long writes go into a hidden benchmark, a turn at a time. One short transaction then moves them to where they belong.

What is to change an existing item hangs on a stand-in: an item of the draft whose `replaces` names the real one.
"""

import secrets
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import DatabaseError
from django.db.models import Max, Model, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from annotation.domain.errors import Refusal
from annotation.models import Answer, Benchmark, Decision, Item, Output, Revision, Translation, Unit
from annotation.services.batches import batches
from annotation.services.deletion.cascade import delete_with_dependents
from annotation.services.locks import turn

ABANDONED_AFTER = timedelta(hours=1)
_DISCARDED = "discarded"


@dataclass(frozen=True)
class Draft:
    holder: Benchmark
    subject: str

    @contextmanager
    def turn(self, benchmark: Benchmark | None = None) -> Iterator[None]:
        """With a real benchmark, under its lock too."""
        with turn((benchmark or self.holder).pk):
            if not Benchmark.every.filter(pk=self.holder.pk, draft_of=self.subject).update(created_at=timezone.now()):
                raise Refusal(f"Work on {self.subject} was started again elsewhere, so this attempt saved nothing.")
            yield

    @property
    def stand_ins(self) -> QuerySet[Item]:
        return Item.objects.filter(benchmark=self.holder, replaces__isnull=False)

    def hand_over(self, model: type[Model]) -> None:
        """Give the stand-ins' rows to the real items."""
        real = Subquery(Item.objects.filter(pk=OuterRef("item")).values("replaces"))
        model._base_manager.filter(item__in=self.stand_ins).update(item=real)

    def publish_as(self, name: str) -> Benchmark:
        """Within a turn. Raises IntegrityError if the name is taken."""
        self.holder.name, self.holder.draft_of = name, ""
        self.holder.save(update_fields=["name", "draft_of"])
        return self.holder


@contextmanager
def drafting(subject: str, **facts: Any) -> Iterator[Draft]:
    """Takes the place of any earlier draft of the subject. What is still in it at the end is deleted."""
    discard(Q(draft_of=subject))
    holder = Benchmark.every.create(**{"layout": {}, **facts}, name=secrets.token_hex(20), draft_of=subject)
    try:
        yield Draft(holder, subject)
    finally:
        # With the database away, the next draft or sweep does it.
        with suppress(DatabaseError):
            discard(Q(pk=holder.pk))


def discard(which: Q | None = None) -> None:
    """These drafts, and all that a killed process left long ago."""
    left = Q(draft_of=_DISCARDED) | Q(created_at__lt=timezone.now() - ABANDONED_AFTER)
    doomed = Benchmark.every.exclude(draft_of="").filter(left | (which or Q()))
    for pk in list(doomed.values_list("pk", flat=True)):
        with turn(pk):
            # It may have been published since it was listed.
            if not doomed.filter(pk=pk).update(draft_of=_DISCARDED):
                continue
        delete_in_turns(pk, Unit.every.filter(study__benchmark=pk))
        delete_in_turns(pk, Output.objects.filter(run__benchmark=pk))
        delete_in_turns(pk, Translation.objects.filter(item__benchmark=pk))
        delete_in_turns(pk, Item.objects.filter(benchmark=pk))
        with turn(pk):
            Benchmark.every.filter(pk=pk).delete()


def delete_in_turns(benchmark_id: int, rows: QuerySet[Any]) -> None:
    for batch in batches(list(rows.values_list("pk", flat=True))):
        with turn(benchmark_id):
            delete_with_dependents(rows.model._base_manager.filter(pk__in=batch))


class Watch:
    """Tells what people have changed in a benchmark while a draft was prepared from it, without its lock."""

    def __init__(self, benchmark: Benchmark, language: str = "") -> None:
        """With a language, uploads in other languages do not matter."""
        self._benchmark, self._language = benchmark, language
        with turn(benchmark.pk):
            self._switches = self._relevant_switches()
            models = (Revision, Translation, Decision, Answer)
            self._last = {model: model._base_manager.aggregate(last=Max("pk", default=0))["last"] for model in models}

    def has_missed_a_switch(self) -> bool:
        return self._relevant_switches() != self._switches

    def changed_among(self, item_ids: Set[int]) -> set[int]:
        """Edited, ruled on, or with an edit proposed. Callers hold the benchmark's lock."""
        new: dict[Any, QuerySet[Any]] = {m: m._base_manager.filter(pk__gt=last) for m, last in self._last.items()}
        proposed = new.pop(Answer).filter(data__has_key="texts").values_list("hold__unit__item", flat=True)
        changed = set(proposed).union(*(rows.values_list("item", flat=True) for rows in new.values()))
        return changed & item_ids

    def note_switch(self) -> None:
        """Rows that are moved in keep their old ids, so other watches must be told."""
        switches = self._all_switches()
        switches[self._language] = switches.get(self._language, 0) + 1
        Benchmark.objects.filter(pk=self._benchmark.pk).update(switches=switches)

    def _relevant_switches(self) -> dict[str, int]:
        return {
            code: n for code, n in self._all_switches().items() if not self._language or code in ("", self._language)
        }

    def _all_switches(self) -> dict[str, int]:
        switches = Benchmark.objects.filter(pk=self._benchmark.pk).values_list("switches", flat=True).first()
        if switches is None:
            raise Refusal(f"{self._benchmark.name} has been deleted.")
        return dict(switches)
