"""Read what an annotator sent, or refuse it. Nothing is saved here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils import timezone

from annotation.domain.errors import Refusal
from annotation.domain.option_order import ties_of
from annotation.domain.text import require_storable
from annotation.kinds.base import Response
from annotation.models import Answer, Hold
from annotation.services.items import editing
from annotation.services.seats import attachments, screens
from annotation.services.seats.responses import wording_of


@dataclass(frozen=True)
class Submission:
    form: Mapping[str, Any]
    """The fields that the study's kind reads."""
    outcome: str = Answer.Outcome.ANSWERED
    flag: bool = False
    note: str = ""
    listening: Sequence[Mapping[str, float]] = field(default_factory=list)
    """What was heard of each clip on screen, since the start of the hold."""
    seconds: float | None = None
    revise: bool = False
    sequence: int | None = None
    """A number that rises with each change of mind, so that a delayed one cannot undo a later one."""
    replaces: Sequence[int] | None = None
    """The sequences of the answers that the sender knows of. Any other came from elsewhere, and is left alone."""


def read_step(hold: Hold, submission: Submission) -> None:
    """Move the hold one step on."""
    study = hold.enrolment.study
    if hold.step + 1 >= screens.screen_of(study, hold).steps:
        raise Refusal("This is the last step. Send the answer.")
    locked = study.kind.read_step(submission.form, hold.view(study))
    _note_effort(hold, submission, must_have_heard=study.must_listen)
    hold.step, hold.locked = hold.step + 1, hold.locked | locked


def read_answer(hold: Hold, submission: Submission) -> Answer:
    study, data = hold.enrolment.study, {}
    is_answered = submission.outcome == Answer.Outcome.ANSWERED
    if is_answered:
        if hold.step + 1 < screens.screen_of(study, hold).steps:
            raise Refusal("This item has more steps. Send each to the seat's step route first.")
        attached = dict(hold.attachments.values_list("asset", "suffix")) if study.kind.takes_attachments else {}
        copies = attachments.copies_in(hold) if attached else ()
        data = study.kind.read_answer(submission.form, replace(hold.view(study), attachments=attached, copies=copies))
        if edit := study.kind.proposal(data):
            editing.require_possible(hold.unit.item, edit.applied_to(hold.revision.content))
    _note_effort(hold, submission, must_have_heard=is_answered and study.must_listen)
    note = require_storable(submission.note, "The note", "note").strip()
    if submission.flag and not note:
        raise Refusal("Say in the note what is wrong with the item.", field="note")
    following = hold.answer.sequence + 1 if hold.answer else 0
    listening = [hold.listening[slot] for slot in sorted(hold.listening, key=int)]
    return Answer(
        hold=hold,
        sequence=following if submission.sequence is None else submission.sequence,
        outcome=submission.outcome,
        data=data,
        is_flagged=submission.flag,
        note=note,
        listening=listening,
        seconds=hold.seconds,
        enrolment_id=hold.enrolment_id,
        revision_id=hold.revision_id,
        translation_id=hold.translation_id,
        **(_gist_columns(hold, data, [clip["heard"] for clip in listening]) if is_answered else {}),
    )


def _gist_columns(hold: Hold, data: Mapping[str, Any], heard: Sequence[float]) -> dict[str, str]:
    kind, unit, shown = hold.enrolment.study.kind, hold.unit, hold.revision
    texts = hold.translation.texts if hold.translation else None
    content = kind.as_shown(shown.content, texts)
    has_changed = unit.opening_id != shown.pk and unit.opening.question_hash != shown.question_hash
    response = Response(
        unit.pk,
        unit.item.group_number,
        hold.enrolment.person_id,
        content,
        hold.order,
        wording_of(content),
        data,
        opening=unit.opening.content if has_changed else None,
        texts=texts,
        ties=ties_of(shown.content, unit.item.language, {unit.language: texts} if texts else {}),
    )
    return kind.gist(response).columns(response.wording, hold.seconds, heard)


def _note_effort(hold: Hold, submission: Submission, must_have_heard: bool) -> None:
    """Note listening and time on the hold. What was heard at an earlier step or answer still counts."""
    slots = [str(slot) for slot in screens.clip_slots(screens.screen_of(hold.enrolment.study, hold))]
    for slot, clip in zip(slots, submission.listening, strict=False):
        before = hold.listening.get(slot, {})
        hold.listening[slot] = {name: max(clip[name], before.get(name, 0)) for name in ("heard", "plays")}
    if must_have_heard and any(hold.listening.get(slot, {}).get("heard", 0) < 1 for slot in slots):
        raise Refusal(
            "This study asks you to hear every clip in full before you go on. "
            'A program reports that as "listening": [{"heard": 1}], with one entry for each clip.',
            field="listening",
        )
    assert hold.shown_at is not None
    elapsed = (timezone.now() - hold.shown_at).total_seconds()
    hold.seconds = elapsed if submission.seconds is None else submission.seconds
