"""Stored files, in a folder or on S3. Nothing outside this module knows which."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage, storages

CHUNK_BYTES = 256 * 1024


class FolderStorage(FileSystemStorage):
    """Writes a file whole or not at all, and over an earlier one, as S3 does."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File[bytes]) -> str:
        target = Path(self.path(name))
        target.parent.mkdir(parents=True, exist_ok=True)
        handle, draft = tempfile.mkstemp(dir=target.parent, prefix=".part-")
        try:
            with os.fdopen(handle, "wb") as file:
                file.writelines(content.chunks(CHUNK_BYTES))
            Path(draft).replace(target)
        finally:
            Path(draft).unlink(missing_ok=True)
        return name


def put(name: str, file: IO[bytes]) -> None:
    storages["default"].save(name, File(file, name))


def delete(name: str) -> None:
    storages["default"].delete(name)


def read(name: str, span: range) -> Iterator[bytes]:
    """Opens the file at once, so that a store that is away fails before a reply has begun."""
    if not span:
        return iter(())
    storage: Any = storages["default"]
    if isinstance(storage, FileSystemStorage):
        source = Path(storage.path(name)).open("rb")  # noqa: SIM115
        source.seek(span.start)
    else:
        # The storage's own open() would download the whole object first.
        reply = storage.connection.meta.client.get_object(
            Bucket=storage.bucket_name, Key=name, Range=f"bytes={span.start}-{span.stop - 1}"
        )
        source = reply["Body"]
    return _chunks(source, len(span), name)


def _chunks(source: IO[bytes], length: int, name: str) -> Iterator[bytes]:
    with closing(source):
        while length:
            chunk = source.read(min(CHUNK_BYTES, length))
            if not chunk:
                raise OSError(f"The stored file {name} is shorter than it was.")
            length -= len(chunk)
            yield chunk


@contextmanager
def opened(name: str) -> Iterator[IO[bytes]]:
    with storages["default"].open(name) as file:
        assert file.file is not None
        yield file.file


def fetch(name: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with opened(name) as source, target.open("wb") as file:
        shutil.copyfileobj(source, file)


def path_of(name: str) -> Path | None:
    """Where it lies on this machine, if it does."""
    storage = storages["default"]
    return Path(storage.path(name)) if isinstance(storage, FileSystemStorage) else None


def names_older_than(folder: str, moment: datetime) -> Iterator[str]:
    storage = storages["default"]
    with suppress(FileNotFoundError):
        for name in storage.listdir(folder)[1]:
            if storage.get_modified_time(f"{folder}/{name}") < moment:
                yield f"{folder}/{name}"


def failures() -> tuple[type[Exception], ...]:
    """The errors that mean the disk or the store is at fault, and not the request."""
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    return OSError, Boto3Error, BotoCoreError, ClientError
