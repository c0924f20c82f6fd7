"""Load a backup into an empty installation, in one transaction."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import IO

from django.apps import apps
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import DataError, IntegrityError, ProgrammingError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Q
from packaging.version import Version

from annotation.domain.errors import BadFile, Refusal
from annotation.domain.progress import Progress, no_progress
from annotation.files.backup_archive import Reader, from_the_future
from annotation.models import Answer, Asset, Benchmark, Bundle, Heartbeat, Job, LogEntry
from annotation.services.accounts import log
from annotation.services.accounts.access import Actor, require_admin
from annotation.services.db.batches import batches
from annotation.services.drafts import discarding
from annotation.services.jobs import uploads
from annotation.services.operations.backups import tables, upgrading
from annotation.services.operations.backups.backing_up import Contents
from annotation.services.operations.backups.log_guard import log_unguarded
from annotation.services.operations.backups.untouched_demo import is_untouched
from annotation.services.operations.deleting import DEMO_DELETED
from annotation.services.rebuilding import queue_rebuilds
from annotation.services.storage import orphaned_files, store
from annotation.services.storage.bundle_files import own_files

_UNFINISHED = (Job.State.QUEUED, Job.State.RUNNING, Job.State.PAUSED)


def obstacle() -> str:
    """Say what a restore would overwrite here, if anything. Admins and a demo that was only looked at do not count."""
    demos = Benchmark.objects.filter(is_demo=True)
    deleted_demos = LogEntry.objects.filter(action=log.Action.DELETION, what__startswith=DEMO_DELETED)
    traces = (
        Benchmark.objects.filter(is_demo=False),
        LogEntry.objects.exclude(benchmark_number=None)
        .exclude(benchmark_number__in=demos.values("pk"))
        .exclude(benchmark_number__in=deleted_demos.values("benchmark_number")),
        Job.objects.filter(state__in=_UNFINISHED),
    )
    if any(rows.exists() for rows in traces):
        return (
            "This installation is not empty: it has, or has had, a benchmark or an import. "
            "Restore into a new EARMARK_HOME, or set DATABASE_URL to a new database."
        )
    if used := next((demo for demo in demos if not is_untouched(demo)), None):
        return (
            "Someone has worked in the demo, and a restore would remove that work. "
            f"If you do not need it, delete the benchmark “{used.name}”, then restore again."
        )
    return ""


def restore(actor: Actor, file: IO[bytes], name: str, progress: Progress = no_progress) -> Contents:
    require_admin(actor)
    _require_empty()
    backup = Reader(file, name)
    manifest = backup.manifest
    # By its number too, since a new kind of study or format needs no migration.
    if Version(manifest.earmark) > Version(version("earmark")) or upgrading.unknown_among(manifest.migrations):
        raise from_the_future(name, manifest.earmark)
    backup.verify(lambda done, total: progress("Checking the backup", done, total))
    if odd := [each for each in backup.stored_names() if each.partition("/")[0] not in store.OWN_FOLDERS]:
        raise BadFile(name, f"it holds {odd[0]!r}, which Earmark never writes. Do not use this file.")
    with _whole_database():
        _require_empty()
        own_entries = list(LogEntry.objects.filter(benchmark_number=None).order_by("pk"))
        demo_assets = list(Asset.objects.values_list("pk", flat=True))
        demo_exports = {name for each in Bundle.objects.values_list("members", flat=True) for name in own_files(each)}
        if set(manifest.migrations) == upgrading.applied():
            _load(backup, _emptied_tables(), progress)
        else:
            progress("Making tables", 0, 0)
            _load(backup, _tables_as_they_were(backup), progress)
            progress("Upgrading", 0, 0)
            _migrate_forward(backup)
        _pick_up_work(set(manifest.missing))
        queue_rebuilds()
        orphaned_files.note(demo_assets, are_assets=True)
        orphaned_files.note(demo_exports.difference(backup.stored_names()))
        for entry in own_entries:
            entry.pk = None
        LogEntry.objects.bulk_create(own_entries)
        log.record(actor, log.Action.RESTORE, None, f"Restored {name}, made at {manifest.created_at[:19]} UTC")
        _store_files(backup, progress)
    return Contents(Benchmark.objects.count(), Answer.objects.count(), len(backup.stored_names()), manifest.missing)


def _require_empty() -> None:
    if cause := obstacle():
        raise Refusal(cause)


@contextmanager
def _whole_database() -> Iterator[None]:
    """Open a transaction that may change the schema, and in which nobody else writes."""
    # SQLite can switch its foreign keys off, as migrations need, only outside a transaction.
    connection.disable_constraint_checking()
    try:
        with transaction.atomic():
            if connection.vendor == "postgresql":
                _execute("SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0")
                _execute(f"LOCK TABLE {', '.join(_own_tables())}")
            yield
    finally:
        connection.enable_constraint_checking()


def _own_tables() -> list[str]:
    return list(map(connection.ops.quote_name, [*tables.tables_of(apps), MigrationRecorder.Migration._meta.db_table]))


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)


def _emptied_tables() -> dict[str, tables.Table]:
    models = tables.tables_of(apps)
    with log_unguarded():
        connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), list(models), reset_sequences=True))
    return models


def _tables_as_they_were(backup: Reader) -> dict[str, tables.Table]:
    """Rebuild the tables as the backup had them, so that its rows go through later migrations as in an upgrade."""
    for table in _own_tables():
        _execute(connection.SchemaEditorClass.sql_delete_table % {"table": table})
    executor, applied = MigrationExecutor(connection, _as_after_a_commit), set(backup.manifest.migrations)
    graph = executor.loader.graph
    everything = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
    steps = {(step.app_label, step.name): step for step, _ in everything if (step.app_label, step.name) in applied}
    if any(parent.key not in steps for key in steps for parent in graph.node_map[key].parents):
        raise backup.damaged("its list of migrations has gaps")
    return tables.tables_of(executor.migrate(None, plan=[(step, False) for step in steps.values()]).apps)


def _as_after_a_commit(event: str, *_: object) -> None:
    """Run deferred constraint checks after each migration, as a commit would."""
    # Migrations here share a transaction. One may leave foreign keys immediate, or checks that block the next.
    if event == "apply_success" and connection.vendor == "postgresql":
        connection.check_constraints()


def _migrate_forward(backup: Reader) -> None:
    executor = MigrationExecutor(connection, _as_after_a_commit)
    executor.migrate(executor.loader.graph.leaf_nodes())
    emit_post_migrate_signal(0, False, connection.alias)
    # Again, since SQLite forgets them when a migration rebuilds a table.
    tables.go_on_from(backup.manifest.last_ids, tables.tables_of(apps))


def _load(backup: Reader, models: dict[str, tables.Table], progress: Progress) -> None:
    ours = {table: sorted(tables.columns_of(model)) for table, model in models.items()}
    theirs = {table: sorted(entry.columns) for table, entry in backup.manifest.tables.items()}
    if odd := [table for table in sorted(ours | theirs) if ours.get(table) != theirs.get(table)]:
        raise BadFile(backup.name, f"its table {odd[0]} is not as any release has it. Use the Earmark that made it.")
    place = ""
    try:
        for done, (table, model) in enumerate(models.items()):
            progress("Loading the database", done, len(models))
            place = f" in {table}"
            tables.load(model, backup.manifest.tables[table].columns, backup.rows(table))
        place = ""
        # Now, and not at the commit: PostgreSQL alters no table whose checks are pending.
        connection.check_constraints()
        tables.go_on_from(backup.manifest.last_ids, models)
    except (IntegrityError, DataError, ProgrammingError, KeyError, TypeError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).split())[:400]
        raise BadFile(backup.name, f"this database refuses a row{place}: {cause}. Nothing was restored.") from error
    if connection.vendor == "postgresql":
        # Without statistics, the first reports would be planned as if every table were empty.
        _execute(f"ANALYZE {', '.join(map(connection.ops.quote_name, models))}")


def _pick_up_work(missing: set[str]) -> None:
    """Reset the work that was under way when the backup was made."""
    # A job starts over, unless its upload went while the backup was made. An export is built again when asked for.
    Heartbeat.objects.all().delete()
    discarding.clear_away(~Q(draft_of=""))
    Job.objects.filter(state=Job.State.RUNNING).update(state=Job.State.QUEUED, attempt=0, lease=None, lease_until=None)
    for job in Job.objects.exclude(state=Job.State.DONE):
        if missing.intersection(uploads.stored_names(job)):
            job.error = job.error or "Its upload was not in the backup. Upload the file again."
            job.state, job.has_lost_uploads, job.result = Job.State.FAILED, True, {}
            job.save()
    for pk, members in Bundle.objects.values_list("pk", "members").iterator(1) if missing else ():
        if missing.intersection(own_files(members)):
            Bundle.objects.filter(pk=pk).update(members=None)


def _store_files(backup: Reader, progress: Progress) -> None:
    """Store the backup's files, and remove the new ones on failure. Call it last, so that little can fail after it."""
    names, added = backup.stored_names(), []

    def put(name: str) -> None:
        if not store.exists(name):
            added.append(name)
        with backup.stored_file(name) as file:
            store.put(name, file)

    try:
        # Several at a time, because most of a put is waiting.
        with ThreadPoolExecutor(8) as pool:
            for number, batch in enumerate(batches(names, 100)):
                progress("Storing files", number * 100, len(names))
                list(pool.map(put, batch))
    except BaseException:
        with suppress(*store.failures()):
            for name in added:
                store.delete(name)
        raise
