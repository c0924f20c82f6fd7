"""Any model's rows as JSON lines and back, the same for both databases.

It goes by plain SQL, since managers hide rows and fields such as auto_now change them.
"""

import base64
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import AutoField, Model

from annotation.services.db.django_internals import driver
from annotation.services.db.rows import quoted, run_sql
from annotation.services.operations.backups import sessions

Table = type[Model]
_BATCH_CHARACTERS = 256 * 1024


def tables_of(registry: Any) -> dict[str, Table]:
    models = registry.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if model._meta.managed and not model._meta.proxy}


def columns_of(model: Table) -> list[str]:
    return [str(field.column) for field in model._meta.local_fields]


def rows_of(source: Any, model: Table) -> Iterator[Sequence[Any]]:
    """Yield a table's rows one at a time, since a bundle's row can take many megabytes."""
    query = f"SELECT {', '.join(map(quoted, columns_of(model)))} FROM {quoted(model._meta.db_table)} ORDER BY "
    with driver(source) as database, closing(database.cursor()) as cursor:
        if source.vendor == "sqlite":
            yield from cursor.execute(query + "rowid")
        else:
            yield from cursor.stream(query + quoted(str(model._meta.pk.column)))


def as_lines(rows: Iterable[Sequence[Any]]) -> Iterator[list[str]]:
    """Yield the rows as JSON lines, in batches of about equal size."""
    encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, default=_plain).encode
    batch, size = [], 0
    for row in rows:
        batch.append(line := f"{encode(row)}\n")
        if (size := size + len(line)) >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch


def _plain(value: object) -> str:
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).isoformat()
    if isinstance(value, UUID):
        return value.hex
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")


def load(model: Table, columns: Sequence[str], rows: Iterable[list[Any]]) -> None:
    fields = {field.column: field for field in model._meta.local_fields}
    readers = [(place, read) for place, column in enumerate(columns) if (read := _reader_of(fields[column]))]

    def stored(row: list[Any]) -> list[Any]:
        for place, read in readers:
            if row[place] is not None:
                row[place] = read(row[place])
        return row

    target = f"{quoted(model._meta.db_table)} ({', '.join(map(quoted, columns))})"
    with driver() as database, closing(database.cursor()) as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(stored(row))
        else:
            # Django's own executemany would keep every row until the last is in.
            insert = f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})"
            cursor.executemany(insert, map(stored, rows))


def _reader_of(field: Any) -> Callable[[Any], Any] | None:
    if (field.model._meta.db_table, field.column) == (sessions.TABLE, sessions.DATA):
        return sessions.signed
    if field.get_internal_type() == "DateTimeField" and connection.vendor == "sqlite":
        return lambda text: str(datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None))
    return base64.b64decode if field.get_internal_type() == "BinaryField" else None


def last_id(source: Any, model: Table) -> int:
    """Return the highest id that the table has given out, or 0 if it does not number its rows."""
    if not isinstance(key := model._meta.pk, AutoField):
        return 0
    table = model._meta.db_table
    with source.cursor() as cursor:
        if source.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        else:
            counter = [quoted(table), key.column]
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", counter)
        return cursor.fetchone()[0] or 0


def go_on_from(ids: Mapping[str, int], tables: Mapping[str, Table]) -> None:
    """Set id counters so that no id is reused: the log, sessions and decisions may hold those of deleted rows."""
    for table, model in tables.items():
        if not isinstance(key := model._meta.pk, AutoField):
            continue
        [[highest]] = run_sql(f"SELECT max({quoted(str(key.column))}) FROM {quoted(table)}")
        if not (last := max(highest or 0, ids.get(table, 0))):
            continue
        if connection.vendor == "sqlite":
            run_sql("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            run_sql("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        else:
            run_sql("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [quoted(table), key.column, last])
