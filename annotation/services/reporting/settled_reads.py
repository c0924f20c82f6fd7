"""Keep figures and exports from reading work that is half done, because it takes many short transactions."""

from collections.abc import Callable
from typing import TypeVar

from annotation.models import Benchmark, Enrolment, Study
from annotation.services.db.consistent_reads import HalfWritten, read_one_moment
from annotation.services.rebuilding import rebuild
from annotation.services.studies.planning.seat_backfill import backfill_seats
from annotation.services.studies.quality.recounting import finish_recounts

T = TypeVar("T")


def read_settled(benchmark: Benchmark, read: Callable[[], T]) -> T:
    """Call `read` on one moment of the data, after finishing any rebuild, exclusion, reinstatement or change of N."""
    studies = Study.objects.filter(benchmark=benchmark)
    enrolments = Enrolment.objects.filter(study__in=studies)

    def finish() -> None:
        rebuild(benchmark.pk)
        finish_recounts(enrolments)
        backfill_seats(studies)

    def checked() -> T:
        is_uncounted = enrolments.exclude(recounted_to=None).exists() or studies.filter(changes_due__gt=0).exists()
        if is_uncounted or Benchmark.with_outdated_data(pk=benchmark.pk):
            raise HalfWritten(finish)
        return read()

    return read_one_moment(checked)
