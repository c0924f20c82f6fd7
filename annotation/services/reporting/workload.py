"""How much a report has to read, and one large report or export at a time."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.db.models import QuerySet

from annotation.domain.errors import Busy
from annotation.models import Benchmark, Output, Run, Seat, Study, Unit
from annotation.services.db.memory import give_memory_back

LARGE = 50_000
SECONDS_TO_WAIT = 30
_MOST_WAITING = 2
# These and each kind's `report_seconds_per_answer` were measured on the slowest page that reads such rows.
_SECONDS_PER_UNIT, _SECONDS_PER_OUTPUT = 30e-6, 30e-6
_large_work = threading.Lock()
_places = threading.BoundedSemaphore(1 + _MOST_WAITING)


def is_large(scope: Study | Benchmark) -> bool:
    return sum(rows[: LARGE + 1].count() for rows in _answers(scope)) > LARGE


def answers_in(scope: Study | Benchmark) -> int:
    """Count the answers of a study, or those of a benchmark with its models' outputs."""
    return sum(rows.count() for rows in _answers(scope))


def seconds_to_report(scope: Study | Run | Benchmark) -> float:
    """Estimate how long the slowest report on a study, a run or a whole benchmark takes to compute."""
    if isinstance(scope, Run):
        return scope.outputs.count() * _SECONDS_PER_OUTPUT
    if isinstance(scope, Benchmark):
        outputs = Output.every.filter(run__benchmark=scope).count()
        return sum(map(_seconds_for_answers, scope.studies.all())) + outputs * _SECONDS_PER_OUTPUT
    # A study of replies also reads the rest of their runs.
    has_replies = scope.kind.replies_route
    outputs = Output.every.filter(run__in=scope.units.values("output__run")).count() if has_replies else 0
    return _seconds_for_answers(scope) + outputs * _SECONDS_PER_OUTPUT


def _seconds_for_answers(study: Study) -> float:
    units = Unit.every.filter(study=study).count()
    return answers_in(study) * study.kind.report_seconds_per_answer + units * _SECONDS_PER_UNIT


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
