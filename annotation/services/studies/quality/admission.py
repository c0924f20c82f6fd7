"""What stands between a person and the next seat.

In order: an exclusion or a stop, consent, the headphone check, practice. A study with none costs no query here.
"""

from typing import Any

from django.urls import reverse

from annotation.models import Answer, Assignment, Enrolment, Purpose, Study
from annotation.services.db.locks import require_lock
from annotation.services.studies.quality import gold, practice
from annotation.services.studies.seats import screens, seating
from annotation.services.studies.seats.gold_scheduling import safeguards_of
from annotation.services.studies.seats.loading import knows_too_much

PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?cc="
Stop = Enrolment.Stop
_STATES: dict[str, str] = {
    Stop.DECLINED: "declined",
    Stop.HEADPHONES: "screened-out",
    Stop.PRACTICE: "screened-out",
    Stop.GOLD: "on-hold",
    Stop.UNANSWERED: "unanswered",
    Stop.COMPLETED: "finished",
}


def barrier(enrolment: Enrolment) -> str | None:
    """Return the state that keeps a person from a seat, if any. The API names it, and the onboarding page shows it."""
    if enrolment.excluded_at and enrolment.stop != Stop.COMPLETED:
        return "excluded"
    if enrolment.stop:
        return _STATES[enrolment.stop]
    if knows_too_much(enrolment.person, enrolment.study):
        return "finished"
    safeguards = safeguards_of(enrolment.study)
    if safeguards is None or enrolment.study.state != Study.State.OPEN:
        return None
    if safeguards.consent_id and enrolment.consented_to_id != safeguards.consent_id:
        return "consent"
    return "headphones" if safeguards.headphone_attempts and not enrolment.has_headphones else None


def before_work(enrolment: Enrolment) -> dict[str, Any] | None:
    """Return the reply for someone who may not have a seat yet, or None if they may."""
    require_lock(enrolment.study.benchmark_id)
    if enrolment.stop == Stop.UNANSWERED:
        # There may be work for them by now. If there is none, `concluded` stops them again.
        enrolment.stop = ""
        enrolment.save(update_fields=["stop"])
    if barrier(enrolment):
        seating.give_back_all(enrolment)
        return _at_the_gate(enrolment)
    safeguards = safeguards_of(enrolment.study)
    if safeguards is None or enrolment.is_qualified or enrolment.study.state != Study.State.OPEN:
        return None
    reply = practice.next_practice_seat(enrolment, safeguards)
    return screens.reply(enrolment) | _at_the_gate(enrolment) if enrolment.stop else reply


def concluded(enrolment: Enrolment, reply: dict[str, Any]) -> dict[str, Any]:
    reply = practice.with_feedback(enrolment, reply)
    if enrolment.is_from_crowd and "page" not in reply and (ending := _ending(enrolment, reply)):
        stop(enrolment, ending)
        reply.pop("previous", None)
        return reply | _at_the_gate(enrolment)
    return reply


def mark(assignment: Assignment, answer: Answer) -> None:
    """Score an answer to a practice or gold item, and pause the person if gold calls for it. It does nothing else."""
    if assignment.purpose == Purpose.PRACTICE:
        practice.mark(assignment)
    elif gold.mark(assignment, answer):
        stop(assignment.enrolment, Stop.GOLD)


def stop(enrolment: Enrolment, cause: str) -> None:
    require_lock(enrolment.study.benchmark_id)
    enrolment.stop = cause
    enrolment.save(update_fields=["stop"])
    seating.give_back_all(enrolment)


def completion_of(enrolment: Enrolment) -> dict[str, str] | None:
    """Return a crowd participant's code, if they have earned one. No other path gives a participant a code."""
    if not enrolment.is_from_crowd:
        return None
    link = enrolment.study.open_link
    code = {"finished": link.completion_code, "screened-out": link.screened_out_code}.get(barrier(enrolment) or "")
    if not code:
        return None
    return {"code": code} | ({"url": PROLIFIC_COMPLETION + code} if link.is_prolific else {})


def _ending(enrolment: Enrolment, reply: dict[str, Any]) -> Stop | None:
    """Return how a crowd participant's visit ends, or None if it goes on. A skip does not earn the code."""
    state = None if reply.get("preparing") else reply.get("state")
    if state not in ("finished", "waiting", Study.State.CLOSED):
        return None
    answered = Assignment.every.filter(enrolment=enrolment, answer__outcome=Answer.Outcome.ANSWERED)
    if answered.exclude(purpose=Purpose.PRACTICE).exists():
        # Someone who is paid by the visit does not wait for what others hold.
        return Stop.COMPLETED
    return None if state == "waiting" else Stop.UNANSWERED


def _at_the_gate(enrolment: Enrolment) -> dict[str, Any]:
    reply = {"seat": None, "state": barrier(enrolment), "page": reverse("onboarding", args=[enrolment.study.name])}
    return reply | ({"completion": completion} if (completion := completion_of(enrolment)) else {})
