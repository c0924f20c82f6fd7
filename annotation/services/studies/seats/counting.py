"""Read a study's counted answers as columns, with no assignment or item loaded."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet

from annotation.kinds.answers import BRIEF, AnswerColumns, Response
from annotation.models import Answer, Enrolment, Seat, Study, Unit
from annotation.services.db.columns import Coded, among, columns_of
from annotation.services.studies.seats.present_keys import OUTDATED, present_keys
from annotation.services.studies.seats.responses import responses_with
from annotation.services.studies.workflows import workflow_of
from annotation.stats.arrays import SMALL, Ints, grouped, places_in, renumbered

_COPIED: dict[str, type] = {"seconds": float, "heard": float, "wording": int, "offer": int, "choice": int}


@dataclass(frozen=True, eq=False)
class Units:
    """Studies' units as columns, including practice and gold ones."""

    id: Ints
    item: Ints
    group: Ints
    language: Coded

    def places(self, units: Ints) -> Ints:
        return places_in(self.id, units)


def counted_seats(*studies: Study) -> QuerySet[Seat]:
    return Seat.every.filter(study__in=studies, state=Seat.State.ANSWERED, answer__isnull=False)


def given_in(*studies: Study) -> QuerySet[Answer]:
    """Return all the answers of some studies, whether they count or not."""
    return Answer.every.filter(enrolment__in=Enrolment.every.filter(study__in=studies).values("pk"))


def uncounted_answers(study: Study) -> list[int]:
    """Return the ids of skips, surplus and all answers that no seat points to. They are few, but no index has them."""
    answer, is_counted = _every_answer([study], "pk")
    return list(answer[~is_counted].tolist())


def counts_by_enrolment(studies: Sequence[Study]) -> Counter[int]:
    _, enrolment, is_counted = _every_answer(studies, "pk", "enrolment")
    enrolments, place = renumbered(enrolment[is_counted])
    return Counter(dict(zip(enrolments.tolist(), np.bincount(place).tolist(), strict=True)))


def _every_answer(studies: Sequence[Study], *fields: str) -> list[Any]:
    """Return the answers' columns, then whether each counts. Reading seats apart takes half the time of a join."""
    [counted] = columns_of(counted_seats(*studies), ("answer", int))
    columns = columns_of(given_in(*studies), *((name, int) for name in fields))
    return [*columns, np.isin(columns[0], counted)]


def units_of(*studies: Study) -> Units:
    """Read the units of some studies, which must be of one benchmark."""
    units = Unit.every.filter(study__in=studies)
    unit, item, language = columns_of(units, ("pk", int), ("item", int), ("language", str))
    # Apart, since an index then serves it. Items' rows are wide.
    items, groups = columns_of(studies[0].benchmark.items.all(), ("pk", int), ("group_number", int))
    return Units(unit, item, groups[places_in(items, item)], language)


def answer_summaries_of(answers: Ints, hashes: Ints) -> Coded:
    """Return each answer's summary, read from the first answer that has the same hash."""
    first, codes = grouped(hashes.astype(np.int64))
    ids = answers[first].tolist()
    stored = dict(Answer.every.filter(pk__in=among(ids)).values_list("pk", "answer_summary"))
    return Coded([json.loads(stored[pk]) for pk in ids], codes)


def _rounds_of(study: Study, units: Units, unit: Ints, wording: Ints) -> tuple[Ints, Ints]:
    """Return each answer's subject and round, as AnswerColumns describes them."""
    if not study.kind.asks_the_question:
        ids, numbers = columns_of(Unit.every.filter(study=study), ("pk", int), ("round", int))
        return unit, numbers[places_in(ids, unit)].astype(SMALL)
    first, form = grouped(unit, wording)
    place = units.places(unit[first])
    earliest, subject = grouped(units.item[place], units.language.codes[place])
    if len(earliest) == len(first):
        return unit, np.ones(len(unit), SMALL)
    order, rounds = np.argsort(subject, kind="stable"), np.empty(len(first), SMALL)
    rounds[order] = np.arange(len(order)) - np.searchsorted(subject[order], subject[order]) + 1
    return unit[first[earliest]][subject][form], rounds[form]


def counted_in(study: Study) -> tuple[AnswerColumns, Units]:
    """Read a study's counted answers and its units. Every figure is computed from these."""
    seats = counted_seats(study)
    if void := workflow_of(study.kind).void_units():
        seats = seats.exclude(unit__in=Unit.every.filter(void, study=study))
    unit, answer, enrolment, brief = columns_of(
        seats, ("unit", int), ("answer", int), ("answer__enrolment", int), ("answer__brief", BRIEF)
    )
    # After the answers, so that they have all that an answer points to.
    enrolments, people = columns_of(study.enrolments.all(), ("pk", int), ("person", int))
    units, order = units_of(study), np.argsort(answer)
    for column in (unit, answer, enrolment):
        column[:] = column[order]
    answer_summary = answer_summaries_of(answer, brief["answer_summary"][order])
    copied = {name: brief[name][order].astype(kind) for name, kind in _COPIED.items()}
    subject, rounds = _rounds_of(study, units, unit, copied["wording"])
    keys = (
        present_keys(study, answer, unit, copied["wording"], answer_summary) if study.kind.asks_the_question else None
    )
    loaded: dict[int, Response] = {}

    def load(ids: Sequence[int]) -> list[Response]:
        if missing := [pk for pk in ids if pk not in loaded]:
            loaded.update(responses_with(missing))
        return [loaded[pk] for pk in ids]

    counted = AnswerColumns(
        answer=answer,
        unit=unit,
        group=units.group[units.places(unit)],
        person=people[places_in(enrolments, enrolment)],
        subject=subject,
        round=rounds,
        is_present=np.ones(len(unit), bool) if keys is None else keys != OUTDATED,
        present_key=np.full(len(unit), -1, SMALL) if keys is None else np.maximum(keys, -1),
        has_changed_items=keys is not None,
        is_edited=np.isin(answer, workflow_of(study.kind).answers_to_edited(study)),
        answer_summary=answer_summary.codes,
        summaries=answer_summary.values,
        load=load,
        **copied,
    )
    return counted, units
