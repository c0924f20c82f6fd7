"""Tell a change of mind from a retry, a delayed request, and a tab that shows an old state of the seat.

`of_answer` and `of_step` return what to add to the reply where nothing may be stored, and otherwise an empty dict.
"""

from dataclasses import replace

from annotation.models import Answer, Assignment, Purpose
from annotation.services.studies.seats.submissions import Submission
from annotation.services.studies.workflows import workflow_of

_ANSWERED_ELSEWHERE = {"ignored": "answered-elsewhere"}
_LOCKED = {"ignored": "locked"}


def of_answer(assignment: Assignment, submission: Submission) -> dict[str, str]:
    """Check that the sender knows of the seat's stored answer, and that it can still be changed."""
    if submission.replaces is None or assignment.answer is None or assignment.answer.sequence == submission.sequence:
        return {}
    if assignment.answer.sequence not in submission.replaces:
        return _ANSWERED_ELSEWHERE
    # The reply to a practice item shows its key, so only the first answer is marked.
    return _LOCKED if assignment.purpose == Purpose.PRACTICE else {}


def of_step(assignment: Assignment, step: int, submission: Submission) -> dict[str, str]:
    """Check that a step which is already finished is being repeated with the same content."""
    if submission.replaces is None or step >= assignment.step:
        return {}
    study = assignment.enrolment.study
    said = study.kind.read_step(submission.form, replace(workflow_of(study.kind).view(study, assignment), step=step))
    return {} if step + 1 == assignment.step and said.items() <= assignment.locked.items() else _LOCKED


def supersedes(new: Answer, old: Answer, submission: Submission) -> bool:
    is_different = any(getattr(new, name) != getattr(old, name) for name in ("outcome", "data", "is_flagged", "note"))
    # A change that the sender has taken back may still be on its way. A row with a higher sequence shuts it out.
    overtook_another = any(sequence > old.sequence for sequence in submission.replaces or ())
    return new.sequence > old.sequence and (is_different or overtook_another)
