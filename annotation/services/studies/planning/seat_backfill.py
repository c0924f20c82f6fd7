"""After a study is reopened or its N changes, bring its seats up to date while people go on answering.

The study says that this is due until it is done, so anyone can finish what a killed process began.
"""

from functools import partial

from django.db.models import QuerySet

from annotation.models import Study, Unit
from annotation.services.db.locks import in_short_transactions
from annotation.services.studies.seats.surplus import count_surplus, remove_extra_seats
from annotation.services.studies.seats.units import add_seats


def backfill_seats(studies: QuerySet[Study]) -> None:
    due = studies.filter(changes_due__gt=0)
    for pk, benchmark_id, changes in list(due.values_list("pk", "benchmark", "changes_due")):
        units = list(Unit.objects.filter(study=pk).order_by("position").values_list("pk", flat=True))
        in_short_transactions(benchmark_id, units, partial(_seat, pk), most=400)
        # After another change meanwhile, it is due again.
        Study.objects.filter(pk=pk, changes_due=changes).update(changes_due=0)


def _seat(study_id: int, unit_ids: list[int]) -> None:
    for study in Study.objects.filter(pk=study_id):
        units = Unit.objects.filter(pk__in=unit_ids)
        remove_extra_seats(study, units)
        add_seats(study, dict(units.filter(is_askable=True).values_list("pk", "position")))
        count_surplus(units)
