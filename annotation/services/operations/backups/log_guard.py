from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from annotation.models import LogEntry
from annotation.services.db.rows import run_sql


@contextmanager
def log_unguarded() -> Iterator[None]:
    """Open a transaction without the log's triggers, for emptying the whole database. Nobody else sees them gone."""
    table = LogEntry._meta.db_table
    with transaction.atomic():
        if connection.vendor == "sqlite":
            triggers = run_sql("SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = %s", [table])
            switches = [(f"DROP TRIGGER {name}", sql) for name, sql in triggers]
        else:
            switches = [(f"ALTER TABLE {table} DISABLE TRIGGER USER", f"ALTER TABLE {table} ENABLE TRIGGER USER")]
        for off, _ in switches:
            run_sql(off)
        yield
        for _, on in switches:
            run_sql(on)
