"""The job that decodes each new file, makes what browsers get of it, and tells the items what it found."""

import math
import os
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, nullcontext
from itertools import pairwise
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from annotation.media.facts import BrokenMedia
from annotation.media.isolation import DECODER_FAULT
from annotation.models import Asset, Item, Job
from annotation.services import store
from annotation.services.batches import batches
from annotation.services.items.assets import PROBED_FIELDS, make_ready
from annotation.services.items.revisions import recheck
from annotation.services.jobs import Progress
from annotation.services.locks import writing

_ITEMS_AT_ONCE = 100
# About as much work as starting one more decoder is.
_FILES_FOR_A_DECODER, _BYTES_FOR_A_DECODER = 100, 5_000_000


def run_probe_job(job: Job, progress: Progress) -> dict[str, Any]:
    """Each batch is saved as it is done, so another attempt goes on from there."""
    assert job.benchmark_id is not None
    waiting = Item.objects.filter(benchmark=job.benchmark_id, awaits_probe=True)
    item_ids = list(waiting.order_by("position").values_list("pk", flat=True))
    done, total = job.done, job.done + len(item_ids)
    progress("Checking media", done, total)
    with closing(_decoded(item_ids, _decoders_for(waiting))) as results:
        for batch, assets in results:
            with writing(job.benchmark_id):
                # Many times quicker than bulk_update.
                Asset.objects.bulk_create(
                    assets, update_conflicts=True, unique_fields=["sha256"], update_fields=PROBED_FIELDS
                )
                recheck(list(Item.objects.filter(pk__in=batch).select_related("revision")))
            done += len(batch)
            progress("Checking media", done, total)
    return {"items": done}


def _unchecked(items: QuerySet[Item]) -> QuerySet[Asset]:
    """With those on which the decoder crashed or ran out of time, since that may have been the machine's fault."""
    used = Asset.objects.filter(revisions__in=items.values("revision")).values("pk")
    return Asset.objects.filter(pk__in=used).filter(Q(state=Asset.State.PENDING) | Q(fault__startswith=DECODER_FAULT))


def _decoders_for(items: QuerySet[Item]) -> int:
    work = _unchecked(items).aggregate(files=Count("pk"), size=Sum("size", default=0))
    worthwhile = math.ceil(work["files"] / _FILES_FOR_A_DECODER + work["size"] / _BYTES_FOR_A_DECODER)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(cores, worthwhile), 1)


def _decoded(item_ids: Sequence[int], decoders: int) -> Generator[tuple[list[int], list[Asset]], None, None]:
    """Batches of items with their files. The decoders work a batch ahead, so that they never wait for the database."""
    pool, seen = ThreadPoolExecutor(decoders), set[str]()

    def begin(batch: list[int]) -> tuple[list[int], list[Future[Asset]]]:
        assets = [each for each in _unchecked(Item.objects.filter(pk__in=batch)).order_by("pk") if each.pk not in seen]
        seen.update(asset.pk for asset in assets)
        return batch, [pool.submit(_probed, asset) for asset in assets]

    try:
        for (batch, futures), _ in pairwise(map(begin, [*batches(item_ids, _ITEMS_AT_ONCE), []])):
            yield batch, [future.result() for future in futures]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _probed(asset: Asset) -> Asset:
    path = store.path_of(asset.stored_name)
    with nullcontext(path) if path else store.opened(asset.stored_name) as source:
        try:
            make_ready(asset, source)
        except BrokenMedia as fault:
            asset.state, asset.fault = Asset.State.BROKEN, str(fault)
    return asset
