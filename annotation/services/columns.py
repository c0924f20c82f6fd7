"""Read many rows as NumPy columns. Model instances, or even a list of tuples, would not fit in memory or time."""

import gc
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import BigIntegerField, Func, QuerySet
from django.db.models.expressions import RawSQL

from annotation.stats.arrays import Ints, Mask, rows_by

_ROWS_AT_ONCE = 5000
_BATCHES_IN_A_LARGE_READ = 50


class Coded(NamedTuple):
    """A column with few different values, such as texts."""

    values: list[Any]
    """Those that occur, as they first do."""
    codes: Ints

    def rows(self) -> dict[Any, Ints]:
        """By value, in order and with None last."""
        found = {self.values[code]: rows for code, rows in rows_by(self.codes).items()}
        return {value: found[value] for value in sorted(found, key=lambda value: (value is None, value))}

    def having(self, holds: Callable[[Any], bool]) -> Mask:
        return np.array(list(map(holds, self.values)), bool)[self.codes]

    def numbers(self, read: Callable[[Any], int]) -> Ints:
        return np.fromiter(map(read, self.values), np.int64)[self.codes]

    def at(self, rows: Ints) -> list[Any]:
        return [self.values[code] for code in self.codes[rows].tolist()]


class Microseconds(Func):
    """Since 1970. Parsing a date takes longer than reading all the rest of its row."""

    template = "(date_part('epoch', %(expressions)s) * 1000000)::bigint"
    output_field = BigIntegerField()

    def as_sqlite(self, compiler: Any, connection: Any, **more: Any) -> Any:
        # Its own functions round to milliseconds.
        seconds, rest = "strftime('%%%%s', substr(%(expressions)s, 1, 19))", "substr(%(expressions)s, 21)"
        return self.as_sql(compiler, connection, template=f"({seconds} * 1000000 + {rest})", **more)


def columns_of(rows: QuerySet[Any], *wanted: tuple[Any, type]) -> list[Any]:
    """Each is a field or an expression, with int, bool, float or str. A null is NaN as a float, and None as a str."""
    row_type = np.dtype([(str(n), object if kind is str else kind) for n, (_, kind) in enumerate(wanted)])
    codes = {n: defaultdict[Any, int](count().__next__) for n, (_, kind) in enumerate(wanted) if kind is str}
    parts: list[list[Any]] = [[np.empty(0, int if kind is str else kind)] for _, kind in wanted]
    # Django has no SQL for a query that it knows to be empty.
    with suppress(EmptyResultSet), connection.chunked_cursor() as cursor:
        cursor.execute(*rows.values_list(*(column for column, _ in wanted)).query.sql_with_params())
        while fetched := cursor.fetchmany(_ROWS_AT_ONCE):
            if len(parts[0]) == _BATCHES_IN_A_LARGE_READ:
                # An earlier page's columns may be waiting in a cycle, and the collector does not know their size.
                gc.collect()
            table = np.fromiter(fetched, row_type, len(fetched))
            for n, part in enumerate(parts):
                column = table[str(n)]
                part.append(np.fromiter(map(codes[n].__getitem__, column), int) if n in codes else column.copy())
    joined = (np.concatenate(parts.pop(0)) for _ in wanted)
    return [Coded(list(codes[n]), column) if n in codes else column for n, column in enumerate(joined)]


def among(ids: Iterable[int]) -> RawSQL:
    """For `__in`, with any number of ids."""
    if connection.vendor == "sqlite":
        return RawSQL("SELECT value FROM json_each(%s)", [json.dumps(list(ids))])
    return RawSQL("SELECT unnest(%s::bigint[])", ["{" + ",".join(map(str, ids)) + "}"])
