"""How many answers a report has to read, and one large report or export at a time."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db.models import QuerySet

from annotation.domain.errors import Busy
from annotation.models import Benchmark, Output, Seat, Study
from annotation.services.db.memory import give_memory_back

LARGE = 50_000
SECONDS_TO_WAIT = 30
_MOST_WAITING = 2
_large_work = threading.Lock()
_places = threading.BoundedSemaphore(1 + _MOST_WAITING)


def is_large(scope: Study | Benchmark) -> bool:
    return sum(rows[: LARGE + 1].count() for rows in _answers(scope)) > LARGE


def answers_in(scope: Study | Benchmark) -> int:
    """Count the answers of a study, or those of a benchmark with its models' outputs."""
    return sum(rows.count() for rows in _answers(scope))


def _answers(scope: Study | Benchmark) -> list[QuerySet[Any]]:
    answered = Seat.every.filter(state=Seat.State.ANSWERED).values("pk")
    if isinstance(scope, Study):
        return [answered.filter(study=scope)]
    return [answered.filter(study__in=scope.studies.all()), Output.every.filter(run__benchmark=scope).values("pk")]


@contextmanager
def one_large_report(seconds_to_wait: float) -> Iterator[None]:
    """Wait until no other large report or export is being made, or raise Busy."""
    # Two at once would double the process's memory. Few may wait, since each keeps a thread from annotators.
    with ExitStack() as held:
        for lock, seconds in ((_places, 0), (_large_work, seconds_to_wait)):
            if not lock.acquire(timeout=seconds):
                raise Busy
            held.callback(lock.release)
        held.callback(give_memory_back)
        yield
