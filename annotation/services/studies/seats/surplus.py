"""Answers that were kept and not counted."""

from itertools import groupby
from operator import attrgetter

from django.db.models import Count, F, Max, Q, QuerySet

from annotation.models import Answer, Assignment, Seat, Study, Unit
from annotation.services.db.batches import batches
from annotation.services.db.locks import require_lock
from annotation.services.db.rows import update_numbers
from annotation.services.studies.seats import outcomes, seating
from annotation.services.studies.workflows import workflow_of


def count_surplus(units: QuerySet[Unit]) -> None:
    """Count the earliest surplus answers where these units have room again. Their authors could not answer twice."""
    for assignment in _uncounted(units):
        if seat := seating.seat_for(assignment):
            seating.fill(seat, assignment)
            study = assignment.unit.study
            workflow_of(study.kind).apply_answer(study, assignment, assignment.answer)
            outcomes.judge_unit(assignment.unit.study, assignment.unit, answers_changed=True)


def count_surplus_where_not_asked(study: Study, units: QuerySet[Unit]) -> None:
    """After N was raised, count the surplus answers of the full units that are not asked, such as earlier rounds."""
    require_lock(study.benchmark_id)
    wanted = study.answers_wanted
    sizes = units.filter(is_askable=False).annotate(taken=Count("seats"), room=Max("seats__out_of"))
    full = Unit.objects.filter(pk__in=sizes.filter(taken=F("room"), room__lt=wanted).values("pk"))
    for assignment in _uncounted(full).filter(seat=None):
        unit = assignment.unit
        if (number := unit.seats.count() + 1) <= wanted:
            place = {"number": number, "out_of": wanted, "position": unit.position, "state": Seat.State.ANSWERED}
            unit.seats.create(study=study, assignment=assignment, answer=assignment.answer, **place)
            # An earlier round is judged if its form comes back.
            if not unit.is_superseded:
                outcomes.judge_unit(study, unit, answers_changed=True)


def _uncounted(units: QuerySet[Unit]) -> QuerySet[Assignment]:
    """Return the assignments whose latest answer could count and does not, the earliest first."""
    uncounted = Assignment.objects.filter(
        Q(seat__answer=None) | ~Q(seat__answer=F("answer")),
        unit__in=units.exclude(study__state=Study.State.CLOSED),
        answer__outcome=Answer.Outcome.ANSWERED,
        answer__is_spoiled=False,
        enrolment__excluded_at=None,
    )
    return uncounted.select_related("unit__study", "unit__item", "answer").order_by("answer")


def remove_extra_seats(study: Study, units: QuerySet[Unit]) -> None:
    """Leave each unit N seats at most, after N was lowered. The earliest answers stay, and the rest become surplus."""
    require_lock(study.benchmark_id)
    wanted = study.answers_wanted
    larger = Seat.every.filter(unit__in=units, out_of__gt=wanted)
    # Answers first, then the seats of people who are looking at the item, then those that were only loaded ahead.
    order = [F(name).asc(nulls_last=True) for name in ("unit", "answer", "assignment__shown_at", "assignment")]
    rows = Seat.every.filter(unit__in=larger.values("unit")).order_by(*order, "number")
    extra, renumbered, completed = [], [], []
    for unit, group in groupby(rows, attrgetter("unit_id")):
        seats = list(group)
        kept = seats[:wanted]
        vacant = sorted(set(range(1, wanted + 1)) - {seat.number for seat in kept})
        renumbered += [(vacant.pop(0), seat.pk) for seat in kept if seat.number > wanted]
        extra += seats[wanted:]
        if wanted <= sum(seat.answer_id is not None for seat in seats) < max(seat.out_of for seat in seats):
            completed.append(unit)
    for seat in extra:
        if seat.state == Seat.State.HELD:
            seating.give_back(study, seat)
    for batch in batches(seat.pk for seat in extra if seat.pk):
        Seat.every.filter(pk__in=batch).delete()
    update_numbers(Seat, ("number",), renumbered)
    larger.update(out_of=wanted)
    for each in Unit.objects.filter(pk__in=completed).select_related("item"):
        outcomes.judge_unit(study, each)
