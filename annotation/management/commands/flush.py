"""Django's command that empties every table, as tests do. The log's triggers would stop it."""

from typing import Any

from django.core.management.commands import flush
from django.db import connections, transaction

from annotation.models import LogEntry


class Command(flush.Command):
    def handle(self, **options: Any) -> None:
        connection, table = connections[options["database"]], LogEntry._meta.db_table
        with transaction.atomic(connection.alias), connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger' AND tbl_name = %s", [table])
                switches = [(f"DROP TRIGGER {name}", sql) for name, sql in cursor.fetchall()]
            else:
                switches = [(f"ALTER TABLE {table} DISABLE TRIGGER USER", f"ALTER TABLE {table} ENABLE TRIGGER USER")]
            for off, _ in switches:
                cursor.execute(off)
            super().handle(**options)
            for _, on in switches:
                cursor.execute(on)
