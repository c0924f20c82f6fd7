"""A backup as a zip: tables, stored files, a manifest, and last their checksums. See docs/reference/backup.md."""

import hashlib
import json
import re
import threading
import time
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import IO, Any

from packaging.version import Version

from annotation.domain.errors import BadFile
from annotation.files.archives import Pipe

FORMAT, VERSION = "earmark-backup", 1
MANIFEST, CHECKSUMS, FILES = "manifest.json", "SHA256SUMS", "files/"
_PART = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}"
_MEMBER = re.compile(rf"{MANIFEST}|{CHECKSUMS}|tables/\w+\.jsonl|files/{_PART}(/{_PART}){{1,4}}", re.ASCII)
_MAX_MANIFEST_BYTES = 64 * 2**20
# As much as either database holds in one value.
_MAX_ROW_BYTES = 2**30
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, UnicodeError, OSError)


@dataclass(frozen=True)
class TableEntry:
    columns: list[str]
    rows: int
    last_id: int
    """The highest id that was ever given out, which a deleted row may have had."""


@dataclass(frozen=True)
class Manifest:
    earmark: str
    created_at: str
    database: str
    migrations: list[tuple[str, str]]
    tables: dict[str, TableEntry]
    missing: list[str]
    """Stored files that rows name, and that were not there."""

    @property
    def last_ids(self) -> dict[str, int]:
        return {table: entry.last_id for table, entry in self.tables.items()}


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


class Writer:
    """Writes a backup. Each method yields the next bytes of the zip, so that it can go to a file or a browser."""

    def __init__(self) -> None:
        self._pipe = Pipe()
        self._zip = zipfile.ZipFile(self._pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        self._sums: list[bytes] = []

    def add(self, name: str, chunks: Iterable[bytes]) -> Generator[bytes, None, str]:
        """Add a member to the zip, and return its SHA-256."""
        assert _MEMBER.fullmatch(name), f"A restore would refuse {name}"
        # Media is stored as it is, since most of it is compressed already.
        member = zipfile.ZipInfo(name, time.localtime()[:6]) if name.startswith(FILES) else name
        digest = hashlib.sha256()
        with self._zip.open(member, "w", force_zip64=True) as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
                if drained := self._pipe.drain():
                    yield drained
        self._sums.append(f"{digest.hexdigest()}  {name}\n".encode())
        return digest.hexdigest()

    def finish(self, manifest: Manifest) -> Iterator[bytes]:
        said = {"format": FORMAT, "version": VERSION, **asdict(manifest)}
        yield from self.add(MANIFEST, [json.dumps(said, indent=1).encode()])
        yield from self.add(CHECKSUMS, list(self._sums))
        self._zip.close()
        yield self._pipe.drain()


class Reader:
    """Reads a backup without unpacking it to a path. Trust nothing in it before `verify` has passed."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name, self._counting = name, threading.Lock()
        try:
            self._zip = zipfile.ZipFile(file)
        except (*_UNREADABLE, ValueError) as error:
            raise BadFile(name, "it is not a backup, or it was cut short. Copy it again, or use another.") from error
        self.manifest = self._read_manifest()
        self._members = self._zip.namelist()
        if odd := next((member for member in self._members if not _MEMBER.fullmatch(member)), None):
            raise BadFile(name, f"it holds {odd[:200]!r}, which Earmark never writes. Do not use this file.")
        if len(set(self._members)) < len(self._members):
            raise self.damaged("it holds one name twice")

    def damaged(self, cause: str) -> BadFile:
        return BadFile(self.name, f"it is damaged: {cause}. Copy it again, or use another backup.")

    def verify(self, progress: Callable[[int, int], None]) -> None:
        unchecked = {*self._members, *map(table_member, self.manifest.tables)} - {CHECKSUMS}
        for line in self._lines(CHECKSUMS, 2000):
            expected, _, member = line.decode("ascii", "replace").rstrip("\n").partition("  ")
            with self._reading(member) as file:
                digest = hashlib.file_digest(file, "sha256")  # type: ignore[call-overload]
            if digest.hexdigest() != expected:
                raise self.damaged(f"{member} does not match its checksum")
            unchecked.discard(member)
            progress(len(self._members) - len(unchecked), len(self._members))
        if unchecked:
            raise self.damaged(f"{min(unchecked)} has no checksum")

    def rows(self, table: str) -> Iterator[list[Any]]:
        entry, member, count = self.manifest.tables[table], table_member(table), 0
        for count, line in enumerate(self._lines(member, _MAX_ROW_BYTES), 1):
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                row = None
            if not isinstance(row, list) or len(row) != len(entry.columns):
                raise self.damaged(f"line {count} of {member} is not a row of that table")
            yield row
        if count != entry.rows:
            raise self.damaged(f"{member} has {count:,} rows, and should have {entry.rows:,}")

    def stored_names(self) -> list[str]:
        return [member.removeprefix(FILES) for member in self._members if member.startswith(FILES)]

    @contextmanager
    def stored_file(self, name: str) -> Iterator[IO[bytes]]:
        """Open a stored file. Threads may read at once, but zipfile does not lock its count of open members."""
        with self._counting:
            file = self._zip.open(FILES + name)
        try:
            yield file
        finally:
            with self._counting:
                file.close()

    def _lines(self, member: str, limit: int) -> Iterator[bytes]:
        with self._reading(member) as file:
            while line := file.readline(limit):
                yield line

    @contextmanager
    def _reading(self, member: str) -> Iterator[IO[bytes]]:
        try:
            with self._zip.open(member) as file:
                yield file
        except KeyError as error:
            raise self.damaged(f"{member[:200]!r} is missing") from error
        except (*_UNREADABLE, ValueError) as error:
            raise self.damaged(f"{member} cannot be read ({error})") from error

    def _read_manifest(self) -> Manifest:
        foreign = BadFile(self.name, "it is a zip, but not a backup. Choose a file that “earmark backup” wrote.")
        if MANIFEST not in self._zip.namelist():
            raise foreign
        with self._reading(MANIFEST) as file:
            said = json.loads(file.read(_MAX_MANIFEST_BYTES))
        if not isinstance(said, dict) or said.get("format") != FORMAT:
            raise foreign
        try:
            if said["version"] > VERSION:
                raise from_the_future(self.name, str(said.get("earmark")))
            return Manifest(
                earmark=str(Version(said["earmark"])),
                created_at=str(said["created_at"]),
                database=str(said["database"]),
                migrations=[(str(app), str(name)) for app, name in said["migrations"]],
                tables={
                    table: TableEntry(list(map(str, entry["columns"])), int(entry["rows"]), int(entry["last_id"]))
                    for table, entry in said["tables"].items()
                },
                missing=list(map(str, said["missing"])),
            )
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise self.damaged(f"{MANIFEST} is incomplete") from error


def from_the_future(name: str, version: str) -> BadFile:
    return BadFile(name, f"a newer Earmark ({version[:40]}) made it. Upgrade this one, then restore it.")
