"""Replace unfinished reviews of the translations and images that a decision, or another study's reviewer, edited."""

from collections import defaultdict
from collections.abc import Sequence

from annotation.models import Assignment, Seat, Study, Translation, Unit
from annotation.services.studies.planning.rounds import begin_rounds
from annotation.services.studies.seats.units import sync_some
from annotation.services.studies.workflows import workflow_of


def replace_overtaken_units(item_ids: Sequence[int]) -> None:
    """Begin a new round for each unit that wants more answers, although people were shown something else in it."""
    unfinished = Seat.objects.filter(unit__item__in=item_ids).exclude(state=Seat.State.ANSWERED).values("unit")
    shown = Assignment.objects.filter(unit__in=unfinished, shown_at__isnull=False).order_by("shown_at")
    related = ("unit__study", "unit__item__revision", "revision", "applied", "translation", "applied_translation")
    by_unit: dict[Unit, list[Assignment]] = defaultdict(list)
    for assignment in shown.select_related(*related):
        kind = assignment.unit.study.kind
        if workflow_of(kind).asks_items and not kind.asks_the_question:
            by_unit[assignment.unit].append(assignment)
    for unit, assignments in by_unit.items():
        if not _shows_the_present(unit.study, unit, assignments):
            new = begin_rounds(unit.study, {unit.pk: assignments[-1].revision_id})
            sync_some(unit.study, [*new, *new.values()])


def _shows_the_present(study: Study, unit: Unit, assignments: Sequence[Assignment]) -> bool:
    """Return whether anyone in the unit was shown its facet as it is at present, or made it so by their own edit."""
    facet = unit.facet_in(study)
    present = Translation.objects.present().filter(item=unit.item_id, language=facet.language).first()

    def hash_of(assignment: Assignment) -> str:
        translation = assignment.applied_translation or assignment.translation
        return translation.covers if translation else facet.hash_of((assignment.applied or assignment.revision).content)

    return (present.covers if present else facet.hash_of(unit.item.current.content)) in map(hash_of, assignments)
