from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from annotation.models import LogEntry


@contextmanager
def log_unguarded() -> Iterator[None]:
    """Open a transaction without the log's triggers, for emptying the whole database. Nobody else sees them gone."""
    table = LogEntry._meta.db_table
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = %s", [table])
            switches = [(f"DROP TRIGGER {name}", sql) for name, sql in cursor.fetchall()]
        else:
            switches = [(f"ALTER TABLE {table} DISABLE TRIGGER USER", f"ALTER TABLE {table} ENABLE TRIGGER USER")]
        for off, _ in switches:
            cursor.execute(off)
        yield
        for _, on in switches:
            cursor.execute(on)
