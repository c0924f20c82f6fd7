"""Turn a unit's answers into an acceptance or a dispute. Callers hold the benchmark's lock."""

from collections.abc import Sequence

from annotation.kinds.base import Kind, Response
from annotation.models import Acceptance, Answer, Decision, Dispute, Study, Unit
from annotation.services.responses import responses_in

UNHEARD_LIMIT = 2


def judge_unit(study: Study, unit: Unit, *, answers_changed: bool = False) -> None:
    """Asking for more answers revokes nothing, so an incomplete unit keeps its outcome unless an answer changed."""
    said = list(
        unit.holds.filter(answer__isnull=False).values_list(
            "answer_id", "answer__outcome", "answer__is_flagged", "seat"
        )
    )
    is_complete = sum(seat is not None for *_, seat in said) >= study.answers_wanted
    if not (is_complete or answers_changed or any(flag or outcome == "unheard" for _, outcome, flag, _ in said)):
        return
    # What an adjudicator has already weighed does not come back to them.
    decision = Decision.objects.filter(item=unit.item_id, ruling__in=Decision.ACCEPTING).order_by("pk").last()
    weighed = decision.last_answer if decision else 0
    news = [(outcome, flag) for answer, outcome, flag, _ in said if answer > weighed]
    counted = responses_in(unit.seats.all()) if is_complete else {}
    recent = [response for answer, response in counted.items() if answer > weighed]

    if any(flag for _, flag in news):
        reason: str | None = "flagged"
    elif sum(outcome == Answer.Outcome.UNHEARD for outcome, _ in news) >= UNHEARD_LIMIT:
        reason = "unheard"
    elif recent:
        reason = _objection(study.kind, list(counted.values())) and _objection(study.kind, recent)
    elif is_complete or answers_changed:
        reason = None
    else:
        return

    Acceptance.objects.filter(unit=unit).delete()
    if reason:
        Dispute.objects.update_or_create(item_id=unit.item_id, unit=unit, decision=None, defaults={"reason": reason})
        return
    unit.disputes.filter(decision=None).delete()
    responses = list(counted.values())
    if responses and study.kind.can_accept(responses[0].content) and not _objection(study.kind, responses):
        covers = responses[0].question_hash
        Acceptance.objects.create(item_id=unit.item_id, unit=unit, aspect=study.kind.aspect, covers=covers)


def _objection(kind: Kind, responses: Sequence[Response]) -> str | None:
    if len({response.question_hash for response in responses}) > 1:
        return "edited"
    return kind.objection(responses) if kind.can_accept(responses[0].content) else None
