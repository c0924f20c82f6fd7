"""Items that were edited here and then changed otherwise by a new version. The edit stands until an owner chooses."""

from operator import attrgetter

from annotation.domain.changes import Change
from annotation.domain.errors import Refusal
from annotation.models import Benchmark, Item, Role
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_role
from annotation.services.db.locks import lock_benchmark
from annotation.services.items.editing import require_unchanged
from annotation.services.items.history import clash_of
from annotation.services.items.revisions import add_revision


def open_clashes(benchmark: Benchmark) -> list[tuple[Item, list[Change]]]:
    items = benchmark.items.present().filter(clashed_at__isnull=False).select_related("revision")
    # Sorted here, or SQLite would go through all the items in their order.
    return [(item, changes) for item in sorted(items, key=attrgetter("position")) if (changes := clash_of(item))]


def settle(actor: Actor, item: Item, base: int, *, take_file: bool) -> None:
    """Settle a clash: take the file's version or keep the edit. `base` is the revision number that the owner saw."""
    require_role(actor, item.benchmark_id, Role.OWNER)
    with lock_benchmark(item.benchmark_id):
        require_unchanged(item, base)
        item.refresh_from_db(fields=["clashed_at", "source_data", "source_file"])
        if not clash_of(item):
            raise Refusal("This clash is already settled.")
        if take_file:
            add_revision(actor, item, item.source_content, f"Took the version in {item.source_file} over the edit")
        else:
            kept = f"Kept the edit over the version in {item.source_file}"
            log.record_for_items(actor, log.Action.DECISION, [(item, kept)], "")
        item.clashed_at = None
        item.save(update_fields=["clashed_at"])
