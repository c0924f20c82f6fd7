"""Find the media files that a benchmark names, and take them into the store."""

import hashlib
import tempfile
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from annotation.domain.errors import BadFile
from annotation.domain.item import Media
from annotation.files.archives import is_zip, unpack
from annotation.files.media_paths import find_media, with_wrappers
from annotation.media.sniff import HEAD_BYTES, sniff
from annotation.models import Asset
from annotation.services import store
from annotation.services.batches import batches
from annotation.services.jobs import Progress

_IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


@contextmanager
def as_folder(path: Path, progress: Progress) -> Iterator[Path]:
    """The folder itself, or a zip unpacked for as long as it is needed."""
    if path.is_dir():
        yield path
    elif is_zip(path):
        with tempfile.TemporaryDirectory(prefix="earmark-") as folder:
            unpack(path, Path(folder), partial(progress, "Unpacking"))
            yield Path(folder)
    elif path.exists():
        raise BadFile(path.name, "media must come as a folder or a zip.")
    else:
        raise BadFile(str(path), "there is no such folder. Check the path.")


def locate(
    paths: Iterable[str], folders: Sequence[Path], progress: Progress, only: Container[str] | None = None
) -> tuple[dict[str, Media], list[tuple[Asset, Path]]]:
    """Each path's media, which has no asset if there is no file, and the distinct files behind them."""
    media = {path: Media(path, is_image=path.lower().endswith(_IMAGE_SUFFIXES)) for path in paths}
    found = find_media(media, [inner for folder in folders for inner in with_wrappers(folder)])
    found = {path: hit for path, hit in found.items() if only is None or path in only}
    files = {}
    for done, (path, hit) in enumerate(found.items(), 1):
        try:
            with hit.file.open("rb") as file:
                asset, is_image = identify(file)
        except OSError as error:
            raise BadFile(str(hit.file), f"it cannot be read ({error.strerror}).") from error
        media[path] = Media(path, asset.sha256, hit.place, is_image)
        files[asset.sha256] = (asset, hit.file)
        progress("Reading media", done, len(found))
    return media, list(files.values())


def take_in(
    paths: Iterable[str], folders: Sequence[Path], progress: Progress, only: Container[str] | None = None
) -> dict[str, Media]:
    media, files = locate(paths, folders, progress, only)
    done = 0
    for batch in batches(files, 50):
        known = set(Asset.objects.filter(pk__in=[asset.pk for asset, _ in batch]).values_list("pk", flat=True))
        # The bytes go first, so that a row never names a file that is not there.
        for asset, source in batch:
            if asset.pk not in known:
                with source.open("rb") as file:
                    store.put(asset.stored_name, file)
        Asset.objects.bulk_create([asset for asset, _ in batch], ignore_conflicts=True)
        done += len(batch)
        progress("Storing media", done, len(files))
    return media


def identify(file: IO[bytes]) -> tuple[Asset, bool]:
    container = sniff(file.read(HEAD_BYTES))
    file.seek(0)
    digest, size = hashlib.sha256(), 0
    while chunk := file.read(store.CHUNK_BYTES):
        digest.update(chunk)
        size += len(chunk)
    file.seek(0)
    return Asset(sha256=digest.hexdigest(), size=size), container is not None and container.is_image
