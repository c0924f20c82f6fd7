"""Load an annotator's place in a study, with all that a reply needs of it, in few queries."""

from uuid import UUID

from django.db.models import QuerySet

from annotation.domain.errors import NotFound
from annotation.domain.text import tidy, unstorable
from annotation.models import Enrolment, Hold
from annotation.models.prepared import prepared
from annotation.services.access import Actor, require_known

BULKY = ("unit__item__source", "unit__item__source_data", "unit__item__search_text")
"""Columns that answering has no use for."""
_SHOWN = ("unit__item", "revision", "translation", "answer")
_NOT_YOURS = "This seat is not yours. Open your own link again."


def enrolment_for(actor: Actor, study_name: str) -> Enrolment:
    require_known(actor)
    for enrolment in [] if unstorable(study_name) else _enrolments_named(tidy(study_name), _people_of(actor)):
        return enrolment
    raise NotFound(f"You are not an annotator in a study named {study_name!r}.")


def hold_for(actor: Actor, hold_id: UUID) -> Hold:
    require_known(actor)
    for hold in _own_hold(UUID(str(hold_id)), _people_of(actor)):
        return hold
    raise NotFound(_NOT_YOURS)


def benchmark_of(actor: Actor, hold_id: UUID) -> int:
    """Return the id of a hold's benchmark, whose lock must be taken before the hold is loaded."""
    require_known(actor)
    for (benchmark,) in _benchmark_of(UUID(str(hold_id)), _people_of(actor)):
        return benchmark
    raise NotFound(_NOT_YOURS)


def fresh(enrolment_id: int) -> Enrolment:
    """Load an enrolment as the database has it now, with its three holds."""
    for enrolment in _enrolment(enrolment_id):
        ids = {slot: getattr(enrolment, f"{slot}_id") for slot in ("on_screen", "ahead", "previous")}
        holds = {hold.pk: hold for hold in _holds(tuple(filter(None, ids.values())))}
        for slot, hold_id in ids.items():
            if hold_id:
                holds[hold_id].enrolment = enrolment
                setattr(enrolment, slot, holds[hold_id])
        return enrolment
    raise NotFound("This study has been deleted.")


def _people_of(actor: Actor) -> tuple[int, ...]:
    return tuple(person.pk for person in actor.people)


@prepared
def _enrolments_named(study: str, people: tuple[int, ...]) -> QuerySet[Enrolment]:
    return Enrolment.objects.filter(study__name=study, person__in=people).select_related("study__safeguards", "person")


@prepared
def _enrolment(pk: int) -> QuerySet[Enrolment]:
    return Enrolment.objects.filter(pk=pk).select_related("study__safeguards", "person")


@prepared
def _holds(ids: tuple[UUID, ...]) -> QuerySet[Hold]:
    return Hold.every.filter(pk__in=ids).select_related(*_SHOWN, "instructions").defer(*BULKY)


@prepared
def _own_hold(pk: UUID, people: tuple[int, ...]) -> QuerySet[Hold]:
    holds = Hold.every.filter(pk=pk, enrolment__person__in=people)
    return holds.select_related("enrolment__study", "unit__item__revision", *_SHOWN).defer(*BULKY)


@prepared
def _benchmark_of(hold: UUID, people: tuple[int, ...]) -> QuerySet[Hold, tuple[int]]:
    return Hold.every.filter(pk=hold, enrolment__person__in=people).values_list("enrolment__person__benchmark")
