"""A unit's sole reviewer needs no adjudicator: their edit becomes the item. Callers hold the benchmark's lock.

Someone else's change or decision since they were shown it is never overwritten: the proposal becomes a dispute.
"""

from annotation.domain.item import Aspect
from annotation.models import Answer, Assignment, Study, TranslationFinding
from annotation.services.accounts.access import Actor, author_of
from annotation.services.items import instances
from annotation.services.items.revisions import add_revision
from annotation.services.translations import translation_memory
from annotation.services.translations.translations import NewTranslation, add_translations, present_translation


def follow_sole_reviewer(study: Study, assignment: Assignment, counted: Answer | None) -> None:
    """Make the item what the reviewer's counted answer says, which also undoes an edit that they take back."""
    if study.kind.aspect == Aspect.TRANSLATION:
        _follow_retranslation(study, assignment, counted)
        _follow_dismissals(study, assignment)
    else:
        _follow_edit(study, assignment, counted)


def _follow_edit(study: Study, assignment: Assignment, counted: Answer | None) -> None:
    edit = study.kind.proposal(counted.data) if counted and study.answers_wanted == 1 else None
    if edit is None and assignment.applied_id is None:
        return
    item = assignment.unit.item
    is_untouched = item.current.content == (assignment.applied or assignment.revision).content
    assignment.applied = None
    if is_untouched and _is_undecided(study, assignment):
        wanted = edit.applied_to(assignment.revision.content) if edit else assignment.revision.content
        actor, reason = _signed(study, assignment, counted, edit is not None)
        if wanted != item.current.content and study.kind.aspect == Aspect.ILLUSTRATIONS:
            add_revision(actor, item, wanted, reason, in_image_review=True)
        elif wanted != item.current.content:
            instances.revise(actor, item, wanted, reason)
        assignment.applied = item.current if edit else None
    assignment.save(update_fields=["applied"])


def _follow_retranslation(study: Study, assignment: Assignment, counted: Answer | None) -> None:
    proposed = study.kind.retranslation(counted.data) if counted else None
    translation_memory.note_proposal(assignment, proposed)
    texts = proposed if study.answers_wanted == 1 else None
    if texts is None and assignment.applied_translation_id is None:
        return
    item, shown = assignment.unit.item, assignment.translation
    present = present_translation(item, assignment.unit.language)
    assert shown is not None
    assert present is not None
    is_untouched = not present.is_stale and present.covers == (assignment.applied_translation or shown).covers
    assignment.applied_translation = None
    if is_untouched and _is_undecided(study, assignment):
        restored = NewTranslation(item, shown.texts, file_key=shown.file_key, is_edit=shown.is_edit)
        wanted = NewTranslation(item, texts, is_edit=True) if texts else restored
        if wanted.texts != present.texts:
            actor, reason = _signed(study, assignment, counted, texts is not None)
            [present] = add_translations(actor, present.language, [wanted], reason, in_review=True)
        assignment.applied_translation = present if texts else None
    assignment.save(update_fields=["applied_translation"])


def _follow_dismissals(study: Study, assignment: Assignment) -> None:
    """Dismiss a translation's warning once every reviewer has dismissed it. Until then each must be shown it."""
    said = list(assignment.unit.seats.values_list("answer__data", flat=True))
    if said and all(said) and (codes := set.intersection(*(set(study.kind.dismissals(data)) for data in said))):
        translation = assignment.applied_translation_id or assignment.translation_id
        TranslationFinding.objects.filter(translation=translation, code__in=codes).update(is_dismissed=True)


def _is_undecided(study: Study, assignment: Assignment) -> bool:
    since = assignment.unit.item.decisions.filter(
        created_at__gt=assignment.shown_at, **assignment.unit.facet_in(study).fields
    )
    return not assignment.unit.is_superseded and not since.exists()


def _signed(study: Study, assignment: Assignment, counted: Answer | None, is_edit: bool) -> tuple[Actor, str]:
    if assignment.enrolment.excluded_at:
        exclusion = assignment.enrolment.interventions.latest("created_at")
        return author_of(exclusion), f"Edit taken back: its reviewer was excluded from {study.name}"
    reason = f"Edited in {study.name}" if is_edit else f"Edit taken back in {study.name}"
    note = f": {counted.note}" if counted and counted.note else ""
    return Actor(people=(assignment.enrolment.person,)), reason + note
