"""Put back what the store has lost, from the same files given again."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from annotation.domain.progress import Progress
from annotation.media.facts import BrokenMedia
from annotation.models import Asset
from annotation.services.db.batches import batches
from annotation.services.items.assets import PROBED_FIELDS, make_ready
from annotation.services.storage import store


def lost_among(hashes: Iterable[str], progress: Progress) -> set[str]:
    """Return the known assets whose original, playback copy or thumbnail is not in the store."""
    lost, wanted, done = set[str](), sorted(set(hashes)), 0
    for batch in batches(wanted):
        known = Asset.objects.filter(pk__in=batch).only("playback_size", "thumbnail_size")
        owners = {name: asset.pk for asset in known for name in asset.stored_names}
        lost |= {owners[name] for name in store.missing(owners)}
        done += len(batch)
        progress("Looking for stored media", done, len(wanted))
    return lost


def put_back(files: Sequence[tuple[Asset, Path]], lost: set[str]) -> set[str]:
    """Store again the lost assets that are among the files, and return their hashes."""
    sources = {asset.pk: path for asset, path in files if asset.pk in lost}
    for sha256, path in sources.items():
        asset = Asset.objects.get(pk=sha256)
        store.put_files([(asset.stored_name, path)])
        if store.missing(asset.stored_names):
            # It was decoded before, so a fault now is the decoder's, and must not stop the other files.
            with suppress(BrokenMedia):
                make_ready(asset, path)
                asset.save(update_fields=PROBED_FIELDS)
    return set(sources)
