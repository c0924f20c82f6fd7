"""Files that an admin has put in Earmark's bucket, copied to a temporary folder for an import to read."""

import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from annotation.domain.errors import BadFile, Refusal
from annotation.domain.progress import Progress, no_progress
from annotation.domain.text import require_storable
from annotation.files.media_paths import is_hidden
from annotation.services.accounts.access import Actor, require_admin
from annotation.services.db.batches import batches
from annotation.services.storage import store

if TYPE_CHECKING:
    from annotation.services.storage.s3 import BucketStorage

SCHEME = "s3://"
_THREADS = 8
_MAX_KEY_BYTES, _MAX_NAME_BYTES = 1024, 255


@dataclass(frozen=True)
class BucketSource:
    key: str

    @property
    def name(self) -> str:
        return PurePosixPath(self.key).name


def is_open_to(actor: Actor) -> bool:
    return actor.is_admin and store.bucket() is not None


def source_at(actor: Actor, text: str) -> BucketSource:
    """Find the file or folder that `text` names: a key or a prefix, with or without s3://BUCKET/ before it."""
    # The bucket holds every benchmark's files, and the owner of one must not read another's.
    require_admin(actor)
    name = _bucket().bucket_name
    key = require_storable(text, "The place in the bucket").removeprefix(f"{SCHEME}{name}/").removesuffix("/")
    if key in ("", f"{SCHEME}{name}"):
        raise Refusal(f"Name a file or a folder inside the bucket, such as {SCHEME}{name}/incoming/benchmark.")
    if "://" in key:
        raise BadFile(text, f"Earmark reads only from its own bucket. Copy the files to {SCHEME}{name}/incoming/.")
    if not _is_plain(key):
        raise BadFile(text, "it is not a plain path, such as incoming/benchmark.")
    if key.partition("/")[0] in store.OWN_FOLDERS:
        raise BadFile(text, "Earmark keeps its own files there. Put yours in another folder, such as incoming/.")
    if _size_of(key) is None and next(_files_under(key), None) is None:
        raise BadFile(text, f"there is no such file or folder in the bucket {name}. Check the path.")
    return BucketSource(key)


@contextmanager
def copied(source: BucketSource, progress: Progress = no_progress, *, with_neighbours: bool = False) -> Iterator[Path]:
    """Copy the source to a temporary folder. `with_neighbours` adds a data file's whole folder, for its media."""
    size, folder = _size_of(source.key), source.key.rpartition("/")[0]
    sizes = dict(_files_under(source.key)) if size is None else {source.key: size}
    if size is not None and with_neighbours and folder and not source.key.lower().endswith(".zip"):
        sizes = dict(_files_under(folder)) | sizes
    if not sizes:
        raise BadFile(source.key, "it is no longer in the bucket.")
    with tempfile.TemporaryDirectory(prefix="earmark-") as scratch:
        _require_copyable(source, sizes, scratch)
        _download(list(sizes), Path(scratch), progress)
        yield Path(scratch, source.key)


@contextmanager
def on_disk(actor: Actor, text: str, progress: Progress, *, with_neighbours: bool = False) -> Iterator[Path]:
    """Give a local path for a command's argument, which names either a place in the bucket or a path."""
    if "://" in text:
        with copied(source_at(actor, text), progress, with_neighbours=with_neighbours) as path:
            yield path
    else:
        yield Path(text)


def _bucket() -> "BucketStorage":
    if bucket := store.bucket():
        return bucket
    raise Refusal("Earmark reads from no URL, and from a bucket only where EARMARK_S3_BUCKET names it.")


def _is_plain(key: str) -> bool:
    """Tell whether a key is safe as a path. A key is any text, so it could lead out of the folder it is copied to."""
    parts = key.split("/")
    are_names = all(part not in ("", ".", "..") and len(part.encode()) <= _MAX_NAME_BYTES for part in parts)
    return are_names and len(key.encode()) <= _MAX_KEY_BYTES and not {"\\", "\0"} & set(key) and key[1:2] != ":"


def _listing(prefix: str, **paging: int) -> Iterator[tuple[str, int]]:
    bucket = _bucket()
    pages = bucket.reader.get_paginator("list_objects_v2")
    for page in pages.paginate(Bucket=bucket.bucket_name, Prefix=prefix, PaginationConfig=paging):
        yield from ((entry["Key"], entry["Size"]) for entry in page.get("Contents", ()))


def _size_of(key: str) -> int | None:
    """Return a file's size, or None if it is absent. Uses a listing, as some stores call a folder an empty file."""
    found, size = next(_listing(key, PageSize=1, MaxItems=1), ("", 0))
    return size if found == key else None


def _files_under(folder: str) -> Iterator[tuple[str, int]]:
    for key, size in _listing(f"{folder}/"):
        if key.endswith("/"):
            continue
        if not (key.startswith(f"{folder}/") and _is_plain(key)):
            raise BadFile(key, "this name in the bucket is not a plain path. Rename or remove the file.")
        if not is_hidden(PurePosixPath(key).name):
            yield key, size


def _require_copyable(source: BucketSource, sizes: dict[str, int], scratch: str) -> None:
    folders = {str(folder) for key in sizes for folder in PurePosixPath(key).parents}
    if both := folders & sizes.keys():
        raise BadFile(min(both), "the bucket has both a file and a folder of this name. Rename one of them.")
    needed, free = sum(sizes.values()), shutil.disk_usage(scratch).free
    if needed > free:
        sizes_in_words = f"it takes {needed / 1e6:,.0f} MB, and the temporary folder has {free / 1e6:,.0f} MB free"
        raise BadFile(source.key, f"{sizes_in_words}. Give the benchmark a folder of its own, or make room.")


def _download(keys: list[str], scratch: Path, progress: Progress) -> None:
    bucket, done = _bucket(), 0
    client = bucket.connection.meta.client

    def fetch(key: str) -> None:
        target = scratch / key
        target.parent.mkdir(parents=True, exist_ok=True)
        with client.get_object(Bucket=bucket.bucket_name, Key=key)["Body"] as body, target.open("wb") as file:
            shutil.copyfileobj(body, file, store.CHUNK_BYTES)

    with ThreadPoolExecutor(_THREADS) as pool:
        for batch in batches(keys, 10 * _THREADS):
            done += len(list(pool.map(fetch, batch)))
            progress("Copying from the bucket", done, len(keys))
