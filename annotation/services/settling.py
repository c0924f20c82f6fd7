"""Figures and exports must not rest on half an exclusion, reinstatement or change of N, which are done in turns."""

from collections.abc import Callable
from typing import TypeVar

from django.db.models import Max

from annotation.models import Benchmark, Enrolment, Intervention
from annotation.services.planning.catching_up import catch_up
from annotation.services.quality.recounting import finish_recounts

T = TypeVar("T")


def read_settled(benchmark: Benchmark, read: Callable[[], T]) -> T:
    """Finishes those that are under way, and reads again if another recount begins meanwhile."""
    interventions = Intervention.objects.filter(enrolment__study__benchmark=benchmark)
    while True:
        before = interventions.aggregate(Max("pk"))
        finish_recounts(Enrolment.objects.filter(study__benchmark=benchmark))
        catch_up(benchmark.studies.all())
        result = read()
        if interventions.aggregate(Max("pk")) == before:
            return result
        # There may not be memory for two.
        del result
