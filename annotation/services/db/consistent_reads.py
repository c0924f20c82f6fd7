"""Let a report read one moment of the data, however many queries it makes, without holding up any writer."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import InternalError, connection, transaction

from annotation.domain.progress import Progress, no_progress
from annotation.models import Benchmark
from annotation.services.db.django_internals import deferred_transactions
from annotation.services.db.rows import is_write, run_sql

T = TypeVar("T")


class HalfWritten(Exception):
    """Raised by a reader that finds a long write under way. Once `finish` has run, the reading starts again."""

    def __init__(self, benchmark: Benchmark, finish: Callable[[Progress], None]) -> None:
        super().__init__()
        self.benchmark, self.finish = benchmark, finish


class _Reading(threading.local):
    writes_due: list[Callable[[], object]] | None = None
    """The writes to make once the reading ends. None while this thread is not reading."""


_reading = _Reading()


def read_one_moment(read: Callable[[], T], progress: Progress = no_progress) -> T:
    """Call `read` in a read-only transaction, which sees nothing that others commit meanwhile.

    `progress` hears of any half-written work that has to be finished first.
    """
    if _reading.writes_due is not None:
        return read()
    while True:
        writes_due: list[Callable[[], object]] = []
        try:
            _reading.writes_due = writes_due
            with _snapshot():
                result = read()
            break
        except HalfWritten as found:
            finish = found.finish
        finally:
            _reading.writes_due = None
        finish(progress)
    for write in writes_due:
        write()
    return result


def write_after_reading(write: Callable[[], object]) -> None:
    """Call `write` now or, inside `read_one_moment`, as soon as that has succeeded."""
    if _reading.writes_due is None:
        write()
    else:
        _reading.writes_due.append(write)


@contextmanager
def _snapshot() -> Iterator[None]:
    if connection.vendor == "postgresql":
        # A transaction that is already under way can no longer choose what it sees.
        level = "ISOLATION LEVEL REPEATABLE READ, " if transaction.get_autocommit() else ""
        with transaction.atomic():
            run_sql(f"SET TRANSACTION {level}READ ONLY")
            yield
        return
    with connection.execute_wrapper(_refuse_writes), deferred_transactions(), transaction.atomic():
        yield


def _refuse_writes(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
    """Fail on a write, which SQLite would refuse only when someone else had just written, and so never in a test."""
    # Not PRAGMA query_only, which makes SQLite compile all the connection's statements again.
    if is_write(sql):
        raise InternalError("A read-only transaction cannot write.")
    return execute(sql, *rest)
