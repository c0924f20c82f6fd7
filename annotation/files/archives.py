import errno
import io
import shutil
import stat
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from annotation.domain.errors import BadFile
from annotation.files.limits import unpacks_to_too_much
from annotation.files.media_paths import is_contained, path_parts
from annotation.files.text import NotText, clean_encoding

MAX_MEMBERS = 1_000_000
_UTF8_NAMES = 0x800


def is_zip(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


def unpack(archive: Path, folder: Path, progress: Callable[[int, int], None], encoding: str = "") -> None:
    """Unpack a zip into a folder. `encoding` is that of the names that the zip does not mark as UTF-8."""
    folder.mkdir(parents=True, exist_ok=True)
    name, encoding = "", clean_encoding(encoding, "zip_encoding") or "utf-8"
    try:
        with _opened(archive, encoding) as source:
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


def _opened(archive: Path, encoding: str) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(archive, metadata_encoding=encoding)
    except UnicodeDecodeError as error:
        raise _unreadable_names(archive, encoding) from error


def _files_in(source: zipfile.ZipFile, archive: Path) -> dict[str, zipfile.ZipInfo]:
    members = source.infolist()
    size = sum(member.file_size for member in members)
    if len(members) > MAX_MEMBERS or unpacks_to_too_much(archive.stat().st_size, size):
        raise BadFile(archive.name, "it unpacks to too much. Unpack it yourself and import the folder by command.")
    files = {}
    for member in members:
        name = member.filename
        parts = path_parts(name)
        if not is_contained(name):
            raise BadFile(archive.name, f"{name} leads outside the zip. Make the zip again from inside its folder.")
        if not parts or name.endswith(("/", "\\")) or "__MACOSX" in parts or stat.S_ISLNK(member.external_attr >> 16):
            continue
        if member.flag_bits & 1:
            raise BadFile(archive.name, f"{name} is encrypted. Make the zip again without a password.")
        files[name] = member
    return files


def _unreadable_names(archive: Path, encoding: str) -> NotText:
    # Code page 437 gives every byte a character, so it gives the names back as they were written.
    with zipfile.ZipFile(archive, metadata_encoding="cp437") as source:
        names = [each.filename.encode("cp437") for each in source.infolist() if not each.flag_bits & _UTF8_NAMES]
    cause = (
        f"the names of its files are not {encoding.upper()} text. Name their encoding (--zip-encoding), "
        "such as cp850 or cp932, or make the zip again with UTF-8 names."
    )
    return NotText(archive.name, cause, b"\n".join(name for name in names if not name.isascii()), in_zip=True)


class Pipe(io.RawIOBase):
    """A file that collects what is written to it, for a generator to pass on."""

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
