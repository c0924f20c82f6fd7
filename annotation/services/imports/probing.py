"""The job that decodes each new file, makes what browsers get of it, and tells the items what it found."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, pairwise, starmap
from multiprocessing.pool import AsyncResult, ThreadPool
from sys import intern
from typing import Any

from django.db.models import QuerySet

from annotation.domain.progress import Progress
from annotation.media.isolation import decoders_for
from annotation.models import Asset, Item, Job, Revision
from annotation.services.db.batches import lists_by
from annotation.services.db.locks import short_transaction
from annotation.services.items.assets import IS_UNCHECKED, probed, save_probed
from annotation.services.items.revisions import recheck_media

_Batch = tuple[list[int], set[str]]
_FILES_AT_ONCE, _ITEMS_AT_ONCE = 100, 1000
# About as much work as starting one more decoder is.
_FILES_FOR_A_DECODER, _BYTES_FOR_A_DECODER = 100, 5_000_000


def run_probe_job(job: Job, progress: Progress) -> dict[str, Any]:
    """Check a benchmark's waiting media. Each batch is saved as it is done, so another attempt goes on from there."""
    assert job.benchmark_id is not None
    waiting = Item.objects.filter(benchmark=job.benchmark_id, awaits_probe=True)
    item_ids = list(waiting.order_by("position").values_list("pk", flat=True))
    done, total = job.done, job.done + len(item_ids)
    progress("Checking media", done, total)
    sizes = _unchecked_sizes(waiting)
    worthwhile = math.ceil(len(sizes) / _FILES_FOR_A_DECODER + sum(sizes.values()) / _BYTES_FOR_A_DECODER)
    with closing(_decoded(_batches(item_ids, waiting, set(sizes)), decoders_for(worthwhile))) as results:
        for batch, assets in results:
            if assets:
                with short_transaction(job.benchmark_id):
                    save_probed(assets)
            recheck_media(job.benchmark_id, batch)
            done += len(batch)
            progress("Checking media", done, total)
    return {"items": done}


def _unchecked_sizes(items: QuerySet[Item]) -> dict[str, int]:
    """Return the size in bytes of each unchecked file that the items use."""
    used = Revision.assets.through.objects.filter(revision__in=items.values("revision")).values("asset")
    return dict(Asset.objects.filter(IS_UNCHECKED, pk__in=used).values_list("pk", "size"))


def _batches(item_ids: Sequence[int], items: QuerySet[Item], unchecked: set[str]) -> Iterator[_Batch]:
    """Yield batches of item ids with their unchecked files. Each file comes with the first item that has it."""
    uses = Revision.assets.through.objects.filter(revision__in=items.values("revision"))
    rows = uses.values_list("revision__item", "asset").iterator()
    files = lists_by((item, intern(asset)) for item, asset in rows if asset in unchecked)
    batch, own = [], set[str]()
    for item in item_ids:
        batch.append(item)
        own |= unchecked.intersection(files.pop(item, ()))
        if len(own) >= _FILES_AT_ONCE or len(batch) == _ITEMS_AT_ONCE or item == item_ids[-1]:
            yield batch, own
            unchecked -= own
            batch, own = [], set()


def _decoded(work: Iterable[_Batch], decoders: int) -> Generator[tuple[list[int], list[Asset]], None, None]:
    """Decode each batch's files. The decoders work a batch ahead, so that they never wait for the database."""

    def begin(items: list[int], files: set[str]) -> tuple[list[int], list[AsyncResult[Asset]]]:
        assets = Asset.objects.filter(IS_UNCHECKED, pk__in=files).order_by("pk") if files else ()
        return items, [pool.apply_async(probed, [asset]) for asset in assets]

    # Not ThreadPoolExecutor, whose threads would keep a process that is told to stop waiting for a slow file.
    with ThreadPool(decoders) as pool:
        for (batch, results), _ in pairwise(starmap(begin, chain(work, [([], set())]))):
            yield batch, [result.get() for result in results]
