"""The job that decodes each new file, draws its waveform, and tells the items what it found."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from typing import Any

from annotation.media.probe import BrokenMedia, Probe, probe
from annotation.models import Asset, Item, Job
from annotation.services import store
from annotation.services.batches import batches
from annotation.services.jobs import Progress
from annotation.services.locks import writing
from annotation.services.revisions import recheck

_FILLED = ["state", "fault", *(field.name for field in fields(Probe))]


def run_probe_job(job: Job, progress: Progress) -> dict[str, Any]:
    assert job.benchmark_id is not None
    waiting = Item.objects.filter(benchmark=job.benchmark_id, awaits_probe=True)
    item_ids = list(waiting.order_by("position").values_list("pk", flat=True))
    done = 0
    progress("Checking media", done, len(item_ids))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        for batch in batches(item_ids, 50):
            items = Item.objects.filter(pk__in=batch)
            pending = Asset.objects.filter(state=Asset.State.PENDING, revisions__in=items.values("revision")).distinct()
            probed = list(pool.map(_probed, pending))
            with writing(job.benchmark_id):
                for asset in probed:
                    asset.save(update_fields=_FILLED)
                recheck(list(items.select_related("revision")))
            done += len(batch)
            progress("Checking media", done, len(item_ids))
    return {"items": done}


def _probed(asset: Asset) -> Asset:
    try:
        with store.opened(asset.stored_name) as file:
            for name, value in vars(probe(file)).items():
                setattr(asset, name, value)
        asset.state = Asset.State.READY
    except BrokenMedia as fault:
        asset.state, asset.fault = Asset.State.BROKEN, str(fault)
    return asset
