"""What an annotator does: ask for a seat, answer it, and change their mind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from annotation.domain.errors import NotFound, Refusal
from annotation.domain.text import require_storable
from annotation.models import Answer, Asset, Enrolment, Hold, Seat, Study
from annotation.services import outcomes, screens, seating
from annotation.services.access import Actor, named, require_known
from annotation.services.assets import assets_of
from annotation.services.locks import writing


@dataclass(frozen=True)
class Submission:
    form: Mapping[str, Any]
    """The fields that the study's kind reads."""
    outcome: str = Answer.Outcome.ANSWERED
    flag: bool = False
    note: str = ""
    listening: Sequence[Mapping[str, float]] = field(default_factory=list)
    seconds: float | None = None
    revise: bool = False
    sequence: int | None = None
    """Rises with each change of mind, so that a delayed one cannot undo a later one."""


def enrolment_for(actor: Actor, study_name: str) -> Enrolment:
    require_known(actor)
    study = named(Study.objects.filter(enrolments__person__in=actor.people), study_name)
    if study is None:
        raise NotFound(f"You are not an annotator in a study named {study_name!r}.")
    return study.enrolments.select_related("person").get(person__in=actor.people)


def next_seat(actor: Actor, study_name: str) -> dict[str, Any]:
    enrolment = enrolment_for(actor, study_name)
    with writing(enrolment.study.benchmark_id):
        return _present(_fresh(enrolment.pk))


def submit(actor: Actor, hold_id: UUID, submission: Submission) -> dict[str, Any]:
    """Store the answer, and reply as next_seat does. Both are committed before this returns."""
    with writing(_hold_for(actor, hold_id).enrolment.study.benchmark_id):
        hold = _hold_for(actor, hold_id)
        if hold.shown_at is None:
            raise NotFound("This seat has not been shown yet.")
        if hold.answer is None or submission.revise:
            answer = _read(hold, submission)
            if hold.answer is None or _supersedes(answer, hold.answer):
                _store(hold, answer)
        return _present(_fresh(hold.enrolment_id))


def keep_seats(actor: Actor, study_name: str) -> dict[str, int]:
    """Renew this person's leases, and count what they have done and could still do."""
    enrolment = enrolment_for(actor, study_name)
    study = enrolment.study
    if study.state == Study.State.OPEN:
        with writing(study.benchmark_id):
            enrolment.refresh_from_db()
            seating.renew(enrolment)
    unanswered = study.seats.filter(state__in=[Seat.State.FREE, Seat.State.HELD])
    theirs = Q(hold__in=[hold for hold in (enrolment.on_screen_id, enrolment.ahead_id) if hold])
    possible = unanswered.filter(theirs | Q(pk__in=seating.open_to(enrolment, unanswered)))
    return {
        "done": enrolment.holds.filter(answer__isnull=False).count(),
        "left": possible.values("unit__item__group_number").distinct().count(),
    }


def media_of(actor: Actor, hold_id: UUID, slot: int) -> Asset:
    hold = _hold_for(actor, hold_id)
    study = hold.enrolment.study
    media = screens.screen_of(study, hold).media
    if study.state == Study.State.CLOSED or slot >= len(media):
        raise NotFound("There is no such file.")
    return Asset.objects.defer("peaks").get(pk=media[slot].asset)


def _hold_for(actor: Actor, hold_id: UUID) -> Hold:
    require_known(actor)
    holds = Hold.objects.select_related("enrolment__study", "unit", "revision", "answer")
    hold = holds.filter(pk=hold_id, enrolment__person__in=actor.people).first()
    if hold is None:
        raise NotFound("This seat is not yours. Open your own link again.")
    return hold


def _fresh(enrolment_id: int) -> Enrolment:
    related = (
        "study",
        "ahead__unit__item",
        "ahead__revision",
        "previous__revision",
        "previous__answer",
        "previous__unit",
    )
    return Enrolment.objects.select_related(*related).get(pk=enrolment_id)


def _present(enrolment: Enrolment) -> dict[str, Any]:
    if enrolment.study.state != Study.State.OPEN:
        return {"seat": None, "state": enrolment.study.state}
    if seating.take_turn(enrolment):
        return screens.reply(enrolment)
    state = "waiting" if seating.others_hold_the_rest(enrolment) else "finished"
    return {"seat": None, "state": state, **screens.reply(enrolment)}


def _read(hold: Hold, submission: Submission) -> Answer:
    study, data = hold.enrolment.study, {}
    if submission.outcome == Answer.Outcome.ANSWERED:
        data = study.kind.read_answer(submission.form, hold.order)
        # A change of mind rests on the listening that the first answer proved.
        if study.must_listen and not hold.answers.filter(outcome=submission.outcome).exists():
            _require_heard(hold, submission)
    note = require_storable(submission.note, "The note", "note").strip()
    if submission.flag and not note:
        raise Refusal("Say in the note what is wrong with the item.", field="note")
    assert hold.shown_at is not None
    following = hold.answer.sequence + 1 if hold.answer else 0
    return Answer(
        hold=hold,
        sequence=following if submission.sequence is None else submission.sequence,
        outcome=submission.outcome,
        data=data,
        is_flagged=submission.flag,
        note=note,
        listening=[dict(clip) for clip in submission.listening],
        seconds=(timezone.now() - hold.shown_at).total_seconds() if submission.seconds is None else submission.seconds,
    )


def _require_heard(hold: Hold, submission: Submission) -> None:
    assets = assets_of([hold.revision.content])
    clips = sum(assets[media.identity].is_clip for media in screens.screen_of(hold.enrolment.study, hold).media)
    if len(submission.listening) < clips or any(clip["heard"] < 1 for clip in submission.listening):
        raise Refusal(
            "This study asks you to hear every clip in full before you answer. "
            'A program reports that as "listening": [{"heard": 1}], with one entry for each clip.',
            field="listening",
        )


def _supersedes(new: Answer, old: Answer) -> bool:
    said = ("outcome", "data", "is_flagged", "note")
    return new.sequence > old.sequence and any(getattr(new, name) != getattr(old, name) for name in said)


def _store(hold: Hold, answer: Answer) -> None:
    study = hold.enrolment.study
    answer.save()
    is_first, hold.answer = hold.answer is None, answer
    hold.save(update_fields=["answer"])
    if is_first:
        mine = Enrolment.objects.filter(pk=hold.enrolment_id)
        cleared = {slot: None for slot in ("on_screen", "ahead") if getattr(hold.enrolment, f"{slot}_id") == hold.pk}
        mine.update(previous=hold, **cleared)
    # A closed study's figures are final: what still arrives is kept, and not counted.
    is_counted = answer.outcome == Answer.Outcome.ANSWERED and study.state != Study.State.CLOSED
    if is_counted and (seat := seating.seat_for(hold)):
        seat.state, seat.answer, seat.expires_at = Seat.State.ANSWERED, answer, None
        seat.save(update_fields=["state", "answer", "expires_at"])
    elif (own := Seat.objects.filter(hold=hold).first()) and (
        own.answer_id is None or study.state != Study.State.CLOSED
    ):
        if hold.unit.is_askable:
            seating.give_back(study, own)
        else:
            own.delete()
    outcomes.judge_unit(study, hold.unit, answers_changed=not is_first and study.state != Study.State.CLOSED)
