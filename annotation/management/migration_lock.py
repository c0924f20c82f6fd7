from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connection
from filelock import FileLock

_KEY = int.from_bytes(b"earmark")


@contextmanager
def migration_lock() -> Iterator[None]:
    """Let one process migrate at a time. PostgreSQL holds the lock itself, since its clients may share no disk."""
    if connection.vendor != "postgresql":
        with FileLock(settings.EARMARK_HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_KEY])
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_KEY])
