"""Read many rows as NumPy columns. Model instances, or even a list of tuples, would not fit in memory or time."""

import json
from binascii import a2b_base64
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import BigIntegerField, Func, QuerySet
from django.db.models.expressions import RawSQL

from annotation.services.db.django_internals import driver, sql_of, streaming_cursor
from annotation.services.db.rows import run_sql
from annotation.stats.arrays import Ints, Mask, coded, rows_by

Kind = type | np.dtype[np.void]

_ROWS_AT_ONCE = 500
_ROWS_IN_A_PIECE = 10_000
_AS_BYTES: dict[Kind, str] = {
    int: "int8send({}::int8)",
    bool: "boolsend({})",
    float: "float8send(coalesce({}::float8, 'NaN'))",
}
_AS_TEXT: dict[Kind, str] = {
    int: "group_concat({})",
    bool: "group_concat(coalesce({}, 0))",
    datetime: "group_concat({})",
}


class Coded(NamedTuple):
    """A column with few different values, such as texts."""

    values: list[Any]
    """The different values that occur, in no particular order."""
    codes: Ints

    def rows(self) -> dict[Any, Ints]:
        """Return the row numbers of each value, with the values sorted and None last."""
        found = {self.values[code]: rows for code, rows in rows_by(self.codes).items()}
        return {value: found[value] for value in sorted(found, key=lambda value: (value is None, value))}

    def having(self, holds: Callable[[Any], bool]) -> Mask:
        return np.array(list(map(holds, self.values)), bool)[self.codes]

    def numbers(self, read: Callable[[Any], int], dtype: type = np.int64) -> Ints:
        column: Ints = np.fromiter(map(read, self.values), dtype)[self.codes]
        return column

    def at(self, rows: Ints) -> list[Any]:
        return [self.values[code] for code in self.codes[rows].tolist()]


class _Microseconds(Func):
    """A time as microseconds since 1970, on PostgreSQL."""

    template = "(date_part('epoch', %(expressions)s) * 1000000)::bigint"
    output_field = BigIntegerField()


def columns_of(rows: QuerySet[Any], *wanted: tuple[Any, Kind]) -> list[Any]:
    """Read the rows as one array for each wanted field or expression.

    Each is given with int, bool, float or str, or with the dtype of its big-endian records in base64. A null is NaN as
    a float, and None as a str. Rows come in no particular order unless `rows` has one. Where they have none, and no
    float or str is wanted, a column can also be given with datetime, and is read as microseconds since 1970.
    """
    if connection.vendor == "postgresql":
        wanted = tuple((_Microseconds(each), int) if kind is datetime else (each, kind) for each, kind in wanted)
    kinds = [kind for _, kind in wanted]
    try:
        sql, params = sql_of(rows.values_list(*(column for column, _ in wanted)))
    except EmptyResultSet:
        return list(map(_empty_column, kinds))
    if not rows.ordered and connection.vendor == "postgresql" and kinds[0] is int:
        return _packed(sql, params, kinds)
    if not rows.ordered and connection.vendor == "sqlite" and not any(kind is float or kind is str for kind in kinds):
        return _concatenated(sql, params, kinds)
    return _row_by_row(sql, params, kinds)


def _empty_column(kind: Kind) -> Any:
    return Coded([], np.empty(0, int)) if kind is str else np.empty(0, int if kind is datetime else kind)


def _concatenated(sql: str, params: Any, kinds: Sequence[Kind]) -> list[Any]:
    """Read columns from SQLite, which sends each as one text. That spares Python an object for every value."""
    named = {f"c{n}": kind for n, kind in enumerate(kinds)}
    selected = ", ".join(_AS_TEXT.get(kind, "group_concat({}, '')").format(name) for name, kind in named.items())
    counted = f"WITH source ({', '.join(named)}) AS ({sql}) SELECT count(*), {selected} FROM source"
    size, *texts = run_sql(counted, params)[0]
    # Each text is let go as soon as it has been parsed.
    columns = [_parsed(texts.pop(0), kind) for kind in kinds]
    if any(len(column) != size for column in columns):
        raise ValueError("A null or an empty record has left a column short of its size.")
    return columns


def _parsed(text: str | None, kind: Kind) -> Any:
    if not text:
        return _empty_column(kind)
    if isinstance(kind, np.dtype):
        return np.frombuffer(a2b_base64(text), kind)
    if kind is datetime:
        return np.array(text.split(","), "datetime64[us]").view(np.int64)
    return np.fromstring(text, np.int64, sep=",").astype(kind, copy=False)


def _row_by_row(sql: str, params: Any, kinds: Sequence[Kind]) -> list[Any]:
    row_type = np.dtype([(str(n), kind if kind in (int, bool, float) else object) for n, kind in enumerate(kinds)])
    codes = {n: defaultdict[Any, int](count().__next__) for n, kind in enumerate(kinds) if kind is str}
    buffers = [bytearray() for _ in kinds]
    with streaming_cursor() as cursor:
        cursor.execute(sql, params)
        while fetched := cursor.fetchmany(_ROWS_AT_ONCE):
            table = np.fromiter(fetched, row_type, len(fetched))
            for n, buffer in enumerate(buffers):
                column = table[str(n)]
                if n in codes:
                    column = np.fromiter(map(codes[n].__getitem__, column), int)
                elif isinstance(kinds[n], np.dtype):
                    # Given the size, this fails where an empty record has left a row out.
                    column = np.frombuffer(a2b_base64("".join(column)), kinds[n], len(fetched))
                buffer += column.tobytes()
    columns: list[Any] = [np.frombuffer(buffers[n], int if kind is str else kind) for n, kind in enumerate(kinds)]
    return [Coded(list(codes[n]), column) if n in codes else column for n, column in enumerate(columns)]


def _packed(sql: str, params: Any, kinds: Sequence[Kind]) -> list[Any]:
    """Read columns from PostgreSQL, which sends each combination of texts with many rows' numbers as bytes."""
    import psycopg

    named = {f"c{n}": kind for n, kind in enumerate(kinds)}
    texts, numbers = [n for n in named if named[n] is str], [n for n in named if named[n] is not str]
    row_type = np.dtype([(name, np.dtype(named[name]).newbyteorder(">")) for name in numbers])
    packed = " || ".join(_AS_BYTES.get(named[name], "decode({}, 'base64')").format(name) for name in numbers)
    selected = ", ".join([f"string_agg({packed}, '') AS bytes", "count(*) AS size", *texts])
    sql = f"SELECT {selected} FROM ({sql}) AS source ({', '.join(named)}) GROUP BY ({', '.join(texts)})"
    # In pieces, since a connection keeps for good a buffer as large as the largest row that it has received.
    width, most = row_type.itemsize, _ROWS_IN_A_PIECE
    piece = [f"substring(bytes FROM done * {width} + 1 FOR {most * width})", f"least(size - done, {most})", *texts]
    sql = f"SELECT {', '.join(piece)} FROM ({sql}) AS groups, generate_series(0, size::int - 1, {most}) AS done"
    # Django's cursors cannot ask for bytes.
    with driver() as database, psycopg.Cursor(database) as cursor:
        composed = psycopg.ClientCursor(database).mogrify(sql, params)
        buffer, groups = bytearray(), []
        for numbers_of_group, *group in cursor.execute(composed, binary=True):
            buffer += numbers_of_group
            groups.append(group)
    sizes = np.array([group[0] for group in groups], int)
    # Given the size, this fails where a null has left a row out.
    table = np.frombuffer(buffer, row_type, sizes.sum())
    columns: dict[str, Any] = {name: table[name].astype(named[name]) for name in numbers}
    for place, name in enumerate(texts, 1):
        values, codes = coded(group[place] for group in groups)
        columns[name] = Coded(values, np.repeat(codes, sizes))
    return [columns[name] for name in named]


def among(ids: Iterable[int]) -> RawSQL:
    """Return a subquery for `__in` that takes any number of ids."""
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(list(ids))])
    return RawSQL("SELECT unnest(%s::bigint[])", ["{" + ",".join(map(str, ids)) + "}"])


def among_texts(texts: Iterable[str]) -> RawSQL:
    """Return a subquery for `__in` that takes any number of texts."""
    each = "json_each(%s)" if connection.vendor == "sqlite" else "json_array_elements_text(%s::json)"
    return RawSQL(f"SELECT value FROM {each}", [json.dumps(list(texts))])
