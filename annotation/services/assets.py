"""Look assets up, make them ready to be served, and store the ones that editors upload."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import PurePosixPath
from typing import IO

from annotation.domain.errors import NotFound, Refusal
from annotation.domain.item import Content, Media
from annotation.files.media_paths import is_contained, path_parts
from annotation.media.probe import BrokenMedia, Probe, prepared
from annotation.media.sniff import locate
from annotation.models import Asset, Benchmark, Role
from annotation.services import store
from annotation.services.access import Actor, require_role
from annotation.services.batches import batches
from annotation.services.intake import identify

PROBED_FIELDS = [
    *("state", "fault", "playback_size", "playback_content_type", "playback_note", "thumbnail_size"),
    *(field.name for field in fields(Probe)),
]


@dataclass(frozen=True)
class ServedFile:
    stored_name: str
    size: int
    content_type: str


def make_ready(asset: Asset, file: IO[bytes]) -> None:
    """Store the playback copy and thumbnail, and fill in PROBED_FIELDS without saving them. Raises BrokenMedia."""
    with prepared(file) as result:
        if playback := result.playback:
            asset.playback_size = playback.file.seek(0, io.SEEK_END)
            asset.playback_content_type, asset.playback_note = playback.content_type, playback.note
            playback.file.seek(0)
            store.put(asset.playback_name, playback.file)
    if result.thumbnail:
        store.put(asset.thumbnail_name, io.BytesIO(result.thumbnail))
    for name, value in vars(result.probe).items():
        setattr(asset, name, value)
    asset.thumbnail_size, asset.state = len(result.thumbnail), Asset.State.READY


def served_file(asset: Asset, *, thumbnail: bool = False) -> ServedFile:
    # Until it is probed, nobody knows what tags the original holds.
    if asset.state != Asset.State.READY:
        raise NotFound("There is no such file.")
    if thumbnail and asset.thumbnail_size:
        return ServedFile(asset.thumbnail_name, asset.thumbnail_size, "image/webp")
    if asset.playback_size:
        return ServedFile(asset.playback_name, asset.playback_size, asset.playback_content_type)
    return ServedFile(asset.stored_name, asset.size, asset.content_type)


def replacement_for(old: Media, file: IO[bytes], shown_name: str) -> Media:
    """Store a file that an editor uploaded. It gets a path of its own, since other items may share the old one."""
    asset, is_image = identify(file)
    if asset.sha256 == old.asset:
        return old
    try:
        make_ready(asset, file)
    except BrokenMedia as fault:
        raise Refusal(f"{shown_name} cannot be used: {fault}. Choose another file.") from fault
    container, _ = locate(file)
    file.seek(0)
    store.put(asset.stored_name, file)
    learnt = {name: getattr(asset, name) for name in PROBED_FIELDS}
    Asset.objects.update_or_create(pk=asset.pk, defaults={"size": asset.size, **learnt})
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
