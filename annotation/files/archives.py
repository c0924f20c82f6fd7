"""Zip files, in and out."""

import errno
import io
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from annotation.domain.errors import BadFile
from annotation.files.code_pages import likely_code_pages
from annotation.files.media_paths import is_contained, path_parts

MAX_MEMBERS = 1_000_000
MAX_UNPACKED_BYTES = 100 * 2**30
# Silence compresses enormously, so the ratio counts only once the result is large.
MAX_EXPANSION, EXPANSION_FLOOR = 200, 2**30
_UTF8_NAMES = 0x800


def is_zip(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def unpack(archive: Path, folder: Path, progress: Callable[[int, int], None]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    name = ""
    try:
        with zipfile.ZipFile(archive) as source:
            members = _files_in(source, archive)
            for done, (name, member) in enumerate(members.items(), 1):
                target = folder.joinpath(*path_parts(name))
                target.parent.mkdir(parents=True, exist_ok=True)
                with source.open(member) as packed, target.open("xb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
                progress(done, len(members))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError) as error:
        # A full disk is no fault of the zip.
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise
        cause = getattr(error, "strerror", None) or error
        raise BadFile(archive.name, f"{name or 'it'} cannot be unpacked ({cause}). Make the zip again.") from error


def _files_in(source: zipfile.ZipFile, archive: Path) -> dict[str, zipfile.ZipInfo]:
    members = source.infolist()
    size = sum(member.file_size for member in members)
    allowed = min(MAX_UNPACKED_BYTES, max(EXPANSION_FLOOR, MAX_EXPANSION * archive.stat().st_size))
    if len(members) > MAX_MEMBERS or size > allowed:
        raise BadFile(archive.name, "it unpacks to too much. Unpack it yourself and import the folder by command.")
    files = {}
    encoding = _encoding_of_names(members)
    for member in members:
        name = member.filename if member.flag_bits & _UTF8_NAMES else member.filename.encode("cp437").decode(encoding)
        parts = path_parts(name)
        if not is_contained(name):
            raise BadFile(archive.name, f"{name} leads outside the zip. Make the zip again from inside its folder.")
        if not parts or name.endswith(("/", "\\")) or "__MACOSX" in parts or stat.S_ISLNK(member.external_attr >> 16):
            continue
        if member.flag_bits & 1:
            raise BadFile(archive.name, f"{name} is encrypted. Make the zip again without a password.")
        files[name] = member
    return files


def _encoding_of_names(members: Iterable[zipfile.ZipInfo]) -> str:
    """macOS and Linux write UTF-8 without the flag that says so, and Windows writes its console's code page."""
    names = b"\n".join(member.filename.encode("cp437") for member in members if not member.flag_bits & _UTF8_NAMES)
    try:
        names.decode()
    except UnicodeError:
        pages = likely_code_pages(names)
        return pages[0] if len(pages) == 1 and not pages[0].startswith("cp125") else "cp850"
    return "utf-8"


class Pipe(io.RawIOBase):
    """Takes what a writer writes, for a generator to pass on."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)
