"""Give each unit its N seats while it can be asked, and none while it cannot. Callers hold the benchmark's lock."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.checks import all_checks
from annotation.models import Enrolment, Finding, Hold, Item, Seat, Study, Unit
from annotation.services.batches import batches


def sound_items(items: QuerySet[Item]) -> QuerySet[Item]:
    """Those that can be shown and scored, as far as is known."""
    codes = [check.id for check in all_checks().values() if check.blocks_asking]
    return items.filter(~Exists(Finding.objects.filter(item=OuterRef("pk"), code__in=codes)), is_dropped=False)


def sync_units(item_ids: Sequence[int]) -> None:
    """For one batch of items, in every study that has them."""
    units = Unit.objects.filter(item__in=item_ids)
    if not units.exists():
        return
    askable = Q(item__in=sound_items(Item.objects.filter(pk__in=item_ids, awaits_probe=False)))
    closing = list(units.filter(~askable, is_askable=True).values_list("pk", flat=True))
    if closing:
        Unit.objects.filter(pk__in=closing).update(is_askable=False)
        Seat.objects.filter(unit__in=closing).exclude(state=Seat.State.ANSWERED).delete()
        # Whoever held one of them ahead may now take another member of its group.
        rewind(Enrolment.objects.filter(ahead__unit__in=closing))
        Hold.objects.filter(unit__in=closing, shown_at=None).delete()
    opening = list(units.filter(askable, is_askable=False).select_related("study"))
    Unit.objects.filter(pk__in=[unit.pk for unit in opening]).update(is_askable=True)
    for study in {unit.study for unit in opening}:
        add_seats(study, [unit for unit in opening if unit.study == study])


def add_seats(study: Study, units: Sequence[Unit]) -> None:
    wanted = study.answers_wanted
    for batch in batches(units):
        seats = [
            Seat(study=study, unit=unit, number=number, out_of=wanted, position=unit.position)
            for unit in batch
            for number in range(1, wanted + 1)
        ]
        Seat.objects.bulk_create(seats, ignore_conflicts=True)
    rewind(study.enrolments.all())


def rewind(enrolments: QuerySet[Enrolment]) -> None:
    """Make these people look at the whole queue once more, because something behind them may have opened."""
    enrolments.update(passed_position=0, passed_return=0)
