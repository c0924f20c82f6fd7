"""How many answers a report has to read, and one large report at a time."""

import ctypes
import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet

from annotation.domain.errors import Busy
from annotation.models import Benchmark, Output, Seat, Study

LARGE = 50_000
_MOST_WAITING = 2
_turn = threading.Lock()
_places = threading.BoundedSemaphore(1 + _MOST_WAITING)


def is_large(scope: Study | Benchmark) -> bool:
    return sum(rows[: LARGE + 1].count() for rows in _answers(scope)) > LARGE


def answers_in(scope: Study | Benchmark) -> int:
    """A benchmark's include its models' outputs."""
    return sum(rows.count() for rows in _answers(scope))


def _answers(scope: Study | Benchmark) -> list[QuerySet[Any]]:
    answered = Seat.objects.filter(state=Seat.State.ANSWERED).values("pk")
    if isinstance(scope, Study):
        return [answered.filter(study=scope)]
    return [answered.filter(study__in=scope.studies.all()), Output.objects.filter(run__benchmark=scope).values("pk")]


@contextmanager
def large_turn(seconds_to_wait: float) -> Iterator[None]:
    """Two at once would double the process's memory. Few may wait, since each keeps a thread from annotators."""
    if not _places.acquire(blocking=False):
        raise Busy
    try:
        if not _turn.acquire(timeout=seconds_to_wait):
            raise Busy
        try:
            yield
        finally:
            _give_memory_back()
            _turn.release()
    finally:
        _places.release()


def _give_memory_back() -> None:
    # Columns may be waiting in a cycle, and the collector does not know their size.
    gc.collect()
    # glibc keeps what a thread frees for that thread, and the next report runs on another.
    if trim := getattr(ctypes.pythonapi, "malloc_trim", None):
        trim(0)
