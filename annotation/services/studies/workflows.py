"""The database side of a kind of study: which units it has, what its screen needs, and what its answers apply."""

from functools import cache
from pkgutil import resolve_name
from typing import Any

from annotation.domain.errors import NotFound
from annotation.domain.item import Content
from annotation.kinds.base import Kind, Protocol, View
from annotation.kinds.responses import Response
from annotation.models import Answer, Assignment, Benchmark, Enrolment, Item, Study, Unit
from annotation.services.accounts.access import Actor, author_of
from annotation.services.items import instances
from annotation.services.studies.selection import Sample, Selection


class Workflow:
    """The default, for a kind that asks about items' questions. Another kind names a subclass in `workflow_class`."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind

    def draw(self, benchmark: Benchmark, protocol: Protocol, wanted: Selection) -> Sample | None:
        """Choose a new study's units, or return None for the usual ones: each selected item in each language."""
        return None

    def view(self, study: Study, assignment: Assignment) -> View:
        """Load what the kind needs to show an assignment, or to read its answer."""
        return assignment.view(study)

    def extras_on_screen(self, assignment: Assignment) -> dict[str, Any]:
        """Return more fields for the reply that shows an assignment. The annotator receives all of them."""
        return {}

    def check_rows(self, assignment: Assignment, rows: object) -> dict[str, Any]:
        """Check the texts that a person is typing, before they answer."""
        raise NotFound("This seat has no translation to check.")

    def facts_to_lock(self, assignment: Assignment) -> dict[str, Any]:
        """Return facts from the database to lock with a step that was just finished."""
        return {}

    def only_measures(self, unit: Unit) -> bool:
        """Return whether a unit's votes can neither accept nor dispute anything."""
        return unit.is_translated

    def standing_objection(self, unit: Unit, response: Response) -> str | None:
        """Return the key in `objections` of anything on record that stops the unit's answers from accepting it."""
        return None

    def follow_sole_reviewer(self, study: Study, assignment: Assignment, counted: Answer | None) -> None:
        """Make the item what a sole reviewer's counted answer says, which also undoes an edit that they take back.

        Someone else's change or decision since they were shown it is never overwritten: the edit becomes a dispute.
        """
        edit = self.kind.proposal(counted.data) if counted and study.answers_wanted == 1 else None
        if edit is None and assignment.applied_id is None:
            return
        item = assignment.unit.item
        is_untouched = item.current.content == (assignment.applied or assignment.revision).content
        assignment.applied = None
        if is_untouched and is_undecided(study, assignment):
            wanted = edit.applied_to(assignment.revision.content) if edit else assignment.revision.content
            actor, reason = author_and_reason(study, assignment, counted, edit is not None)
            if wanted != item.current.content:
                self.apply_edit(actor, item, wanted, reason)
            assignment.applied = item.current if edit else None
        assignment.save(update_fields=["applied"])

    def apply_edit(self, actor: Actor, item: Item, content: Content, reason: str) -> None:
        instances.revise(actor, item, content, reason)

    def undo_for_excluded(self, enrolment: Enrolment) -> None:
        """Undo what an excluded person's counted answers did, apart from their edits and their units' outcomes."""

    def answers_to_edited(self, study: Study) -> list[int]:
        """Return the ids of the answers about texts that had been edited before this review."""
        return []


@cache
def workflow_of(kind: Kind) -> Workflow:
    workflow: Workflow = resolve_name(kind.workflow_class)(kind)
    return workflow


def is_undecided(study: Study, assignment: Assignment) -> bool:
    since = assignment.unit.item.decisions.filter(
        created_at__gt=assignment.shown_at, **assignment.unit.facet_in(study).fields
    )
    return not assignment.unit.is_superseded and not since.exists()


def author_and_reason(study: Study, assignment: Assignment, counted: Answer | None, is_edit: bool) -> tuple[Actor, str]:
    if assignment.enrolment.excluded_at:
        exclusion = assignment.enrolment.interventions.latest("created_at")
        return author_of(exclusion), f"Edit taken back: its reviewer was excluded from {study.name}"
    reason = f"Edited in {study.name}" if is_edit else f"Edit taken back in {study.name}"
    note = f": {counted.note}" if counted and counted.note else ""
    return Actor(people=(assignment.enrolment.person,)), reason + note
