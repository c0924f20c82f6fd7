"""A unit's sole reviewer needs no adjudicator: their edit becomes the item. Callers hold the benchmark's lock."""

from annotation.models import Answer, Hold, Study
from annotation.services import instances
from annotation.services.access import Actor


def follow_sole_reviewer(study: Study, hold: Hold, counted: Answer | None) -> None:
    """Make the item what the reviewer's counted answer says, which also undoes an edit that they take back."""
    edit = study.kind.proposal(counted.data) if counted and study.answers_wanted == 1 else None
    if edit is None and hold.applied_id is None:
        return
    item = hold.unit.item
    # Someone else's change or decision since then is never overwritten: the proposal becomes a dispute.
    is_untouched = item.current.content == (hold.applied or hold.revision).content
    decided = item.decisions.filter(created_at__gt=hold.shown_at)
    hold.applied = None
    if is_untouched and not decided.exists():
        wanted = edit.applied_to(hold.revision.content) if edit else hold.revision.content
        if wanted != item.current.content:
            reason = f"Edited in {study.name}" if edit else f"Edit taken back in {study.name}"
            note = f": {counted.note}" if counted and counted.note else ""
            instances.revise(Actor(people=(hold.enrolment.person,)), item, wanted, reason + note)
        hold.applied = item.current if edit else None
    hold.save(update_fields=["applied"])
