"""Write one moment of the database, and the files that it names, while people go on working."""

import logging
import os
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import DatabaseError
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import QuerySet
from django.utils import timezone

from annotation.domain.errors import BadFile, Refusal
from annotation.files.backup_archive import FILES, Manifest, TableEntry, Writer, table_member
from annotation.models import Answer, Asset, Benchmark, Bundle, Job
from annotation.services import log, store, uploads
from annotation.services.access import Actor, require_admin
from annotation.services.backups import tables
from annotation.services.exports.bundle_files import own_files
from annotation.services.jobs import Progress, no_progress
from annotation.services.side_connection import side_connection
from annotation.services.store_lock import keeping_files

logger = logging.getLogger(__name__)


@dataclass
class Contents:
    benchmarks: int = 0
    answers: int = 0
    files: int = 0
    missing: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, manifest: Manifest, files: int) -> "Contents":
        entries = (manifest.tables.get(model._meta.db_table) for model in (Benchmark, Answer))
        benchmarks, answers = (entry.rows if entry else 0 for entry in entries)
        return cls(benchmarks, answers, files, manifest.missing)


def back_up(actor: Actor, path: Path, progress: Progress = no_progress, *, skip_missing: bool = False) -> Contents:
    """The file appears once it is whole, and only then replaces an earlier backup."""
    require_admin(actor)
    _require_replaceable(path)
    try:
        handle, draft = tempfile.mkstemp(dir=path.parent, prefix=".earmark-part-")
    except OSError as error:
        raise _unwritable(path, error) from error
    backup = Backup(actor, f"Backup to {path.name}", progress, skip_missing=skip_missing)
    try:
        with os.fdopen(handle, "wb", buffering=0) as file, closing(backup.chunks()) as chunks:
            for chunk in chunks:
                with _writing(path, backup):
                    while chunk:
                        chunk = chunk[file.write(chunk) :]
            with _writing(path, backup):
                os.fsync(handle)
                Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return backup.contents


def _require_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(37)
        # A backup's first member is a table.
        if not head or (head.startswith(b"PK") and head.endswith(b"tables/")):
            return
    raise BadFile(str(path), "something is there that is not a backup. Give the name of a new file.")


@contextmanager
def _writing(path: Path, backup: "Backup") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        backup.fault = error.strerror or str(error)
        raise _unwritable(path, error) from error


def _unwritable(path: Path, error: OSError) -> BadFile:
    return BadFile(str(path), f"it cannot be written ({error.strerror}). Choose another place.")


class Backup:
    """Once `chunks` has run out, `contents` says what went in."""

    def __init__(self, actor: Actor, title: str, progress: Progress = no_progress, *, skip_missing: bool) -> None:
        require_admin(actor)
        self.actor, self.title, self.progress, self.skip_missing = actor, title, progress, skip_missing
        self.contents, self.fault = Contents(), "It was interrupted."
        self._writer = Writer()

    def chunks(self) -> Generator[bytes, None, None]:
        self._log(self.title)
        try:
            with keeping_files():
                yield from filter(None, self._archive())
        except BaseException as error:
            self._log(f"{self.title} did not finish", str(error) or self.fault)
            raise

    def _log(self, what: str, reason: str = "") -> None:
        try:
            log.record(self.actor, log.Action.BACKUP, None, what, reason=reason)
        except DatabaseError as error:
            # A database that takes no more writes, as on a full disk, is the one most in need of a backup.
            logger.warning("The backup could not be entered in the log: %s", error)

    def _archive(self) -> Iterator[bytes]:
        entries: dict[str, TableEntry] = {}
        with _snapshot() as source:
            with source.cursor() as cursor:
                cursor.execute(f"SELECT app, name FROM {MigrationRecorder.Migration._meta.db_table} ORDER BY id")
                migrations, taken_at = list(cursor.fetchall()), timezone.now().isoformat()
            models = tables.tables_of(apps)
            for table, model in models.items():
                self.progress("Copying the database", len(entries), len(models))
                yield from self._writer.add(table_member(table), _table(source, model, entries))
            names = dict(_stored_names(source))
        # The snapshot is over, since files never change and copying them may take hours.
        missing: list[str] = []
        for done, (name, is_vital) in enumerate(names.items()):
            self.progress("Copying files", done, len(names))
            try:
                with store.opened(name) as file:
                    yield from self._writer.add(FILES + name, iter(partial(file.read, store.CHUNK_BYTES), b""))
            except FileNotFoundError as error:
                if is_vital and not self.skip_missing:
                    raise Refusal(
                        f"The stored file {name} is not there. Check the media folder or the EARMARK_S3_ settings. "
                        "If it is lost for good, skip missing files (--skip-missing)."
                    ) from error
                missing.append(name)
        manifest = Manifest(version("earmark"), taken_at, source.vendor, migrations, entries, missing)
        yield from self._writer.finish(manifest)
        self.contents = Contents.of(manifest, len(names) - len(missing))


@contextmanager
def _snapshot() -> Iterator[Any]:
    """Not atomic(), which on SQLite takes the write lock. A reader of the write-ahead log holds up nobody."""
    with side_connection() as source:
        if source.vendor == "sqlite":
            source.connection.execute("BEGIN DEFERRED")
        else:
            source.set_autocommit(False)
            source.connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield source


def _table(source: Any, model: tables.Table, entries: dict[str, TableEntry]) -> Iterator[bytes]:
    rows = 0
    for lines in tables.dump(source, model):
        rows += len(lines)
        yield "".join(lines).encode()
    entries[model._meta.db_table] = TableEntry(tables.columns_of(model), rows, tables.last_id(source, model))


def _stored_names(source: Any) -> Iterator[tuple[str, bool]]:
    """Each with whether it is vital. An export's files or a job's uploads may be cleared away at any moment."""

    def read(rows: QuerySet[Any, Any]) -> Iterator[Any]:
        found: Iterator[Any] = rows.query.get_compiler(connection=source).results_iter(chunked_fetch=True)
        return found

    for sha256, playback, thumbnail in read(Asset.objects.values_list("pk", "playback_size", "thumbnail_size")):
        asset = Asset(sha256=sha256)
        sizes = {asset.stored_name: 1, asset.playback_name: playback, asset.thumbnail_name: thumbnail}
        yield from ((name, True) for name, size in sizes.items() if size)
    for members, release in read(Bundle.objects.values_list("members", "release")):
        yield from ((name, release is not None) for name in own_files(members))
    with_uploads = Job.objects.filter(has_lost_uploads=False).exclude(state=Job.State.DONE)
    for job_id, arguments in read(with_uploads.values_list("pk", "arguments")):
        yield from ((name, False) for name in uploads.stored_names(Job(pk=job_id, arguments=arguments)))
