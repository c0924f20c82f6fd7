"""Who said what about an item, for those who may see keys."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from django.db.models import Q, QuerySet

from annotation.domain.changes import Change, changes_between
from annotation.domain.edits import Edit
from annotation.domain.facets import QUESTION, Facet
from annotation.domain.item import Aspect, Content, Media, Option, Texts
from annotation.domain.text import letter
from annotation.kinds import kinds_reviewing
from annotation.models import Answer, Assignment, Item, Person, Revision, Study, Translation, Unit
from annotation.services.db.batches import lists_by


@dataclass(frozen=True)
class Vote:
    person: Person
    study: Study
    unit: Unit
    translation: Translation | None
    answer: Answer
    option: Option | None
    """The chosen option, as it read when it was shown."""
    is_counted: bool
    revision_number: int
    instructions_version: int | None
    shown_as: str
    content: Content
    """The revision that was shown."""
    is_excluded: bool

    @property
    def why_uncounted(self) -> str:
        return "Excluded" if self.is_excluded else "Extra answer"

    @property
    def proposed(self) -> list[Change]:
        if self.retranslation and self.translation:
            before, after = (texts.applied_to(self.content) for texts in (self.translation.texts, self.retranslation))
            return list(changes_between(before, after))
        return list(changes_between(self.content, self.edit.applied_to(self.content))) if self.edit else []

    @property
    def edit(self) -> Edit | None:
        """The edit that it proposes, without the tags that it leaves as they were: they may have changed since."""
        edit = self.study.kind.proposal(self.answer.data)
        return edit and replace(edit, tags=dict(edit.tags.items() - self.content.tags.items()))

    @property
    def can_be_applied(self) -> bool:
        """Whether it proposes an edit to the question as that stands now, which has not been made yet."""
        present = self.unit.item.current.content
        is_current = (
            self.unit.facet_in(self.study) == QUESTION and self.content.question_hash() == present.question_hash()
        )
        is_same_order = [option.id for option in self.content.options] == [option.id for option in present.options]
        return bool(self.edit and is_current and is_same_order and self.edit.applied_to(present) != present)

    @property
    def retranslation(self) -> Texts | None:
        return self.study.kind.retranslation(self.answer.data)

    def is_about(self, translation: Translation | None) -> bool:
        return bool(translation and self.translation and translation.covers == self.translation.covers)

    @property
    def is_a_choice(self) -> bool:
        """Whether the answer chooses an option, or none of them."""
        return "option" in self.answer.data

    @property
    def letter(self) -> str:
        return letter(self.content.options.index(self.option)) if self.option else ""

    @property
    def clips(self) -> list[Media]:
        return [media for media in self.content.all_media() if not media.is_image]

    @property
    def heard(self) -> float | None:
        shares = [clip["heard"] for clip in self.answer.listening]
        return min(shares) if shares else None


@dataclass
class OptionTally:
    letter: str
    option: Option
    is_key: bool
    voters: list[Person] = field(default_factory=list)
    is_majority: bool = False


def assignments_about(items: Sequence[Item], facet: Facet) -> QuerySet[Assignment]:
    """Return the answered holds that an adjudicator of this facet should read."""
    assignments = Assignment.objects.filter(unit__item__in=items, answer__isnull=False)
    if facet.aspect == Aspect.TRANSLATION:
        return assignments.filter(unit__is_translated=True, unit__language=facet.language, unit__output=None)
    reviews = Q(unit__study__kind_name__in=kinds_reviewing(facet.aspect), unit__output=None)
    if facet != QUESTION:
        return assignments.filter(reviews)
    flags_source = Q(answer__is_flagged=True) & ~(reviews & Q(unit__is_translated=True))
    unheard = Q(answer__outcome=Answer.Outcome.UNHEARD)
    return assignments.filter((reviews & Q(unit__is_translated=False)) | flags_source | unheard)


def votes_on(item: Item, facet: Facet = QUESTION) -> list[Vote]:
    votes = _votes_in(assignments_about([item], facet))
    for vote in votes:
        vote.unit.item = item
    return votes


def votes_by_unit(units: Sequence[Unit]) -> dict[int, list[Vote]]:
    votes = _votes_in(Assignment.objects.filter(unit__in=units, answer__isnull=False))
    return lists_by((vote.unit.pk, vote) for vote in votes)


def _votes_in(assignments: QuerySet[Assignment]) -> list[Vote]:
    votes = []
    loaded = assignments.select_related("unit", "enrolment__person", "answer", "seat__answer", "translation")
    # Many holds share the rest. On SQLite, a foreign key can be prefetched for no more than 998 different rows.
    loaded = loaded.prefetch_related("unit__study", "instructions").order_by("unit__study", "answer")
    revisions = Revision.objects.in_bulk({assignment.revision_id for assignment in loaded})
    for assignment in loaded:
        assignment.revision = revisions[assignment.revision_id]
        counted = assignment.seat.answer if hasattr(assignment, "seat") else None
        # They differ only when a change of mind arrived after the study closed.
        for answer in dict.fromkeys(filter(None, [counted, assignment.answer])):
            chosen = answer.data.get("option")
            votes.append(
                Vote(
                    person=assignment.enrolment.person,
                    study=assignment.unit.study,
                    unit=assignment.unit,
                    translation=assignment.translation,
                    answer=answer,
                    option=assignment.revision.content.option(chosen) if chosen else None,
                    content=assignment.revision.content,
                    is_counted=answer == counted,
                    is_excluded=assignment.enrolment.excluded_at is not None,
                    revision_number=assignment.revision.number,
                    instructions_version=assignment.instructions.version if assignment.instructions else None,
                    shown_as=letter(assignment.order.index(chosen)) if chosen else "",
                )
            )
    return votes


def tally(item: Item, votes: Sequence[Vote]) -> list[OptionTally]:
    """Tally the counted votes by the item's present options. A vote does not follow its option to a new wording."""
    content = item.current.content
    rows = {o.id: OptionTally(letter(n), o, o.id == content.key) for n, o in enumerate(content.options)}
    for vote in votes:
        chosen = rows.get(vote.option.id) if vote.is_counted and vote.option else None
        if chosen and vote.option and chosen.option.meaning == vote.option.meaning:
            chosen.voters.append(vote.person)
    for row in rows.values():
        alike = sum(len(other.voters) for other in rows.values() if other.option.meaning == row.option.meaning)
        row.is_majority = 2 * alike > sum(vote.is_counted and vote.is_a_choice for vote in votes)
    return list(rows.values())
