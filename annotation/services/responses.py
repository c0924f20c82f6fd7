from dataclasses import replace

from django.db.models import QuerySet

from annotation.domain.item import Content
from annotation.kinds.base import Response
from annotation.models import Revision, Seat
from annotation.services.batches import batches

_COLUMNS = (
    *("hold__revision", "unit__opening", "hold__applied", "answer_id", "unit_id", "unit__item__group_number"),
    *("hold__enrolment__person", "hold__order", "answer__data", "answer__listening"),
)


def wording_of(content: Content) -> str:
    return replace(content, key=None, stray_key=None).question_hash()


def responses_in(seats: QuerySet[Seat]) -> dict[int, Response]:
    """The counted answers in these seats, by answer id. Every figure and outcome is computed from these."""
    rows = list(seats.filter(state=Seat.State.ANSWERED).order_by("answer_id").values_list(*_COLUMNS))
    revisions = {
        revision.pk: revision
        for batch in batches({pk for row in rows for pk in row[:3] if pk})
        for revision in Revision.objects.filter(pk__in=batch).only("data", "question_hash")
    }
    wordings = {pk: wording_of(revision.content) for pk, revision in revisions.items()}
    return {
        answer: Response(
            unit=unit,
            group=group,
            person=person,
            content=revisions[shown].content,
            order=order,
            wording=wordings[shown],
            data=data,
            heard=[clip["heard"] for clip in listening],
            applied=revisions[applied].content if applied else None,
            opening=None
            if revisions[first].question_hash == revisions[shown].question_hash
            else revisions[first].content,
        )
        for shown, first, applied, answer, unit, group, person, order, data, listening in rows
    }
