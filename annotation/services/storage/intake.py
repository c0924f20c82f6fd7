"""Find the media files that a benchmark names, and take them into the store."""

import os
import tempfile
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from annotation.domain.errors import BadFile
from annotation.domain.item import Content, Media
from annotation.domain.progress import Progress
from annotation.files.archives import is_zip, unpack
from annotation.files.media_paths import find_media, path_parts, type_by_name
from annotation.media.sniff import HEAD_BYTES, sniff
from annotation.models import Asset
from annotation.services.db.batches import batches
from annotation.services.storage import store


@dataclass(frozen=True)
class Stock:
    """The media found for some items. Nothing of it is stored yet."""

    by_path: Mapping[str, Media]
    files: Sequence[tuple[Asset, Path]]

    def fill(self, content: Content, stored: Mapping[str, Media] | None = None) -> Content:
        """Attach the files found to the content's media. Else use `stored`: the benchmark's, by path and place."""

        def filled(named: Media) -> Media:
            if named.asset:
                return named
            found = self.by_path.get(named.path, named)
            known = stored and (stored.get(named.path) or stored.get("/".join(path_parts(named.path))))
            if known and found.asset in (None, known.asset):
                is_moved = found.asset and known.path != named.path
                return found if is_moved else Media(named.path, known.asset, known.place, known.is_image)
            return found

        return content.map_media(filled)


@contextmanager
def as_folder(path: Path, progress: Progress, zip_encoding: str = "") -> Iterator[Path]:
    """Give the folder itself, or unpack a zip into a temporary one."""
    if path.is_dir():
        yield path
    elif is_zip(path):
        with tempfile.TemporaryDirectory(prefix="earmark-") as folder:
            unpack(path, Path(folder), partial(progress, "Unpacking"), zip_encoding)
            yield Path(folder)
    elif path.exists():
        raise BadFile(path.name, "media must come as a folder or a zip.")
    else:
        raise BadFile(str(path), "there is no such folder. Check the path.")


def locate(
    paths: Iterable[str],
    folders: Sequence[Path],
    progress: Progress,
    only: Container[str] | None = None,
    *,
    is_deep: bool = True,
) -> tuple[dict[str, Media], list[tuple[Asset, Path]]]:
    """Find each path's media, which has no asset if there is no file. Return them with the distinct files."""
    named = dict.fromkeys(paths)
    found = find_media(named, folders, is_deep=is_deep)
    found = found if only is None else {path: hit for path, hit in found.items() if path in only}
    media = {path: Media(path, is_image=type_by_name(path) == "image") for path in named if path not in found}
    files: dict[str, tuple[Asset, Path]] = {}
    known: dict[object, tuple[str, bool]] = {}
    for done, (path, hit) in enumerate(found.items(), 1):
        try:
            # Names that are links to one file are read once. Some file systems number no file.
            status = os.stat(hit.file)  # noqa: PTH116
            node = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns) if status.st_ino else hit.file
            if node not in known:
                with Path(hit.file).open("rb") as file:
                    asset, is_image = identify(file)
                known[node], files[asset.sha256] = (asset.sha256, is_image), (asset, Path(hit.file))
        except OSError as error:
            raise BadFile(hit.file, f"it cannot be read ({error.strerror}).") from error
        sha256, is_image = known[node]
        media[path] = Media(path, sha256, hit.place, is_image)
        progress("Reading media", done, len(found))
    return media, list(files.values())


def gather(
    contents: Iterable[Content],
    folders: Sequence[Path],
    embedded: Mapping[str, Path],
    progress: Progress,
    *,
    is_deep: bool = False,
) -> Stock:
    paths = (media.path for content in contents for media in content.all_media() if not media.asset)
    media, files = locate(paths, folders, progress, is_deep=is_deep)
    for path in embedded.values():
        with path.open("rb") as file:
            files.append((identify(file)[0], path))
    return Stock(media, files)


def keep(files: Sequence[tuple[Asset, Path]], progress: Progress) -> None:
    done = 0
    for batch in batches(files, 50):
        known = set(Asset.objects.filter(pk__in=[asset.pk for asset, _ in batch]).values_list("pk", flat=True))
        # The bytes go first, so that a row never names a file that is not there.
        store.put_files((asset.stored_name, source) for asset, source in batch if asset.pk not in known)
        Asset.objects.bulk_create([asset for asset, _ in batch], ignore_conflicts=True)
        done += len(batch)
        progress("Storing media", done, len(files))


def identify(file: IO[bytes]) -> tuple[Asset, bool]:
    container = sniff(file.read(HEAD_BYTES))
    size, crc32, sha256 = store.measure(file)
    return Asset(sha256=sha256, size=size, crc32=crc32), container is not None and container.is_image
