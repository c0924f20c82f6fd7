"""Write one moment of the database, and the files that it names, while people go on working."""

import logging
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import DatabaseError
from django.utils import timezone

from annotation.domain.errors import Refusal
from annotation.domain.progress import Progress, no_progress
from annotation.domain.text import counted
from annotation.files.backup_archive import FILES, Manifest, TableEntry, Writer, table_member
from annotation.models import Answer, Asset, Benchmark, Bundle, Credential, Job, LogEntry, Role
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_admin
from annotation.services.db.django_internals import applied_migrations, read_through, side_snapshot
from annotation.services.jobs import uploads
from annotation.services.operations.backups import sessions, tables
from annotation.services.storage import store
from annotation.services.storage.bundle_files import own_files
from annotation.services.storage.destinations import FileDestination
from annotation.services.storage.store_lock import keeping_files

logger = logging.getLogger(__name__)

_NAMED_BY_HASH = ("assets/", "bundles/")


@dataclass
class Contents:
    benchmarks: int = 0
    answers: int = 0
    files: int = 0
    missing: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)


def _in_words(benchmarks: int, answers: int, files: int) -> str:
    return f"{counted(benchmarks, 'benchmark')}, {counted(answers, 'answer')} and {counted(files, 'file')}"


def contents_in_words(contents: Mapping[str, Any]) -> Iterator[str]:
    """Yield the lines that a command prints about a backup's Contents, given as a dict."""
    yield "  " + _in_words(contents["benchmarks"], contents["answers"], contents["files"])
    yield from (f"  {fault}: {name}" for fault in ("missing", "damaged") for name in contents[fault])


def back_up(
    actor: Actor, path: Path, progress: Progress = no_progress, *, skip_missing: bool = False, overwrite: bool = False
) -> Contents:
    """Write a backup to a file, which replaces an earlier backup only once it is whole."""
    backup = Backup(actor, f"Backup to {path.name}", progress, skip_missing=skip_missing)
    destination = FileDestination(path, "backup", overwrite=overwrite, is_own=backup.is_earlier_one)
    with backup.logged(), closing(backup.archive()) as chunks:
        destination.write(chunks, private=True)
    return backup.contents


class Backup:
    """One backup being written. Once `archive` has run out, `contents` says what went in."""

    def __init__(self, actor: Actor, title: str, progress: Progress = no_progress, *, skip_missing: bool) -> None:
        require_admin(actor)
        self.actor, self.title, self.progress, self.skip_missing = actor, title, progress, skip_missing
        self.contents = Contents()
        self._writer = Writer()

    def is_earlier_one(self, path: Path) -> bool:
        """Tell whether the file is a backup, under a name that this installation has backed up to before.

        A receipt would not do: a backup must be possible when the home's disk is full, and after a restore.
        """
        with path.open("rb") as file:
            head = file.read(37)
        began = LogEntry.objects.filter(action=log.Action.BACKUP, what=f"{self.title} began")
        # A backup's first member is a table.
        return head.startswith(b"PK") and head.endswith(b"tables/") and began.exists()

    def download(self) -> Iterator[bytes]:
        with self.logged():
            yield from self.archive()

    @contextmanager
    def logged(self) -> Iterator[None]:
        """Log the backup's start and end, so that one whose process was killed is not taken for complete."""
        self._log(f"{self.title} began")
        try:
            yield
        except BaseException as error:
            self._log(f"{self.title} did not finish", str(error) or "It was interrupted.")
            raise
        held = self.contents
        self._log(f"{self.title} finished, with {_in_words(held.benchmarks, held.answers, held.files)}")

    def _log(self, what: str, reason: str = "") -> None:
        try:
            log.record(self.actor, log.Action.BACKUP, None, what, reason=reason)
        except DatabaseError as error:
            # A database that takes no more writes, as on a full disk, is the one most in need of a backup.
            logger.warning("The backup could not be entered in the log: %s", error)

    def archive(self) -> Generator[bytes, None, None]:
        entries: dict[str, TableEntry] = {}
        with keeping_files():
            with side_snapshot() as source:
                migrations, taken_at = applied_migrations(source), timezone.now().isoformat()
                models = tables.tables_of(apps)
                for table, model in models.items():
                    self.progress("Copying the database", len(entries), len(models))
                    with closing(_table(source, model, entries)) as lines:
                        yield from self._writer.add(table_member(table), lines)
                self.contents.benchmarks = len(list(read_through(source, Benchmark.objects.values_list("pk"))))
                self.contents.answers = entries[Answer._meta.db_table].rows
                names = dict(_stored_names(source))
            # The snapshot is over, since files never change and copying them may take hours.
            for done, (name, is_vital) in enumerate(names.items()):
                self.progress("Copying files", done, len(names))
                yield from self._stored_file(name, is_vital=is_vital)
        manifest = Manifest(version("earmark"), taken_at, source.vendor, migrations, entries, self.contents.missing)
        yield from self._writer.finish(manifest)

    def _stored_file(self, name: str, *, is_vital: bool) -> Iterator[bytes]:
        """Add a stored file to the archive and check it, so that a damaged copy does not replace the last sound one."""
        try:
            with store.opened(name) as file:
                digest = yield from self._writer.add(FILES + name, iter(partial(file.read, store.CHUNK_BYTES), b""))
        except FileNotFoundError:
            fault, listed = "is not there. Check the media folder or the EARMARK_S3_ settings", self.contents.missing
        else:
            self.contents.files += 1
            if not name.startswith(_NAMED_BY_HASH) or name.endswith(digest):
                return
            fault, listed = "is damaged. Put it back from an earlier backup", self.contents.damaged
        if is_vital and not self.skip_missing:
            raise Refusal(
                f"The stored file {name} {fault}. If you cannot get it back, continue without it (--skip-missing)."
            )
        listed.append(name)


def _table(source: Any, model: tables.Table, entries: dict[str, TableEntry]) -> Generator[bytes, None, None]:
    rows, count = tables.rows_of(source, model), 0
    if model._meta.db_table == sessions.TABLE:
        staff_links = Credential.objects.exclude(person__role=Role.ANNOTATOR).values_list("pk")
        rows = sessions.of_annotators(rows, {pk for [pk] in read_through(source, staff_links)})
    for lines in tables.as_lines(rows):
        count += len(lines)
        yield "".join(lines).encode()
    entries[model._meta.db_table] = TableEntry(tables.columns_of(model), count, tables.last_id(source, model))


def _stored_names(source: Any) -> Iterator[tuple[str, bool]]:
    """Yield each stored file's name, and whether it is vital. Exports and uploads may go at any time."""
    read = partial(read_through, source)
    for sha256, playback, thumbnail in read(Asset.objects.values_list("pk", "playback_size", "thumbnail_size")):
        asset = Asset(sha256=sha256, playback_size=playback, thumbnail_size=thumbnail)
        yield from ((name, True) for name in asset.stored_names)
    for members, release in read(Bundle.objects.values_list("members", "release"), at_once=1):
        yield from ((name, release is not None) for name in own_files(members))
    with_uploads = Job.objects.filter(has_lost_uploads=False).exclude(state=Job.State.DONE)
    for job_id, arguments in read(with_uploads.values_list("pk", "arguments")):
        yield from ((name, False) for name in uploads.stored_names(Job(pk=job_id, arguments=arguments)))
