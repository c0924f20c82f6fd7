"""The files that a stored bundle lists as its members."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from annotation.files.packed_rows import unpacked
from annotation.services.storage import store


class FileRole(StrEnum):
    DATA = "data"
    MEDIA = "media"
    UNTAGGED = "untagged"
    """A copy of an asset without its tags, which the bundle stores itself."""
    OTHER = "other"


class BundleFile(NamedTuple):
    name: str
    role: str
    size: int
    crc32: int
    sha256: str
    source: str | bytes
    """The file's name in the store, or the file's own bytes."""
    content_type: str = "application/octet-stream"

    def read(self, span: range) -> Iterator[bytes]:
        if isinstance(self.source, bytes):
            return iter([self.source[span.start : span.stop]])
        return store.read(self.source, span)


def own_files(members: bytes | memoryview | None) -> list[str]:
    """Return the names of the stored files in a bundle's `members` that belong to no asset."""
    return [str(member.source) for member in files_in(members) if member.role != FileRole.MEDIA]


def files_in(members: bytes | memoryview | None) -> Iterator[BundleFile]:
    return map(BundleFile._make, unpacked(members or b""))
