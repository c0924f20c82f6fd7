"""Queries that are compiled once. Django takes ten times as long to build a query as the database takes to run it.

They are for the answering path alone, since they lean on the ORM's private names. A query that they could get wrong
raises UnsupportedQuery.
"""

import re
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, lru_cache, partial, wraps
from itertools import count, islice
from typing import Any, NoReturn, ParamSpec, TypeVar, cast
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import SQLiteCursorWrapper
from django.db.models import QuerySet
from django.db.models.base import ModelState
from django.db.models.query import ModelIterable, ValuesListIterable
from django.db.models.sql import UpdateQuery

P = ParamSpec("P")
R = TypeVar("R")

_SHAPES_KEPT = 256


class UnsupportedQuery(TypeError):
    """A query cannot be prepared. Use the ORM for it."""


def prepared(build: Callable[P, QuerySet[Any, R]]) -> Callable[P, list[R]]:
    """Make a function that builds a queryset return its rows: model instances, or the tuples of `values_list`.

    Positional arguments are ids, numbers, texts, times, or tuples of them. The function gets placeholders for them,
    so it must only hand them to filters, where None matches nothing. Keyword arguments are hashable values that it
    may act on: it is called again for each new set of them.
    """
    return _compiled_once(build, _Select)


def prepared_update(build: Callable[P, tuple[QuerySet[Any], dict[str, Any]]]) -> Callable[P, None]:
    """Work like `prepared`, for a function that returns the rows to update and their new values."""
    return _compiled_once(build, _Update)


def insert(row: models.Model, *, ignore_conflicts: bool = False) -> None:
    """Insert a new row, like `save`, with a prepared statement. With `ignore_conflicts` the row gets no id."""
    connection, meta = connections[DEFAULT_DB_ALIAS], row._meta
    sql, fields = _insertion(type(row), ignore_conflicts)
    with _cursor(connection) as cursor:
        cursor.execute(sql, [field.get_db_prep_save(field.pre_save(row, True), connection) for field in fields])
        if meta.auto_field and not ignore_conflicts:
            [[row.pk]] = cursor.fetchall()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def update(row: models.Model, *names: str) -> None:
    """Save the named fields, like `save(update_fields=names)`, with a prepared statement."""
    connection = connections[DEFAULT_DB_ALIAS]
    sql, fields = _revision(type(row), names)
    with _cursor(connection) as cursor:
        cursor.execute(sql, [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields])
        if cursor.rowcount != 1:
            raise LookupError(f"{type(row).__name__} {row.pk} is gone.")


class _Place(int):
    """A placeholder among a statement's parameters, for the value at this index."""


class _Slot(models.Expression):
    def __init__(self, places: tuple[_Place, ...]) -> None:
        super().__init__(models.Field())
        self.places = places

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[int, ...]]:
        if not self.places:
            raise EmptyResultSet
        return f"({', '.join(['%s'] * len(self.places))})", self.places


class _Argument(_Slot):
    """What a function gets for a positional argument. It has no value to act on, and a filter makes a slot of it."""

    def resolve_expression(self, *args: Any, **kwargs: Any) -> Any:
        return _Slot(self.places)

    def __bool__(self, *_: Any) -> NoReturn:
        raise UnsupportedQuery("A positional argument can only be handed to a filter. Make it a keyword argument.")

    __format__ = __bool__


class _Statement:
    sql: str
    parameters: Sequence[Any]

    def bound(self, connection: BaseDatabaseWrapper, values: Sequence[Any]) -> list[Any]:
        return [_adapted(values[p], connection) if type(p) is _Place else p for p in self.parameters]


class _Select(_Statement):
    def __init__(self, rows: QuerySet[Any]) -> None:
        query, is_models = rows.query, rows._iterable_class is ModelIterable
        if not is_models and rows._iterable_class is not ValuesListIterable:
            raise UnsupportedQuery("Rows must be model instances, or the plain tuples of values_list().")
        if is_models and (query.annotation_select or query.extra_select):
            raise UnsupportedQuery("Instances cannot have annotations. Use values_list().")
        if cast(Any, rows)._prefetch_related_lookups or query.distinct or query.combinator:
            raise UnsupportedQuery("prefetch_related(), distinct() and union() are not supported.")
        compiler: Any = query.get_compiler(DEFAULT_DB_ALIAS)
        try:
            self.sql, self.parameters = _written_out(*compiler.as_sql())
        except EmptyResultSet:
            self.sql = ""
            return
        self.converters = list(compiler.get_converters([column for column, *_ in compiler.select]).items())
        self.build: Callable[[list[Any]], Any] = _Builder(compiler.klass_info, compiler.select) if is_models else tuple

    def __call__(self, connection: BaseDatabaseWrapper, values: Sequence[Any]) -> list[Any]:
        if not self.sql:
            return []
        with _cursor(connection) as cursor:
            cursor.execute(self.sql, self.bound(connection, values))
            return [self._read(list(row), connection) for row in cursor.fetchall()]

    def _read(self, row: list[Any], connection: BaseDatabaseWrapper) -> Any:
        for place, (converters, column) in self.converters:
            if row[place] is not None:
                for convert in converters:
                    row[place] = convert(row[place], column, connection)
        return self.build(row)


class _Builder:
    """Makes a model's instance, and those of `select_related`, as unpickling does: without __init__ or signals."""

    def __init__(self, plan: dict[str, Any], select: Sequence[Any]) -> None:
        self.plan, self.model = plan, plan["model"]
        self.places = {select[place][0].target.attname: place for place in plan["select_fields"]}
        self.pk_place = self.places[self.model._meta.pk.attname]
        self.related = [_Builder(each, select) for each in plan.get("related_klass_infos", ())]

    def __call__(self, row: list[Any]) -> Any:
        if row[self.pk_place] is None:
            return None
        instance, state = self.model.__new__(self.model), ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        vars(instance).update({name: row[place] for name, place in self.places.items()}, _state=state)
        for builder in self.related:
            other = builder(row)
            builder.plan["local_setter"](instance, other)
            if other is not None:
                builder.plan["remote_setter"](other, instance)
        return instance


class _Update(_Statement):
    def __init__(self, change: tuple[QuerySet[Any], dict[str, Any]]) -> None:
        query: Any = change[0].query.chain(UpdateQuery)
        if query.is_sliced or query.combinator:
            raise UnsupportedQuery("A slice or a union cannot be updated.")
        query.add_update_values(change[1])
        self.sql, self.parameters = _written_out(*query.get_compiler(DEFAULT_DB_ALIAS).as_sql())

    def __call__(self, connection: BaseDatabaseWrapper, values: Sequence[Any]) -> None:
        with _cursor(connection) as cursor:
            cursor.execute(self.sql, self.bound(connection, values))


def _compiled_once(build: Callable[..., Any], statement: Callable[[Any], Any]) -> Callable[..., Any]:
    @lru_cache(_SHAPES_KEPT)
    def compiled(lengths: tuple[int, ...], **shape: Any) -> Any:
        places = map(_Place, count())
        return statement(build(*(_Argument(tuple(islice(places, length))) for length in lengths), **shape))

    @wraps(build)
    def run(*arguments: Any, **shape: Any) -> Any:
        groups = [each if type(each) is tuple else (each,) for each in arguments]
        values = [value for group in groups for value in group]
        return compiled(tuple(map(len, groups)), **shape)(connections[DEFAULT_DB_ALIAS], values)

    return run


# Searching each statement for its markers again was a tenth of an answer's work.
_in_sqlite_style = lru_cache(4 * _SHAPES_KEPT)(partial(SQLiteCursorWrapper.convert_query, cast(Any, None)))


def _cursor(connection: Any) -> Any:
    if connection.vendor == "postgresql":
        return connection.plan_keeping_cursor()
    cursor = connection.cursor()
    cursor.cursor.convert_query = _in_sqlite_style
    return cursor


def _written_out(sql: str, parameters: Sequence[Any]) -> tuple[str, Sequence[Any]]:
    """Write the constants into the SQL, since a plan that PostgreSQL keeps needs them to use a partial index."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    if connection.vendor != "postgresql":
        return sql, parameters
    values = iter(parameters)

    def written(marker: re.Match[str]) -> str:
        if marker[0] == "%%" or type(value := next(values)) is _Place:
            return marker[0]
        return str(connection.ops.compose_sql("%s", [value])).replace("%", "%%")

    return re.sub("%[s%]", written, sql), [each for each in parameters if type(each) is _Place]


def _adapted(value: Any, connection: BaseDatabaseWrapper) -> Any:
    if value is None or isinstance(value, int | str | float):
        return value
    if isinstance(value, UUID):
        return value if connection.features.has_native_uuid_field else value.hex
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    raise UnsupportedQuery(f"An argument cannot be a {type(value).__name__}. Give an id, a number, a text or a time.")


@cache
def _insertion(model: type[models.Model], ignore_conflicts: bool) -> tuple[str, list[Any]]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns, slots = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    returning = f'RETURNING "{meta.pk.column}"' if meta.auto_field else ""
    ending = "ON CONFLICT DO NOTHING" if ignore_conflicts else returning
    return f'INSERT INTO "{meta.db_table}" ({columns}) VALUES ({slots}) {ending}', fields


@cache
def _revision(model: type[models.Model], names: tuple[str, ...]) -> tuple[str, list[Any]]:
    meta = model._meta
    fields: list[Any] = [meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f'UPDATE "{meta.db_table}" SET {changes} WHERE "{meta.pk.column}" = %s', [*fields, meta.pk]
