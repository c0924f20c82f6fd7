"""Show and score practice items, which give feedback before the work."""

from typing import Any

from annotation.domain.markdown import as_html
from annotation.models import Assignment, Enrolment, KnownItem, Purpose, Safeguards
from annotation.services.db.locks import require_lock
from annotation.services.studies.quality import gold
from annotation.services.studies.seats import gold_scheduling, screens, seating


def next_practice_seat(enrolment: Enrolment, safeguards: Safeguards) -> dict[str, Any] | None:
    """Return the reply with the person's next practice item. With none left, qualify or stop them and return None."""
    require_lock(enrolment.study.benchmark_id)
    study = enrolment.study
    if not study.known_items.filter(purpose=Purpose.PRACTICE, is_retired=False).exists():
        return None
    languages = enrolment.study.languages_open_to(enrolment.person)
    answered = gold.assignments_for(study, Purpose.PRACTICE).filter(enrolment=enrolment, answer__isnull=False)
    done = set(answered.values_list("unit__item", flat=True))
    to_come = list(gold_scheduling.askable(study, Purpose.PRACTICE, languages).exclude(item__in=done).order_by("pk"))
    if to_come:
        _show(enrolment, to_come[0], languages)
        return screens.reply(enrolment) | {"practice": {"number": len(done) + 1, "of": len(done) + len(to_come)}}
    if not done:
        # A qualifying score is not waived because no practice item is in their language yet.
        return {"seat": None, "state": "waiting", "preparing": True} if safeguards.pass_mark and languages else None
    enrolment.is_qualified = not gold.misses_qualifying_score(enrolment)
    enrolment.stop = "" if enrolment.is_qualified else Enrolment.Stop.PRACTICE
    enrolment.on_screen = None
    enrolment.save(update_fields=["is_qualified", "stop", "on_screen"])
    return None


def mark(assignment: Assignment) -> None:
    """Score a practice item. Only the first answer counts, because the feedback reveals the key."""
    require_lock(assignment.enrolment.study.benchmark_id)
    if assignment.is_right is None:
        assignment.is_right = gold.mark_of(assignment.enrolment.study, assignment, gold.content_to_mark_by(assignment))
        assignment.save(update_fields=["is_right"])
        seating.mark_key_shown(assignment)


def with_feedback(enrolment: Enrolment, reply: dict[str, Any]) -> dict[str, Any]:
    """Turn a reply's previous item into feedback if it was practice, which cannot be gone back to."""
    assignment = enrolment.previous
    if assignment is None or assignment.purpose != Purpose.PRACTICE or "previous" not in reply:
        return reply
    shown = {name: value for name, value in reply.pop("previous").items() if name not in ("given", "so_far")}
    said = assignment.locked | assignment.answers.earliest("pk").data
    explanation = enrolment.study.known_items.get(item=assignment.unit.item_id).explanation
    # An answer that can no longer be marked still gets the feedback of the item as they saw it.
    corrected = gold.content_to_mark_by(assignment)
    content = corrected if corrected.key else assignment.revision.content
    verdict = {
        "is_right": bool(enrolment.study.kind.is_right(said, content)),
        "choice": said.get("choice"),
        "key": assignment.order.index(content.key),
        "explanation": as_html(explanation),
    }
    return reply | {"feedback": shown | verdict}


def _show(enrolment: Enrolment, known: KnownItem, languages: list[str]) -> None:
    study, assignment = enrolment.study, enrolment.on_screen
    if assignment and assignment.unit.item_id == known.item_id and assignment.unit.language in languages:
        return
    # Practice may be added to a study that is under way.
    seating.give_back_all(enrolment)
    enrolment.refresh_from_db(fields=["ahead"])
    language = next(
        each for each in languages if gold_scheduling.askable(study, Purpose.PRACTICE, [each]).contains(known)
    )
    enrolment.on_screen = seating.assignment_of(enrolment, gold_scheduling.unit_for(known, language))
    seating.mark_shown(enrolment, enrolment.on_screen)
    enrolment.save(update_fields=["on_screen"])
