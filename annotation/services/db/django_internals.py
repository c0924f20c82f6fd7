"""What the services need of Django's undocumented parts. Each function has a test that fails if Django changes it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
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
