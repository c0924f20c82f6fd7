"""Keep practice and gold out of the results, although they use the same units, assignments and answers."""

from typing import TypeVar

from django.db import models

from annotation.models.hidden_rows import WithoutDrafts

M = TypeVar("M", bound=models.Model)


class Purpose(models.TextChoices):
    RESULTS = "results"
    PRACTICE = "practice"
    GOLD = "gold"
    ASIDE = "aside", "Out of the queue, since its group has a practice or gold item"


class ForResults(WithoutDrafts[M]):
    """A manager that keeps only the rows that count for results. The manager `every` has all rows.

    As the default manager, it also filters `study.units` and `enrolment.assignments`.
    """

    def get_queryset(self) -> models.QuerySet[M]:
        return super().get_queryset().filter(purpose=Purpose.RESULTS)
