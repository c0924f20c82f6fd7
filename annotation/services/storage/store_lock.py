"""A lock that stops stored files from being cleared away during imports, uploads and backups.

Between storing a file and committing the row that names it, the file looks unused.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from django.conf import settings
from django.db import Error, connection

from annotation.services.db.django_internals import side_connection

_ADVISORY_KEY = int.from_bytes(b"em-store")
_PATIENCE_SECONDS = 600


@contextmanager
def keeping_files() -> Iterator[None]:
    """Stop stored files from being cleared away during a block or decorated function. Many callers may share it."""
    if connection.vendor == "postgresql":
        with side_connection() as side, side.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock_shared(%s)", [_ADVISORY_KEY])
            try:
                yield
            finally:
                _unlock(cursor)
    else:
        with closing(_lock_file(_PATIENCE_SECONDS)) as lock:
            lock.execute("BEGIN")
            lock.execute("SELECT count(*) FROM sqlite_master").fetchall()
            yield


@contextmanager
def alone_in_store() -> Iterator[bool]:
    """Try to lock the store for clearing files away, without waiting. Yield False while anyone is keeping files."""
    if connection.vendor == "postgresql":
        with side_connection() as side, side.cursor() as cursor:
            cursor.execute("SELECT pg_try_advisory_lock(%s)", [_ADVISORY_KEY])
            yield cursor.fetchone()[0]
            _unlock(cursor)
    else:
        with closing(_lock_file(0)) as lock:
            with suppress(sqlite3.OperationalError):
                lock.execute("BEGIN EXCLUSIVE")
            yield lock.in_transaction


def _unlock(cursor: Any) -> None:
    """Release the lock now. Closing releases it too, but perhaps not before the next caller asks."""
    with suppress(Error):
        cursor.execute("SELECT pg_advisory_unlock_all()")


def _lock_file(timeout: float) -> sqlite3.Connection:
    """Open an empty database for its locks, which are shared or exclusive, portable, and end with the process."""
    path = settings.EARMARK_HOME / "store.lock"
    return sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)
