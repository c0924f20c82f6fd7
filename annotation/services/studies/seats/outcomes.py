"""Turn a unit's answers into an acceptance or a dispute."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Max, Min, QuerySet

from annotation.domain.facets import QUESTION, Facet
from annotation.domain.item import wording_of
from annotation.kinds.answers import Response
from annotation.models import Acceptance, Answer, Assignment, Decision, Dispute, Study, Unit
from annotation.models.prepared import insert, prepared, update
from annotation.services.db.locks import require_lock
from annotation.services.studies.seats.corrections import end_disputes
from annotation.services.studies.seats.responses import responses_to, responses_with
from annotation.services.studies.workflows import workflow_of

UNHEARD_LIMIT = 2


class _Said(NamedTuple):
    """One person's latest answer about a unit, whether or not it is counted."""

    pk: int
    outcome: str
    is_flagged: bool
    is_spoiled: bool
    data: dict[str, Any]
    counted: int | None
    """The id of the answer in this person's seat, if they have one."""


def judge_unit(study: Study, unit: Unit, *, answers_changed: bool = False, may_settle: bool = True) -> None:
    """Accept or dispute a unit by its answers. Without `may_settle`, for a late answer, it can only open a dispute."""
    require_lock(study.benchmark_id)
    workflow_of(study.kind).follow_counted(study, unit)
    said = list(map(_Said._make, _said_about(unit.pk)))
    in_hand = sum(each.counted is not None for each in said)
    is_complete = in_hand >= study.answers_wanted
    answered = [each for each in said if each.outcome == Answer.Outcome.ANSWERED and not each.is_spoiled]
    objecting = [each.pk for each in answered if study.kind.objects(each.data)]
    unheard = [each.pk for each in said if each.outcome == Answer.Outcome.UNHEARD]
    flags = [each.pk for each in said if each.is_flagged]
    if not (is_complete or answers_changed or objecting or unheard or flags):
        return
    facet = unit.facet_in(study)
    latest = _latest_decisions(study, unit)
    # What an adjudicator has already weighed does not come back to them.
    weighed = defaultdict(int, {about: decision.last_answer for about, decision in latest.items()})
    flagged = unit.flagged_facet_in(study)
    is_earlier_question = unit.is_superseded and study.kind.asks_the_question
    if is_earlier_question:
        ended = unit.disputes.filter(**QUESTION.fields).aggregate(last=Max("decision__last_answer"))["last"]
        weighed[QUESTION] = max(weighed[QUESTION], ended or 0)
    complaints = {}
    if sum(pk > weighed[QUESTION] for pk in unheard) >= UNHEARD_LIMIT:
        complaints[QUESTION] = "unheard"
    is_idle = unit.is_superseded or workflow_of(study.kind).only_measures(unit)
    # One reviewer's objection does not wait for the other answers, and needs no seat: it may be about harm.
    # For that reason, rewording a question does not end it.
    standing = [pk for pk in objecting if pk > weighed[facet] and (is_earlier_question or not is_idle)]
    objections = _as_they_bear_on_the_item(study, unit, responses_with(standing)) if standing else {}
    if objections and (reason := study.kind.objection(list(objections.values()))):
        complaints[facet] = reason
    if any(pk > weighed[flagged] for pk in flags):
        complaints[flagged] = "flagged"
    for about, reason in complaints.items():
        _dispute(unit, about, reason)
    if may_settle and facet != QUESTION and QUESTION not in complaints:
        _clear(unit, QUESTION)
    if facet in complaints or not may_settle:
        return
    if is_idle:
        if answers_changed:
            _clear(unit, facet)
        return

    may_accept = is_complete
    if not is_complete:
        # Asking for more answers revokes nothing. Until they are in, the outcome rests on those it had.
        if not answers_changed:
            return
        may_accept = unit.acceptances.exists()
        had_outcome = may_accept or unit.disputes.filter(decision=None, **facet.fields).exists()
        if not had_outcome or in_hand < (unit.seats.aggregate(first=Min("out_of"))["first"] or 1):
            _clear(unit, facet)
            return
    surplus = [each.pk for each in answered if each.counted is None]
    _judge_votes(study, unit, _votes_to_judge(study, unit, surplus), latest.get(facet), may_accept)


def _latest_decisions(study: Study, unit: Unit) -> dict[Facet, Decision]:
    """Return the latest decision on each facet that still speaks for the unit's answers.

    A decision that met an objection by changing the question does not, once the form that was objected to is back.
    """
    decisions = list(_settling_decisions(unit.item_id))
    latest = {decision.facet: decision for decision in decisions}
    if QUESTION not in latest or (unit.is_superseded and study.kind.asks_the_question):
        return latest
    present = unit.item.current.question_hash
    answered = Assignment.every.filter(unit=unit, answer__isnull=False)
    if latest[QUESTION].covers == present or answered.exclude(revision__question_hash=present).exists():
        return latest
    return {each.facet: each for each in decisions if each.facet != QUESTION or each.covers == present}


def _votes_to_judge(study: Study, unit: Unit, surplus: Sequence[int]) -> dict[int, Response]:
    """Return the counted answers, with the surplus ones if all together bear out the outcome that the unit has.

    So surplus answers overturn nothing, and lowering N cannot end a dispute by taking the seats of those who raised it.
    """
    counted, facet = _as_they_bear_on_the_item(study, unit, responses_to(unit)), unit.facet_in(study)
    if surplus:
        extra = _as_they_bear_on_the_item(study, unit, responses_with(surplus))
        every = counted | {answer: each for answer, each in extra.items() if not study.kind.awaits_mark(each)}
        same_outcome = _open_disputes if _objection(study, facet, list(every.values())) else _acceptances
        if same_outcome(unit.pk, facet=facet):
            return every
    return counted


def _as_they_bear_on_the_item(study: Study, unit: Unit, responses: dict[int, Response]) -> dict[int, Response]:
    """Return the responses. Where only the key was changed since, they are about the new key if their kind allows."""
    if not study.kind.asks_the_question or unit.is_superseded:
        return responses
    present = unit.item.current.content
    wording = wording_of(present)

    def rekeyed(response: Response) -> Response:
        shown = response.content
        is_same_key = (shown.key_position, shown.stray_key) == (present.key_position, present.stray_key)
        if is_same_key or response.wording != wording:
            return response
        return study.kind.with_new_key(response, present) or response

    return {answer: rekeyed(each) for answer, each in responses.items()}


def answers_object(study: Study, unit: Unit) -> bool:
    """Return whether the answers to a unit, counted or not, object to its item as it is at present."""
    said = map(_Said._make, _said_about(unit.pk))
    given = [each.pk for each in said if each.outcome == Answer.Outcome.ANSWERED and not each.is_spoiled]
    responses = _as_they_bear_on_the_item(study, unit, responses_with(given))
    return _objection(study, unit.facet_in(study), list(responses.values())) is not None


def _judge_votes(
    study: Study, unit: Unit, counted: Mapping[int, Response], decision: Decision | None, may_accept: bool
) -> None:
    facet, weighed = unit.facet_in(study), decision.last_answer if decision else 0
    responses = list(counted.values())
    if any(map(study.kind.awaits_mark, responses)):
        _clear(unit, facet)
        return
    overall = _objection(study, facet, responses)
    if overall and study.kind.is_blind and facet == QUESTION:
        present = unit.item.current.question_hash
        # Votes on an earlier wording say nothing against this one, which has a round of its own.
        if any(_vouched_hash(facet, each) != present for each in responses) or _was_decided_before(study, unit):
            _clear(unit, facet)
            return
        if decision and decision.covers != present:
            weighed = 0
    recent = [each for answer, each in counted.items() if answer > weighed]
    if overall and recent and (reason := _objection(study, facet, recent)):
        _dispute(unit, facet, reason)
        return
    _clear(unit, facet)
    first = responses[0]
    covers = _vouched_hash(facet, first)
    # Only a review made wholly after it outweighs sending back.
    is_sent_back = decision and (decision.ruling, decision.covers) == (Decision.Ruling.SEND_BACK, covers)
    if overall or not may_accept or (is_sent_back and len(recent) < len(responses)):
        return
    if reason := workflow_of(study.kind).standing_objection(unit, first):
        _dispute(unit, facet, reason)
    elif study.kind.can_accept(first.applied or first.content, study.protocol):
        workflow_of(study.kind).accept(unit, facet, covers)
        if unit.round > 1 and facet == QUESTION and covers == unit.item.current.question_hash:
            # The study that objected to the old form has now accepted the new one.
            end_disputes(unit.item.disputes.filter(unit__study=study, unit__is_superseded=True, **facet.fields))


def _was_decided_before(study: Study, unit: Unit) -> bool:
    """Return whether a decision from before the study accepted this very question, and its votes must leave that be."""
    question = unit.item.current.question_hash
    return not study.reopens_decisions and bool(_accepted_by_decision(unit.item_id, question, study.created_at))


def _vouched_hash(facet: Facet, response: Response) -> str:
    return facet.hash_of(response.applied or response.content, response.applied_texts or response.texts)


def _objection(study: Study, facet: Facet, responses: Sequence[Response]) -> str | None:
    if not any(study.kind.can_accept(response.content, study.protocol) for response in responses):
        return None
    if len({_vouched_hash(facet, response) for response in responses}) > 1:
        return "edited"
    return study.kind.objection(responses)


def _dispute(unit: Unit, facet: Facet, reason: str) -> None:
    _withdraw_acceptance(unit, facet)
    for dispute in _open_disputes(unit.pk, facet=facet):
        dispute.reason = reason
        return update(dispute, "reason")
    return insert(Dispute(item_id=unit.item_id, unit=unit, reason=reason, **facet.fields))


def _clear(unit: Unit, facet: Facet) -> None:
    _withdraw_acceptance(unit, facet)
    for dispute in _open_disputes(unit.pk, facet=facet):
        dispute.delete()


def _withdraw_acceptance(unit: Unit, facet: Facet) -> None:
    for acceptance in _acceptances(unit.pk, facet=facet):
        acceptance.delete()


@prepared
def _said_about(unit: int) -> QuerySet[Assignment, tuple[Any, ...]]:
    assignments = Assignment.every.filter(unit=unit, answer__isnull=False, enrolment__excluded_at=None)
    return assignments.values_list(*(f"answer__{name}" for name in _Said._fields[:-1]), "seat__answer")


@prepared
def _settling_decisions(item: int) -> QuerySet[Decision]:
    return Decision.objects.filter(item=item, ruling__in=Decision.SETTLING).order_by("pk")


@prepared
def _accepted_by_decision(item: int, question: str, until: datetime) -> QuerySet[Acceptance, tuple[int]]:
    accepted = Acceptance.objects.filter(item=item, covers=question, **QUESTION.fields)
    return accepted.filter(decision__created_at__lte=until).values_list("pk")


@prepared
def _open_disputes(unit: int, *, facet: Facet) -> QuerySet[Dispute]:
    return Dispute.objects.filter(unit=unit, decision=None, **facet.fields)


@prepared
def _acceptances(unit: int, *, facet: Facet) -> QuerySet[Acceptance]:
    return Acceptance.objects.filter(unit=unit, **facet.fields)
