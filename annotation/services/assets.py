"""Look assets up, and store the ones that editors upload."""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import IO

from annotation.domain.errors import NotFound, Refusal
from annotation.domain.item import Content, Media
from annotation.files.media_paths import is_contained, path_parts
from annotation.media.probe import BrokenMedia, probe
from annotation.media.sniff import HEAD_BYTES, sniff
from annotation.models import Asset, Benchmark, Role
from annotation.services import store
from annotation.services.access import Actor, require_role
from annotation.services.batches import batches
from annotation.services.intake import identify


def replacement_for(old: Media, file: IO[bytes], shown_name: str) -> Media:
    """Store a file that an editor uploaded. It gets a path of its own, since other items may share the old one."""
    asset, is_image = identify(file)
    if asset.sha256 == old.asset:
        return old
    container = sniff(file.read(HEAD_BYTES))
    file.seek(0)
    try:
        facts = vars(probe(file))
    except BrokenMedia as fault:
        raise Refusal(f"{shown_name} cannot be used: {fault}. Choose another file.") from fault
    assert container is not None
    file.seek(0)
    store.put(asset.stored_name, file)
    Asset.objects.update_or_create(pk=asset.pk, defaults={"size": asset.size, "state": Asset.State.READY, **facts})
    parts = path_parts(old.place or old.path)
    folder = parts[:-1] if is_contained(old.place or old.path) else []
    stem = PurePosixPath(parts[-1]).stem[:100] if parts else "media"
    path = "/".join([*folder, f"{stem}-{asset.sha256[:12]}{container.suffix}"])
    if not is_contained(path):
        path = f"{asset.sha256[:12]}{container.suffix}"
    return Media(f"./{path}" if old.path.startswith("./") else path, asset.sha256, path, is_image)


def assets_of(contents: Iterable[Content]) -> dict[str, Asset]:
    hashes = set().union(*(content.assets() for content in contents))
    return {asset.pk: asset for batch in batches(hashes) for asset in Asset.objects.filter(pk__in=batch)}


def asset_for(actor: Actor, benchmark: Benchmark, sha256: str) -> Asset:
    require_role(actor, benchmark.pk, Role.ADJUDICATOR)
    asset = Asset.objects.filter(pk=sha256, state=Asset.State.READY, revisions__item__benchmark=benchmark).first()
    if asset is None:
        raise NotFound("There is no such file.")
    return asset
