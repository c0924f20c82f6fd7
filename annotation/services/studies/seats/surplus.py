"""Answers that were kept and not counted."""

from django.db.models import F, Q, QuerySet

from annotation.models import Answer, Assignment, Study, Unit
from annotation.services.studies.seats import outcomes, seating
from annotation.services.studies.workflows import workflow_of


def count_surplus(units: QuerySet[Unit]) -> None:
    """Count the earliest surplus answers where these units have room again. Their authors could not answer twice."""
    uncounted = Assignment.objects.filter(
        Q(seat__answer=None) | ~Q(seat__answer=F("answer")),
        unit__in=units.exclude(study__state=Study.State.CLOSED),
        answer__outcome=Answer.Outcome.ANSWERED,
        answer__is_spoiled=False,
        enrolment__excluded_at=None,
    )
    for assignment in uncounted.select_related("unit__study", "unit__item", "answer").order_by("answer"):
        if seat := seating.seat_for(assignment):
            seating.fill(seat, assignment)
            study = assignment.unit.study
            workflow_of(study.kind).apply_answer(study, assignment, assignment.answer)
            outcomes.judge_unit(assignment.unit.study, assignment.unit, answers_changed=True)
