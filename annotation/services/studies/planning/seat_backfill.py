"""After a new version, a reopening or a change of N, bring studies' units and seats up to date.

People go on answering meanwhile. The study says that this is due until it is done, so anyone can finish what a
killed process began.
"""

from collections.abc import Collection
from functools import partial

from django.db.models import F, QuerySet

from annotation.domain.progress import Progress, no_progress
from annotation.models import Study, Unit
from annotation.services.db.locks import in_short_transactions, require_lock
from annotation.services.studies.planning.following import changed_since_start, follow_in
from annotation.services.studies.seats import typed_copies
from annotation.services.studies.seats.surplus import count_surplus, count_surplus_where_not_asked, remove_extra_seats
from annotation.services.studies.seats.units import add_seats

_SECONDS_TO_FOLLOW = 0.06
"""The time to aim at for one transaction, so that nobody waits longer for it than for the switch to a new version."""


def backfill_seats(studies: QuerySet[Study], progress: Progress = no_progress) -> None:
    due = studies.filter(changes_due__gt=0)
    for study in list(due):
        _follow(study, changed_since_start(study))
        units = list(Unit.objects.filter(study=study).order_by("position").values_list("pk", flat=True))
        report = partial(progress, "Updating the study's items")
        in_short_transactions(study.benchmark_id, units, partial(_seat, study.pk), most=400, report=report)
        _mark_done(study)


def follow_later(benchmark_id: int) -> None:
    """Record that a benchmark's studies have a large change to follow. Call `follow_now` once it is committed."""
    require_lock(benchmark_id)
    Study.objects.filter(benchmark=benchmark_id).update(changes_due=F("changes_due") + 1)


def follow_now(benchmark_id: int, item_ids: Collection[int]) -> None:
    """Follow the change that `follow_later` recorded. Where nothing else is due, only its items are looked at."""
    studies = Study.objects.filter(benchmark=benchmark_id)
    for study in list(studies.filter(changes_due=1)):
        _follow(study, sorted(item_ids))
        _mark_done(study)
    backfill_seats(studies)


def _mark_done(study: Study) -> None:
    # After another change meanwhile, it is due again.
    Study.objects.filter(pk=study.pk, changes_due=study.changes_due).update(changes_due=0)


def _follow(study: Study, item_ids: list[int]) -> None:
    def follow(batch: list[int]) -> None:
        for as_it_is in Study.objects.filter(pk=study.pk):
            follow_in(as_it_is, batch)

    in_short_transactions(study.benchmark_id, item_ids, follow, most=100, seconds=_SECONDS_TO_FOLLOW)


def _seat(study_id: int, unit_ids: list[int]) -> None:
    for study in Study.objects.filter(pk=study_id):
        units = Unit.objects.filter(pk__in=unit_ids)
        remove_extra_seats(study, units)
        add_seats(study, units.filter(is_askable=True).values_list("pk", flat=True))
        count_surplus(units)
        count_surplus_where_not_asked(study, units)
        typed_copies.follow_units(study, units)
