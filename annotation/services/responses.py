from django.db.models import QuerySet

from annotation.kinds.base import Response
from annotation.models import Revision, Seat
from annotation.services.batches import batches


def responses_in(seats: QuerySet[Seat]) -> dict[int, Response]:
    """The counted answers in these seats, by answer id. Every figure and outcome is computed from these."""
    rows = list(
        seats.filter(state=Seat.State.ANSWERED)
        .order_by("pk")
        .values_list(
            "answer_id",
            "unit_id",
            "unit__item__group_number",
            "hold__enrolment__person",
            "hold__revision",
            "answer__data",
        )
    )
    revisions = {
        revision.pk: revision
        for batch in batches({row[4] for row in rows})
        for revision in Revision.objects.filter(pk__in=batch).only("data", "question_hash")
    }
    return {
        answer: Response(unit, group, person, revisions[shown].content, revisions[shown].question_hash, data)
        for answer, unit, group, person, shown, data in rows
    }
