"""Keep figures and exports from reading work that is half done, because it takes many short transactions."""

from collections.abc import Callable
from typing import TypeVar

from annotation.domain.progress import Progress
from annotation.models import Benchmark, Enrolment, Study
from annotation.services.db.consistent_reads import HalfWritten, read_one_moment
from annotation.services.rebuilding import rebuild
from annotation.services.reporting import workload
from annotation.services.studies.planning.seat_backfill import backfill_seats
from annotation.services.studies.quality.recounting import finish_recounts

T = TypeVar("T")
MAX_ROWS_SETTLED_AT_ONCE = 2_000


def read_settled(benchmark: Benchmark, read: Callable[[], T]) -> T:
    """Call `read` on one moment of the data, after finishing any rebuild, exclusion, reinstatement or change of N."""

    def finish(progress: Progress) -> None:
        rebuild(benchmark.pk, progress)
        finish_recounts(Enrolment.objects.filter(study__in=benchmark.studies.all()), progress)
        backfill_seats(benchmark.studies.all(), progress)

    def checked() -> T:
        if _has_work_due(benchmark):
            raise HalfWritten(benchmark, finish)
        return read()

    return read_one_moment(checked)


def has_long_work_due(benchmark: Benchmark) -> bool:
    """Tell whether `read_settled` would first have to do work that may be too long for a request."""
    return _has_work_due(benchmark) and (
        benchmark.items.all()[MAX_ROWS_SETTLED_AT_ONCE:].exists()
        or workload.answers_in(benchmark) > 10 * MAX_ROWS_SETTLED_AT_ONCE
    )


def _has_work_due(benchmark: Benchmark) -> bool:
    studies = Study.objects.filter(benchmark=benchmark)
    return bool(
        Enrolment.objects.filter(study__in=studies).exclude(recounted_to=None).exists()
        or studies.filter(changes_due__gt=0).exists()
        or Benchmark.with_outdated_data(pk=benchmark.pk)
    )
