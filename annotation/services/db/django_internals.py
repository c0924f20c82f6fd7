"""What the services need of Django's undocumented parts. Tests fail if Django changes them."""

from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from typing import Any

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import QuerySet


def sql_of(rows: QuerySet[Any, Any]) -> tuple[str, tuple[Any, ...]]:
    """Return a queryset's SQL and parameters. Raises EmptyResultSet if it can match nothing."""
    return rows.query.sql_with_params()


def delete_without_loading(rows: QuerySet[Any]) -> None:
    """Delete the rows in one statement, with no cascade and no signals."""
    rows._raw_delete(rows.db)


def awaits_commit(hook: Callable[[], object]) -> bool:
    """Tell whether `hook` was given to `on_commit`, and has since been neither called nor rolled back."""
    return any(each[1] is hook for each in connection.run_on_commit)


@contextmanager
def deferred_transactions() -> Iterator[None]:
    """Make atomic() begin SQLite transactions that do not take the write lock. It has no argument for that."""
    sqlite: Any = connection
    # Connecting sets the mode from the settings.
    sqlite.ensure_connection()
    usual, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"
    try:
        yield
    finally:
        sqlite.transaction_mode = usual


@contextmanager
def side_connection() -> Iterator[Any]:
    """Open a connection outside the caller's transaction and the pool. Closing it ends whatever it holds."""
    side: Any = connection.copy()
    side.settings_dict["OPTIONS"].pop("pool", None)
    side.settings_dict["CONN_HEALTH_CHECKS"] = False
    # A download may be closed by another thread than the one that began it.
    side.inc_thread_sharing()
    try:
        side.ensure_connection()
        if side.vendor == "postgresql":
            side.connection.execute("SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0")
        yield side
    finally:
        if side.connection:
            side.connection.close()


def read_through(side: Any, rows: QuerySet[Any, Any], at_once: int = 500) -> Iterator[Any]:
    """Yield the rows of a `values_list` through a side connection, which has no alias for `using`."""
    yield from rows.query.get_compiler(connection=side).results_iter(chunked_fetch=True, chunk_size=at_once)


@contextmanager
def side_snapshot() -> Iterator[Any]:
    """Open a side connection that reads one moment of the database."""
    # Not atomic(), which on SQLite takes the write lock. A reader of the write-ahead log holds up nobody.
    with side_connection() as side:
        if side.vendor == "sqlite":
            side.connection.execute("BEGIN DEFERRED")
        else:
            side.set_autocommit(False)
            side.connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        yield side


@contextmanager
def driver(source: Any = connection) -> Iterator[Any]:
    """Give the connection of sqlite3 or psycopg, for what Django's cursors cannot do. Errors are raised as Django's."""
    source.ensure_connection()
    with source.wrap_database_errors:
        yield source.connection


def streaming_cursor() -> Any:
    """Return a cursor that fetches rows as they are asked for, as `iterator` uses."""
    return connection.chunked_cursor()


def applied_migrations(source: Any = connection) -> list[tuple[str, str]]:
    """Return the app and name of each migration that the database has had, in order."""
    if not MigrationRecorder(source).has_table():
        return []
    with source.cursor() as cursor:
        cursor.execute("SELECT app, name FROM django_migrations ORDER BY id")
        return list(cursor.fetchall())


def squashed_migrations() -> set[tuple[str, str]]:
    return {key for migration in MigrationLoader(None).disk_migrations.values() for key in migration.replaces}


@contextmanager
def changing_the_schema() -> Iterator[None]:
    """Open a transaction in which migrations can run."""
    # SQLite can switch its foreign keys off, as migrations need, only outside a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


def check_constraints() -> None:
    """Make now the checks that wait for the commit. PostgreSQL alters no table whose checks are pending."""
    connection.check_constraints()


def empty_tables(tables: list[str]) -> None:
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables, reset_sequences=True))


def migrate_to(wanted: Set[tuple[str, str]]) -> Apps | None:
    """Apply just these migrations to an empty database, and return its models. None if one needs another."""
    executor = MigrationExecutor(connection, _as_after_a_commit)
    graph = executor.loader.graph
    everything = executor.migration_plan(graph.leaf_nodes(), clean_start=True)
    steps = {(step.app_label, step.name): step for step, _ in everything if (step.app_label, step.name) in wanted}
    if any(parent.key not in steps for key in steps for parent in graph.node_map[key].parents):
        return None
    return executor.migrate(None, plan=[(step, False) for step in steps.values()]).apps


def migrate_forward() -> None:
    executor = MigrationExecutor(connection, _as_after_a_commit)
    executor.migrate(executor.loader.graph.leaf_nodes())
    emit_post_migrate_signal(0, False, connection.alias)


def _as_after_a_commit(event: str, *_: object) -> None:
    # Migrations here share a transaction. One may leave foreign keys immediate, or checks that block the next.
    if event == "apply_success" and connection.vendor == "postgresql":
        check_constraints()
