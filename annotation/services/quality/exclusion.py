"""Take one person's answers out of a study, and put them back. No answer is deleted, and no decision is undone."""

from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery

from annotation.domain.errors import NotFound, Refusal
from annotation.domain.item import Aspect
from annotation.domain.text import require_storable, tidy
from annotation.models import (
    Acceptance,
    Answer,
    Decision,
    Dispute,
    Enrolment,
    Hold,
    Intervention,
    Item,
    Role,
    Seat,
    Study,
    TranslationFinding,
    Unit,
)
from annotation.services import log
from annotation.services.access import Actor, require_role
from annotation.services.locks import writing
from annotation.services.planning.units import rewind
from annotation.services.seats import outcomes, proposals, seating
from annotation.services.seats.surplus import count_surplus

MAX_REASON_LENGTH = 1000
_COMPLAINS = Q(answer__is_flagged=True) | Q(answer__outcome=Answer.Outcome.UNHEARD)


def exclude(actor: Actor, study: Study, person_id: int, reason: str) -> Enrolment:
    require_role(actor, study.benchmark_id, Role.OWNER)
    if not reason.strip():
        raise Refusal("Give a reason. The study's report states it.", field="reason")
    with writing(study.benchmark_id):
        enrolment = enrolment_of(study, person_id)
        if enrolment.excluded_at:
            raise Refusal(f"{enrolment.person.name} is already excluded from {study.name}.")
        record = note(actor, enrolment, Intervention.Action.EXCLUDED, reason)
        enrolment.excluded_at, enrolment.exclusion_reason = record.created_at, record.reason
        enrolment.save(update_fields=["excluded_at", "exclusion_reason"])
        seating.give_back_all(enrolment)
        _restore_warnings(enrolment)
        _empty_seats(enrolment)
        theirs = _units_of(enrolment, Q(withdrawn__isnull=False))
        count_surplus(theirs)
        has_outcome = Exists(Acceptance.objects.filter(unit=OuterRef("pk"))) | Exists(
            Dispute.objects.filter(unit=OuterRef("pk"), decision=None)
        )
        _judge(enrolment.study, theirs.filter(has_outcome) | _units_of(enrolment, _COMPLAINS))
    return enrolment


def reinstate(actor: Actor, study: Study, person_id: int, reason: str = "") -> Enrolment:
    """Their answers take the seats that are still free. The rest are surplus."""
    require_role(actor, study.benchmark_id, Role.OWNER)
    with writing(study.benchmark_id):
        enrolment = enrolment_of(study, person_id)
        if not enrolment.excluded_at:
            raise Refusal(f"{enrolment.person.name} is not excluded from {study.name}.")
        note(actor, enrolment, Intervention.Action.REINSTATED, reason)
        enrolment.excluded_at, enrolment.exclusion_reason = None, ""
        enrolment.save(update_fields=["excluded_at", "exclusion_reason"])
        _restore_seats(enrolment)
        count_surplus(_units_of(enrolment, Q(answer__isnull=False)))
        _judge(enrolment.study, _units_of(enrolment, _COMPLAINS))
        enrolment.holds.update(withdrawn=None)
        rewind(study.enrolments.filter(pk=enrolment.pk))
    return enrolment


def enrolment_of(study: Study, person_id: int) -> Enrolment:
    enrolment = Enrolment.objects.select_related("study", "person").filter(study=study, person=person_id).first()
    if enrolment is None:
        raise NotFound(f"There is no such person in {study.name}.")
    return enrolment


def note(actor: Actor, enrolment: Enrolment, action: str, reason: str) -> Intervention:
    reason = tidy(require_storable(reason, "The reason", "reason"))
    if len(reason) > MAX_REASON_LENGTH:
        raise Refusal(f"A reason can have at most {MAX_REASON_LENGTH:,} characters.", field="reason")
    kind = log.Action.EXCLUSION if action == Intervention.Action.EXCLUDED else log.Action.REINSTATEMENT
    what = Intervention.Action(action).label
    log.record(actor, kind, enrolment.study, what, reason=reason, person=enrolment.person_id)
    return enrolment.interventions.create(action=action, reason=reason, **actor.signature(enrolment.study.benchmark_id))


def exclusions_in(study: Study) -> list[dict[str, Any]]:
    """Those in force."""
    records = Intervention.objects.filter(
        enrolment__study=study, action=Intervention.Action.EXCLUDED, enrolment__excluded_at=F("created_at")
    )
    withdrawn = Count("enrolment__holds__withdrawn")
    return [
        {
            "name": record.enrolment.person.name,
            "reason": record.reason,
            "by": record.author,
            "at": record.created_at.isoformat(timespec="seconds"),
            "answers": record.answers,
        }
        for record in records.annotate(answers=withdrawn)
        .select_related("enrolment__person", "by_person", "by_admin")
        .order_by("pk")
    ]


def decided_with(enrolment: Enrolment) -> QuerySet[Item]:
    """The items on which an adjudicator ruled with this person's answer before them. Those rulings stand."""
    earlier = enrolment.holds.filter(unit__item=OuterRef("item"), answer__lte=OuterRef("last_answer"))
    decisions = Decision.objects.filter(Exists(earlier), item__benchmark=enrolment.study.benchmark_id)
    return Item.objects.filter(pk__in=decisions.values("item")).order_by("position")


def _units_of(enrolment: Enrolment, holds: Q) -> QuerySet[Unit]:
    return Unit.objects.filter(pk__in=enrolment.holds.filter(holds).values("unit"))


def _judge(study: Study, units: QuerySet[Unit]) -> None:
    for unit in units.select_related("item"):
        outcomes.judge_unit(study, unit, answers_changed=True)


def _restore_warnings(enrolment: Enrolment) -> None:
    """A warning is dismissed once every reviewer has dismissed it, so it needed their word."""
    study = enrolment.study
    if study.kind.aspect == Aspect.TRANSLATION:
        counted = enrolment.holds.filter(seat__answer__isnull=False)
        for data, shown, applied in counted.values_list("seat__answer__data", "translation", "applied_translation"):
            if codes := study.kind.dismissals(data):
                TranslationFinding.objects.filter(translation=applied or shown, code__in=codes).update(
                    is_dismissed=False
                )


def _empty_seats(enrolment: Enrolment) -> None:
    study = enrolment.study
    enrolment.holds.update(withdrawn=Subquery(Seat.objects.filter(hold=OuterRef("pk")).values("answer")))
    seats = Seat.objects.filter(hold__enrolment=enrolment)
    # Unless N was raised since, a unit that loses an answer is incomplete, and only a complaint still disputes it.
    raised = study.seats.filter(out_of__lt=study.answers_wanted).values("unit")
    incomplete = seats.exclude(unit__in=raised).values("unit")
    Acceptance.objects.filter(unit__in=incomplete).delete()
    Dispute.objects.filter(unit__in=incomplete, decision=None).exclude(reason__in=["flagged", "unheard"]).delete()
    seats.filter(unit__is_askable=False).delete()
    seats.update(state=Seat.State.FREE, hold=None, answer=None, expires_at=None, returned=0)
    rewind(study.enrolments.all())
    for hold in enrolment.holds.exclude(applied=None, applied_translation=None).order_by("-answer"):
        proposals.follow_sole_reviewer(study, hold, None)


def _restore_seats(enrolment: Enrolment) -> None:
    """What counted counts again where surplus cannot: a closed study, a unit not asked, a spoiled change of mind."""
    study = enrolment.study
    is_closed = study.state == Study.State.CLOSED
    no_surplus = Q() if is_closed else Q(unit__is_askable=False) | Q(answer__is_spoiled=True)
    holds = enrolment.holds.filter(no_surplus, withdrawn__isnull=False)
    for hold in holds.select_related("unit__item", "withdrawn", "answer").order_by("answer"):
        answer = hold.withdrawn if is_closed or not hold.answer or hold.answer.is_spoiled else hold.answer
        if answer and answer.outcome == Answer.Outcome.ANSWERED and (seat := _room_in(study, hold)):
            seat.state, seat.hold, seat.answer = Seat.State.ANSWERED, hold, answer
            seat.save()
            proposals.follow_sole_reviewer(study, hold, answer)
            outcomes.judge_unit(study, hold.unit, answers_changed=True)


def _room_in(study: Study, hold: Hold) -> Seat | None:
    seats = {seat.number: seat for seat in hold.unit.seats.all()}
    for number in range(1, study.answers_wanted + 1):
        if number not in seats:
            return Seat(
                study=study, unit=hold.unit, number=number, out_of=study.answers_wanted, position=hold.unit.position
            )
        if seats[number].state == Seat.State.FREE:
            return seats[number]
    return None
