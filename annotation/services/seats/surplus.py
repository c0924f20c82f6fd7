"""Answers that were kept and not counted. Callers hold the benchmark's lock."""

from django.db.models import F, Q, QuerySet

from annotation.models import Answer, Hold, Study, Unit
from annotation.services.seats import outcomes, proposals, seating


def count_surplus(units: QuerySet[Unit]) -> None:
    """Count the earliest surplus answers where these units have room again. Their authors could not answer twice."""
    uncounted = Hold.objects.filter(
        Q(seat__answer=None) | ~Q(seat__answer=F("answer")),
        unit__in=units.exclude(study__state=Study.State.CLOSED),
        answer__outcome=Answer.Outcome.ANSWERED,
        answer__is_spoiled=False,
        enrolment__excluded_at=None,
    )
    for hold in uncounted.select_related("unit__study", "answer").order_by("answer"):
        if seat := seating.seat_for(hold):
            seating.fill(seat, hold)
            proposals.follow_sole_reviewer(hold.unit.study, hold, hold.answer)
            outcomes.judge_unit(hold.unit.study, hold.unit, answers_changed=True)
