"""Keep figures and exports from reading half an exclusion, reinstatement or change of N, which are done in turns."""

from collections.abc import Callable
from typing import TypeVar

from annotation.models import Benchmark, Enrolment, Study
from annotation.services.db.consistent_reads import HalfWritten, read_one_moment
from annotation.services.studies.planning.seat_backfill import backfill_seats
from annotation.services.studies.quality.recounting import finish_recounts

T = TypeVar("T")


def read_settled(benchmark: Benchmark, read: Callable[[], T]) -> T:
    """Call `read` on one moment of the data, after finishing any exclusion, reinstatement or change of N."""
    studies = Study.objects.filter(benchmark=benchmark, benchmark__draft_of="")
    enrolments = Enrolment.objects.filter(study__in=studies)

    def finish() -> None:
        finish_recounts(enrolments)
        backfill_seats(studies)

    def checked() -> T:
        if enrolments.exclude(recounted_to=None).exists() or studies.filter(changes_due__gt=0).exists():
            raise HalfWritten(finish)
        return read()

    return read_one_moment(checked)
