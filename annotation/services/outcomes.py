"""Turn a unit's answers into an acceptance or a dispute. Callers hold the benchmark's lock."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db.models import Min

from annotation.kinds.base import Response
from annotation.models import Acceptance, Answer, Decision, Dispute, Study, Unit
from annotation.services import instances
from annotation.services.responses import responses_in, wording_of

UNHEARD_LIMIT = 2


def judge_unit(study: Study, unit: Unit, *, answers_changed: bool = False, may_settle: bool = True) -> None:
    """Without `may_settle`, for an answer that came too late to count, it can open a dispute and do nothing else."""
    holds = unit.holds.filter(answer__isnull=False)
    said = list(holds.values_list("answer_id", "answer__outcome", "answer__is_flagged", "seat__answer"))
    in_hand = sum(counted is not None for *_, counted in said)
    is_complete = in_hand >= study.answers_wanted
    if not (is_complete or answers_changed or any(flag or outcome == "unheard" for _, outcome, flag, _ in said)):
        return
    # What an adjudicator has already weighed does not come back to them.
    decision = Decision.objects.filter(item=unit.item_id, ruling__in=Decision.ACCEPTING).order_by("pk").last()
    weighed = decision.last_answer if decision else 0
    reason = _complaint([(outcome, flag) for answer, outcome, flag, _ in said if answer > weighed])
    if reason:
        _dispute(unit, reason)
    if reason or not may_settle:
        return

    may_accept = is_complete
    if not is_complete:
        # Asking for more answers revokes nothing. Until they are in, the outcome rests on those it had.
        if not answers_changed:
            return
        may_accept = unit.acceptances.exists()
        had_outcome = may_accept or unit.disputes.filter(decision=None).exists()
        if not had_outcome or in_hand < (unit.seats.aggregate(first=Min("out_of"))["first"] or 1):
            _clear(unit)
            return
    _judge_votes(study, unit, _as_they_bear_on_the_item(study, unit), weighed, may_accept)


def _complaint(news: Sequence[tuple[str, bool]]) -> str | None:
    if any(flag for _, flag in news):
        return "flagged"
    return "unheard" if sum(outcome == Answer.Outcome.UNHEARD for outcome, _ in news) >= UNHEARD_LIMIT else None


def _as_they_bear_on_the_item(study: Study, unit: Unit) -> dict[int, Response]:
    """A blind vote never saw a key, so it is evidence about the present one while the wording stands."""
    responses = responses_in(unit.seats.all())
    if not study.kind.is_blind:
        return responses
    present = unit.item.current.content
    wording, position = wording_of(present), present.key_position

    def rekeyed(response: Response) -> Response:
        key = None if position is None else response.content.options[position].id
        return replace(response, content=replace(response.content, key=key, stray_key=present.stray_key))

    return {answer: rekeyed(each) if each.wording == wording else each for answer, each in responses.items()}


def _judge_votes(study: Study, unit: Unit, counted: Mapping[int, Response], weighed: int, may_accept: bool) -> None:
    responses, recent = list(counted.values()), [each for answer, each in counted.items() if answer > weighed]
    overall = _objection(study, responses)
    if overall and recent and (reason := _objection(study, recent)):
        _dispute(unit, reason)
        return
    _clear(unit)
    vouched = responses[0].applied or responses[0].content
    if may_accept and not overall and study.kind.can_accept(vouched, study.protocol):
        instances.accept(unit.item, study.kind.aspect, vouched.question_hash(), unit, unit=unit)


def _objection(study: Study, responses: Sequence[Response]) -> str | None:
    if not any(study.kind.can_accept(response.content, study.protocol) for response in responses):
        return None
    if len({(response.applied or response.content).question_hash() for response in responses}) > 1:
        return "edited"
    return study.kind.objection(responses)


def _dispute(unit: Unit, reason: str) -> None:
    Acceptance.objects.filter(unit=unit).delete()
    Dispute.objects.update_or_create(item_id=unit.item_id, unit=unit, decision=None, defaults={"reason": reason})


def _clear(unit: Unit) -> None:
    Acceptance.objects.filter(unit=unit).delete()
    unit.disputes.filter(decision=None).delete()
