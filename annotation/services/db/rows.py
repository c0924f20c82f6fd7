"""Write many rows without making a model instance of each, which costs ten times what the database does."""

from collections.abc import Sequence
from itertools import chain, groupby
from typing import Any

from django.db import connection, transaction
from django.db.models import Model

from annotation.services.db.batches import batches
from annotation.services.db.django_internals import driver

WORTH_ANALYSING = 1000
_MOST_SQLITE_PARAMETERS = 999

Row = Sequence[Any]
"""One row's values: numbers, truth values, text or None. A JSON field takes its JSON text."""


def run_sql(sql: str, params: Sequence[Any] | None = None) -> list[Any]:
    """Run one statement, and return its rows if it has any."""
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall()) if cursor.description else []


def is_write(sql: str) -> bool:
    return sql.lstrip()[:6].upper() in ("INSERT", "UPDATE", "DELETE")


def insert(model: type[Model], names: Sequence[str], rows: Sequence[Row], **shared: Any) -> None:
    """Insert rows of the named fields. `shared` has values that all rows have. Other fields get their defaults."""
    if not rows:
        return
    named = [model._meta.get_field(name) for name in names]
    others = [field for field in model._meta.concrete_fields if field not in named and not field.primary_key]
    sample = model(**shared)
    rest = tuple(field.get_db_prep_save(field.pre_save(sample, add=True), connection) for field in others)
    into = f"{_table(model)} ({', '.join(_column(model, field.name) for field in [*named, *others])})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with driver(), cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row((*row, *rest))
        else:
            # Many rows in one statement, with the shared values given once, take under half the time of executemany.
            selected, row_slots = ", ".join(["*", *["%s"] * len(rest)]), f"({', '.join(['%s'] * len(named))})"
            size = (_MOST_SQLITE_PARAMETERS - len(rest)) // len(named)
            for count, same_size in groupby(batches(rows, size), len):
                sql = f"INSERT INTO {into} SELECT {selected} FROM (VALUES {', '.join([row_slots] * count)})"
                cursor.executemany(sql, [(*rest, *chain.from_iterable(batch)) for batch in same_size])


def insert_numbered(model: type[Model], names: Sequence[str], rows: Sequence[Row], **shared: Any) -> Sequence[int]:
    ids = next_ids(model, len(rows))
    insert(model, ["id", *names], [(pk, *row) for pk, row in zip(ids, rows, strict=True)], **shared)
    return ids


def next_ids(model: type[Model], count: int) -> Sequence[int]:
    """Return ascending ids for new rows. Insert them in this transaction, before any other row of the model."""
    assert not transaction.get_autocommit()
    if connection.vendor == "postgresql":
        drawing = "SELECT nextval(pg_get_serial_sequence(%s, 'id')) FROM generate_series(1, %s)"
        return sorted(pk for (pk,) in run_sql(drawing, [_table(model), count]))
    [[last]] = run_sql("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
    return range(last + 1, last + 1 + count)


def update_numbers(model: type[Model], names: Sequence[str], rows: Sequence[Sequence[int]]) -> None:
    """Update whole-number fields of many rows. Each row is its new values, then its id."""
    if not rows:
        return
    table, columns = _table(model), [_column(model, name) for name in names]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            arrays = ", ".join(["%s::bigint[]"] * (len(names) + 1))
            cursor.execute(
                f"UPDATE {table} SET {', '.join(f'{column} = given.{column}' for column in columns)} "
                f"FROM unnest({arrays}) AS given({', '.join(columns)}, id) WHERE {table}.id = given.id",
                [list(values) for values in zip(*rows, strict=True)],
            )
        else:
            cursor.executemany(f"UPDATE {table} SET {', '.join(f'{c} = %s' for c in columns)} WHERE id = %s", rows)


def analyse(*models: type[Model]) -> None:
    """Make PostgreSQL count the tables' new rows. Until then it plans queries as if there were only a few."""
    if connection.vendor == "postgresql":
        run_sql(f"ANALYZE (SKIP_LOCKED) {', '.join(map(_table, models))}")


def quoted(name: str) -> str:
    """Quote the name of a table or a column, which is the same in both databases."""
    return f'"{name}"'


def _table(model: type[Model]) -> str:
    return quoted(model._meta.db_table)


def _column(model: type[Model], name: str) -> str:
    field: Any = model._meta.get_field(name)
    return quoted(field.column)
