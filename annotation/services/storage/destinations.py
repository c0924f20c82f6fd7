"""Write a command's files. A command replaces only its own earlier output, whole, or what the user told it to."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

from django.conf import settings

from annotation.domain.errors import BadFile
from annotation.services.storage.store import sync_folder

_DRAFTS = ".earmark-part-"
_RECEIPTS = "written"
# Not all of the home: under Compose it is the one folder that a backup can be written to.
_OWN_DATA = ("earmark.sqlite3*", "secret-key", "address", "*.lock*", "backups/before-upgrade-*")
_OWN_FOLDERS = ("media", _RECEIPTS)

Stamp = list[int]
"""A file's size and time of last change."""


class Destination:
    """The files that a command is about to write in one folder. Making it runs the checks, and `write` does the rest.

    Each write leaves a receipt in the home, by which the next one knows the files that it wrote and nobody changed.
    """

    def __init__(
        self,
        folder: Path,
        checksums: Mapping[str, str],
        writer: str,
        *,
        overwrite: bool,
        is_own: Callable[[Path], bool] | None = None,
    ) -> None:
        """Run the checks. `checksums` has each file's name and, if known, SHA-256. `is_own` replaces the receipt."""
        with writing(folder):
            self.folder = _real(folder)
            self._targets = {name: _real(folder / name) for name in checksums}
            key = hashlib.sha256(json.dumps([writer, str(self.folder)]).encode()).hexdigest()
            self._receipt: Path | None = None if is_own else settings.EARMARK_HOME / _RECEIPTS / f"{key}.json"
            self._written = self._read_receipt()
            self._found = {path: _stamp(path) for path in (*self._targets.values(), *self._written)}
            _require_outside_own_data(self._found)
            # A file that already has the right bytes is left alone, and so stays the user's if it was theirs.
            self._same = {path for name, path in self._targets.items() if _has_checksum(path, checksums[name])}
            for path, stamp in self._found.items():
                if stamp is None or path in self._same:
                    continue
                if not path.is_file():
                    raise BadFile(str(path), "something is there that is not a file. Choose another name.")
                is_empty = stamp[0] == 0
                if not (overwrite or is_empty or self._is_as_written(path) or (is_own and is_own(path))):
                    cause = (
                        "this file has been changed since this command wrote it"
                        if path in self._written
                        else "this file exists, and is not known as this command's own earlier output"
                    )
                    remedy = "Choose another place, or add --overwrite to replace it."
                    raise BadFile(str(path), f"{cause}. Nothing was written. {remedy}")

    def other_files(self) -> Iterator[Path]:
        """Yield the files that would stay in the folder, except hidden ones such as Git's, and Python's caches."""
        for parent, folders, names in os.walk(self.folder):
            folders[:] = [name for name in folders if name.startswith(_DRAFTS) or not name.startswith((".", "__py"))]
            paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
            yield from (path for path in paths if _real(path) not in self._found)

    def write(self, files: Iterable[tuple[str, Iterable[bytes]]], *, private: bool = False) -> None:
        """Write every file aside, then put them all in place. If that fails, the earlier output stays as it was."""
        with writing(self.folder):
            aside = Path(tempfile.mkdtemp(dir=self.folder, prefix=_DRAFTS))
        try:
            drafts = {}
            for number, (name, chunks) in enumerate(files):
                if (target := self._targets[name]) not in self._same:
                    drafts[target] = aside / str(number)
                    # What takes the place of a file must outlast a power cut. To wait for each new clip would be slow.
                    is_synced = len(self._targets) == 1 or self._found[target] is not None
                    _write_draft(drafts[target], target, chunks, private=private, is_synced=is_synced)
            with writing(self.folder):
                self._put_in_place(drafts, aside)
        finally:
            shutil.rmtree(aside, ignore_errors=True)

    def _put_in_place(self, drafts: dict[Path, Path], aside: Path) -> None:
        if changed := next((path for path, stamp in self._found.items() if _stamp(path) != stamp), None):
            raise BadFile(str(changed), "this file changed while the command ran. Nothing was written. Run it again.")
        earlier = [(path, stamp) for path, stamps in self._written.items() for stamp in stamps]
        own = [(path, self._found[path]) for path in self._same if self._is_as_written(path)]
        own += [(target, _stamp(draft)) for target, draft in drafts.items()]
        # Both outputs are on the receipt meanwhile, so that the next run can mend what a killed one left.
        self._write_receipt(earlier + own)
        replaced = [path for path, stamp in self._found.items() if stamp and path not in self._same]
        last = next(reversed(drafts), None)
        moves = [(path, aside / f"old-{number}") for number, path in enumerate(replaced) if path != last]
        _move_all_or_none(moves + [(draft, target) for target, draft in drafts.items()])
        self._write_receipt(own)
        inner = {parent for path in replaced for parent in path.parents if self.folder in parent.parents}
        for folder in sorted(inner, reverse=True):
            # Only an empty folder can be removed.
            with suppress(OSError):
                folder.rmdir()
        sync_folder(self.folder)

    def _is_as_written(self, path: Path) -> bool:
        return self._found[path] in self._written.get(path, ())

    def _read_receipt(self) -> dict[Path, list[Stamp]]:
        written: dict[Path, list[Stamp]] = {}
        if self._receipt and self._receipt.exists():
            for name, stamp in json.loads(self._receipt.read_bytes()):
                # A link that was put there since leads to somebody else's file.
                if _real(path := Path(name)) == path:
                    written.setdefault(path, []).append(stamp)
        return written

    def _write_receipt(self, files: Iterable[tuple[Path, Stamp | None]]) -> None:
        if self._receipt:
            with writing(self._receipt):
                self._receipt.parent.mkdir(exist_ok=True)
                draft, text = self._receipt.with_suffix(".part"), json.dumps(list(files), default=str)
                _write_draft(draft, self._receipt, [text.encode()], private=True, is_synced=True)
                draft.replace(self._receipt)


class FileDestination:
    """Write one file, or into a pipe or device such as /dev/stdout, where nothing is replaced."""

    def __init__(
        self, path: Path, command: str, *, overwrite: bool, is_own: Callable[[Path], bool] | None = None
    ) -> None:
        self._path = path
        self._destination: Destination | None = None
        with writing(path):
            # What must be recognised later, as a backup must, has to be a file.
            if is_own is None and (path.is_fifo() or path.is_char_device()):
                return
        folder, self._name = (real := _real(path)).parent, real.name
        writer = f"{command} {self._name}"
        self._destination = Destination(folder, {self._name: ""}, writer, overwrite=overwrite, is_own=is_own)

    def write(self, chunks: Iterable[bytes], *, private: bool = False) -> None:
        if self._destination:
            self._destination.write([(self._name, chunks)], private=private)
            return
        with writing(self._path), self._path.open("wb") as stream:
            stream.writelines(chunks)


def make_folder(folder: Path) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into a refusal that names the path."""
    try:
        yield
    except OSError as error:
        raise BadFile(str(path), f"it cannot be written ({error.strerror or error}). Choose another place.") from error


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return [status.st_size, status.st_mtime_ns]


def _has_checksum(path: Path, sha256: str) -> bool:
    if not (sha256 and path.is_file()):
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == sha256


def _require_outside_own_data(paths: Iterable[Path]) -> None:
    home, database = settings.EARMARK_HOME, _real(Path(settings.DATABASES["default"]["NAME"]))
    # In lower case, since the disks of macOS and Windows take either.
    folders = tuple(f"{_real(home / name).as_posix().lower()}/" for name in _OWN_FOLDERS)
    is_sqlite = "sqlite" in settings.DATABASES["default"]["ENGINE"]
    databases = {f"{database.as_posix().lower()}{end}" for end in ("", "-wal", "-shm") if is_sqlite}
    prefix = f"{home.as_posix().lower()}/"
    for path in paths:
        name = path.as_posix().lower()
        is_in_home = name.startswith(prefix) and any(fnmatchcase(name[len(prefix) :], own) for own in _OWN_DATA)
        if is_in_home or name in databases or f"{name}/".startswith(folders):
            raise BadFile(
                str(path), "this place holds Earmark's own data, so nothing may be written there. Choose another place."
            )


def _write_draft(draft: Path, target: Path, chunks: Iterable[bytes], *, private: bool, is_synced: bool) -> None:
    with writing(target):
        file = draft.open("wb", buffering=0)
    with file:
        # Outside `writing`, so that a failure to read the chunks is not blamed on the target.
        for chunk in chunks:
            with writing(target):
                rest = memoryview(chunk)
                while rest:
                    rest = rest[file.write(rest) :]
        with writing(target):
            if is_synced:
                os.fsync(file.fileno())
    # Some disks, such as memory sticks, have no permissions.
    with suppress(OSError):
        if private:
            draft.chmod(0o600)
        else:
            shutil.copymode(target, draft)


def _move_all_or_none(moves: Sequence[tuple[Path, Path]]) -> None:
    """Rename files in order, and undo that unless the last one moved. Only the last may land on an existing file."""
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
    except BaseException:
        if moves[-1][0].exists():
            for source, target in reversed(moves):
                if target.exists() and not source.exists():
                    target.replace(source)
        raise
