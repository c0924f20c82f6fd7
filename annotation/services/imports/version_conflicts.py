"""Items that were edited here and then changed otherwise by a new version. The edit stands until an owner chooses."""

import hashlib
from collections.abc import Sequence
from functools import partial
from itertools import islice
from operator import attrgetter

from django.db.models import QuerySet

from annotation.domain.changes import Change
from annotation.domain.errors import Refusal
from annotation.domain.progress import Progress, no_progress
from annotation.models import Benchmark, Item, Role
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.locks import in_short_transactions, lock_benchmark
from annotation.services.items.editing import require_unchanged
from annotation.services.items.history import clash_of, version_in_file
from annotation.services.items.revisions import add_revision


def open_clashes(benchmark: Benchmark) -> list[tuple[Item, list[Change]]]:
    # Sorted here, or SQLite would go through all the items in their order.
    items = sorted(possible_clashes(benchmark), key=attrgetter("position"))
    return [(item, changes) for item in items if (changes := clash_of(item))]


def count_clashes(benchmark: Benchmark, most: int) -> int:
    """Count the open conflicts, and stop at `most`, since each item has to be read."""
    return sum(1 for _ in islice(filter(clash_of, possible_clashes(benchmark).iterator(500)), most))


def possible_clashes(benchmark: Benchmark) -> QuerySet[Item]:
    """Return the items with a conflict that nobody has settled. A later edit may have made it moot."""
    return benchmark.items.present().filter(clashed_at__isnull=False).select_related("revision")


def digest_of(clashes: Sequence[tuple[Item, list[Change]]]) -> str:
    """Return a hash that differs once any of these conflicts is other than it was shown."""
    return hashlib.sha256(repr([(item.pk, changes) for item, changes in clashes]).encode()).hexdigest()


def settle(actor: Actor, item: Item, base: int, *, take_file: bool) -> None:
    """Settle a conflict: take the file's version or keep the edit. `base` is the revision number that the owner saw."""
    require_role(actor, item.benchmark_id, Role.OWNER)
    with lock_benchmark(item.benchmark_id):
        require_unchanged(item, base)
        item.refresh_from_db(fields=["clashed_at", "source_data", "source_file"])
        if not clash_of(item):
            raise Refusal("This conflict is already settled.")
        _settle(actor, item, take_file)


def settle_all(
    actor: Actor, benchmark: Benchmark, *, take_file: bool, digest: str | None = None, progress: Progress = no_progress
) -> int:
    """Settle every open conflict in the same way, and return their number. `digest` is of those that the owner saw."""
    require_role(actor, benchmark.pk, Role.OWNER)
    clashes, settled = open_clashes(benchmark), []
    if digest not in (None, digest_of(clashes)):
        raise Refusal("The conflicts have changed since you saw them, so nothing was settled. Look at them again.")

    def settle_some(batch: list[tuple[Item, list[Change]]]) -> None:
        items = Item.objects.select_related("revision").in_bulk([item.pk for item, _ in batch])
        for seen, changes in batch:
            # One that someone changes meanwhile stays open.
            if clash_of(items[seen.pk]) == changes:
                _settle(actor, items[seen.pk], take_file)
                settled.append(seen.pk)

    in_short_transactions(benchmark.pk, clashes, settle_some, most=100, report=partial(progress, "Settling"))
    return len(settled)


def _settle(actor: Actor, item: Item, take_file: bool) -> None:
    if take_file:
        add_revision(actor, item, version_in_file(item), f"Took the version in {item.source_file} over the edit")
    else:
        kept = f"Kept the edit over the version in {item.source_file}"
        log.record_for_items(actor, log.Action.DECISION, [(item, kept)], "")
    item.save_with(clashed_at=None)
