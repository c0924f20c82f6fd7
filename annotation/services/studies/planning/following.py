"""Keep studies in step with their benchmark: ask changed questions again, and judge corrected keys.

A unit is for one form of its question. Each function here compares what people were shown with what the item is at
present, so it can be run again at any time and in any order.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Exists, F, OuterRef, Q

from annotation.domain.facets import QUESTION
from annotation.domain.item import Content, wording_of
from annotation.models import (
    Acceptance,
    Answer,
    Assignment,
    Dispute,
    Item,
    Revision,
    Seat,
    Seen,
    Study,
    Translation,
    Unit,
)
from annotation.services.db.batches import batches
from annotation.services.db.columns import among
from annotation.services.db.locks import require_lock
from annotation.services.studies.planning.joining import is_news_to, join
from annotation.services.studies.planning.rounds import begin_rounds
from annotation.services.studies.planning.undone_changes import go_back
from annotation.services.studies.seats import outcomes
from annotation.services.studies.seats.corrections import end_disputes
from annotation.services.studies.seats.responses import responses_with
from annotation.services.studies.seats.units import sync_some


def follow_items(benchmark_id: int, item_ids: Sequence[int]) -> None:
    """Bring every study of the benchmark up to date with these items, which were changed or added."""
    # The answers to one direction speak for the others once those have the same key.
    directed = Item.objects.filter(pk__in=among(item_ids)).exclude(direction="")
    if groups := set(directed.values_list("group_number", flat=True)):
        others = Item.objects.filter(benchmark=benchmark_id, group_number__in=among(groups)).exclude(direction="")
        item_ids = sorted({*item_ids, *others.values_list("pk", flat=True)})
    for study in Study.objects.filter(benchmark=benchmark_id).order_by("pk"):
        for batch in batches(item_ids):
            follow_in(study, batch)


def follow_in(study: Study, item_ids: Sequence[int]) -> None:
    require_lock(study.benchmark_id)
    if not study.kind.asks_the_question:
        _reopen_flags(study, item_ids)
    elif changed := list(_changed_questions(study, item_ids)):
        _follow_questions(study, changed)
    join(study, item_ids)


def _reopen_flags(study: Study, item_ids: Sequence[int]) -> None:
    """Dispute again the flagged questions that a decision had changed, and that have their flagged form back."""
    settled = Dispute.objects.filter(item__in=item_ids, decision__isnull=False, **QUESTION.fields)
    changed = settled.exclude(decision__covers=F("item__revision__question_hash")).select_related("unit__item")
    for unit in {dispute.unit for dispute in changed if dispute.unit.study_id == study.pk}:
        outcomes.judge_unit(study, unit, may_settle=False)


@dataclass
class _AskedQuestion:
    """An item in one language in one study, with the units of all its rounds."""

    study: Study
    units: list[Unit]
    shown: dict[int, list[Assignment]]
    """The assignments that people were shown, by unit id."""
    translation: Translation | None

    @property
    def current_unit(self) -> Unit:
        return next(unit for unit in self.units if not unit.is_superseded)

    @cached_property
    def present(self) -> Content:
        return self._on_screen(self.current_unit.item.current, self.translation)

    def fits(self, unit: Unit) -> bool:
        """Return whether the unit has been shown, and what people did in it still holds for the item as it is."""
        shown, present = self.shown[unit.pk], unit.item.current.question_hash
        # A closed study asks nobody about new images, so its answers go on judging the key.
        if self.study.state != Study.State.CLOSED and not all(map(self.has_present_images, shown)):
            return False
        # A sole reviewer's edit is part of their review.
        if any(each.applied and each.applied.question_hash == present for each in shown):
            return True
        return bool(shown) and all(self.is_present(each) or self._holds_for_new_key(each) for each in shown)

    def is_present(self, assignment: Assignment) -> bool:
        """Return whether the person was shown the question as it is, with the key that it has."""
        if assignment.translation_id is None:
            return assignment.revision.question_hash == self.current_unit.item.current.question_hash
        shown = self._on_screen(assignment.revision, assignment.translation)
        return shown.question_hash() == self.present.question_hash()

    def has_present_images(self, assignment: Assignment) -> bool:
        """Return whether the person was shown the options' present images, if that matters to the study."""
        is_same = assignment.revision.illustrations_hash == self.current_unit.item.current.illustrations_hash
        return is_same or not self.study.kind.depends_on_illustrations(self.study.protocol)

    def would_tell_the_key(self, assignment: Assignment) -> bool:
        """Return whether the person could guess the key from a change that leaves the wording as it is."""
        # Of a few options, the one that is new or is kept may be the key.
        saw_a_few = len(assignment.order) < len(assignment.revision.content.options)
        return not self.has_present_images(assignment) or (saw_a_few and not self.is_present(assignment))

    def _holds_for_new_key(self, assignment: Assignment) -> bool:
        shown = self._on_screen(assignment.applied or assignment.revision, assignment.translation)
        if wording_of(shown) != wording_of(self.present):
            return False
        # Where wrong options were removed, the new key may be one of them.
        position = self.present.key_position
        if position is not None and shown.options[position].id not in assignment.order:
            return False
        answer = assignment.answer
        if self.study.kind.is_blind or answer is None or answer.outcome != Answer.Outcome.ANSWERED:
            return self.study.kind.is_blind or answer is not None
        return self.study.kind.with_new_key(responses_with([answer.pk])[answer.pk], self.present) is not None

    def _on_screen(self, revision: Revision, translation: Translation | None) -> Content:
        return self.study.kind.as_shown(revision.content, translation.texts if translation else None)


def _changed_questions(study: Study, item_ids: Sequence[int]) -> Iterator[_AskedQuestion]:
    """Yield the study's questions among these items that have ever been changed, and that someone was shown."""
    same = {name: F(f"item__revision__{name}") for name in ("question_hash", "illustrations_hash")}
    other_forms = Revision.objects.filter(item=OuterRef("item")).exclude(**same)
    retranslated = Translation.objects.filter(item=OuterRef("item"), language=OuterRef("language"), is_present=False)
    # With the study as a condition, SQLite would scan all its units.
    candidates = Unit.objects.filter(Exists(other_forms) | Exists(retranslated), item__in=item_ids, output=None)
    ids = [pk for pk, study_id in candidates.values_list("pk", "study") if study_id == study.pk]
    assignments = Assignment.objects.filter(unit__in=among(ids), shown_at__isnull=False).order_by("shown_at")
    shown: dict[int, list[Assignment]] = defaultdict(list)
    related = ("revision", "applied", "translation", "answer", "enrolment")
    for assignment in assignments.select_related(*related) if ids else ():
        shown[assignment.unit_id].append(assignment)
    if not shown:
        return
    rounds: dict[tuple[int, str], list[Unit]] = defaultdict(list)
    for unit in Unit.objects.filter(pk__in=among(ids)).select_related("item__revision").order_by("round"):
        rounds[unit.item_id, unit.language].append(unit)
    present = Translation.objects.present().filter(item__in=item_ids, language__in=study.languages)
    translations = {(each.item_id, each.language): each for each in present}
    for place, units in rounds.items():
        if any(unit.pk in shown for unit in units):
            yield _AskedQuestion(study, units, shown, translations.get(place) if units[0].is_translated else None)


def _follow_questions(study: Study, questions: Sequence[_AskedQuestion]) -> None:
    _spoil_for_those_who_could_tell(questions)
    fitting, outdated, to_ask = [], [], []
    for question in questions:
        current = question.current_unit
        fit = current if question.fits(current) else next(filter(question.fits, question.units), None)
        fitting += [fit] if fit else []
        # New images alone do not answer the votes against a question. Its new round may.
        others = (unit.pk for unit in question.units if unit is not fit)
        outdated += [pk for pk in others if not all(map(question.is_present, question.shown[pk]))]
        if fit and fit is not current:
            go_back(study, {current: fit})
        elif not fit and question.shown[current.pk] and study.state != Study.State.CLOSED:
            to_ask.append(question)
    # A flag or a reviewer's rejection may hold for the new form too, so it stays open.
    from_votes = ["edited", *(study.kind.objections if study.kind.is_blind else ())]
    end_disputes(Dispute.objects.filter(unit__in=among(outdated), reason__in=from_votes, **QUESTION.fields))
    _judge_again(study, fitting + _ask_again(study, to_ask))


def _spoil_for_those_who_could_tell(questions: Sequence[_AskedQuestion]) -> None:
    """Record that these people saw another form of the item, so that no baseline asks it of them again."""
    knowing = {
        (assignment.enrolment.person_id, unit.item_id)
        for question in questions
        for unit in question.units
        for assignment in question.shown[unit.pk]
        if question.would_tell_the_key(assignment)
    }
    if knowing:
        rows = Seen.objects.filter(item__in=among({item for _, item in knowing})).values_list("pk", "person", "item")
        Seen.objects.filter(pk__in=among(pk for pk, *who in rows if tuple(who) in knowing)).update(form="")


def _ask_again(study: Study, questions: Sequence[_AskedQuestion]) -> list[Unit]:
    """Begin a new round for each question. Return those new units that already have an assignment."""
    if not questions:
        return []
    old = [question.current_unit for question in questions]
    new = begin_rounds(
        study, {unit.pk: q.shown[unit.pk][0].revision_id for unit, q in zip(old, questions, strict=True)}
    )
    begun = []
    for question, unit in zip(questions, old, strict=True):
        # Whoever was given the new form before the study had caught up belongs to the new round.
        same_images = filter(question.has_present_images, question.shown[unit.pk])
        if early := [each.pk for each in same_images if question.is_present(each)]:
            begun.append(successor := Unit.objects.select_related("item__revision").get(pk=new[unit.pk]))
            Assignment.objects.filter(pk__in=early).update(unit=successor)
            Seat.objects.filter(assignment__in=early).update(unit=successor, position=successor.position)
            unit.is_superseded = True
            outcomes.judge_unit(study, unit, answers_changed=True)
    sync_some(study, [*new, *new.values()])
    return begun


def _judge_again(study: Study, units: Sequence[Unit]) -> None:
    """Judge the units' answers by the present keys, except where a decision has accepted the question as it is."""
    decided = Acceptance.objects.filter(decision__isnull=False, covers=F("item__revision__question_hash"))
    settled = set(decided.filter(item__in=among(unit.item_id for unit in units)).values_list("item", flat=True))
    units = [unit for unit in units if unit.item_id not in settled and not unit.is_translated]
    objected = Dispute.objects.filter(decision=None, reason__in=["edited", *study.kind.objections], **QUESTION.fields)
    disputed = set(objected.filter(unit__in=among(unit.pk for unit in units)).values_list("unit", flat=True))
    if agreed := [unit.pk for unit in units if unit.pk in disputed and not outcomes.answers_object(study, unit)]:
        end_disputes(objected.filter(unit__in=among(agreed)))
    for unit in units:
        outcomes.judge_unit(study, unit, answers_changed=True)


def changed_since_start(study: Study) -> list[int]:
    """Return the ids of the items that were added, changed or restored since the study was made."""
    own = {"item": OuterRef("pk"), "created_at__gt": study.created_at}
    retranslated = Translation.objects.filter(**own, number__gt=1, language__in=study.languages)
    items = Item.objects.filter(is_news_to(study) | Q(Exists(retranslated)), benchmark=study.benchmark_id)
    return list(items.order_by("position").values_list("pk", flat=True))
