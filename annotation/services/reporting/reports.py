"""A study's figures, for its page and for `earmark report`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import F

from annotation.domain.fluency import fluency_in_words, own_code
from annotation.kinds.base import Figures, Listing
from annotation.kinds.typed_answers import choices_among
from annotation.models import Answer, Enrolment, Person, Purpose, Study
from annotation.services.accounts import credentials
from annotation.services.accounts.access import Actor
from annotation.services.db.columns import Coded, among, columns_of
from annotation.services.items.browsing import require_tag
from annotation.services.reporting.annotators import Crowd, Quality
from annotation.services.reporting.item_changes import ItemChanges
from annotation.services.reporting.kind_reports import KindReport, report_class_of
from annotation.services.reporting.option_order import OptionOrder
from annotation.services.reporting.study_ratings import StudyRatings, ratings_of
from annotation.services.studies.planning.progress import StudyProgress, progress_of
from annotation.services.studies.planning.staffing import Shortage, shortage_of
from annotation.services.studies.quality import practice_and_gold, questionnaires
from annotation.services.studies.quality.exclusion import exclusions_in
from annotation.services.studies.seats.counting import given_in
from annotation.stats.estimate import Estimate

_COUNTS = ("answers", "skipped", "unheard", "flags", "median_seconds")


@dataclass(frozen=True)
class AnnotatorRow:
    person: Person
    has_link: bool
    answers: int
    surplus: int
    skipped: int
    unheard: int
    flags: int
    median_seconds: float | None
    figures: Mapping[str, Estimate]
    quality: Quality


@dataclass(frozen=True)
class TagRow:
    value: str | None
    """The tag's value or the language. None for the items that lack the tag."""
    answers: int
    figures: Figures
    people: Set[int]


@dataclass(frozen=True)
class Report:
    study: Study
    ratings: StudyRatings
    tag: str
    figures: Figures
    annotators: list[AnnotatorRow]
    by_tag: list[TagRow]

    @property
    def answers(self) -> int:
        return len(self.ratings.answers)

    @cached_property
    def progress(self) -> StudyProgress:
        return progress_of(self.study)

    @cached_property
    def changes(self) -> ItemChanges:
        return ItemChanges.of(self.ratings)

    @cached_property
    def shortage(self) -> Shortage:
        return shortage_of(self.study)

    @cached_property
    def listings(self) -> Mapping[str, Listing]:
        return self.study.kind.listings(self.ratings.answers, self.study.protocol)

    @cached_property
    def by_language(self) -> list[TagRow]:
        """The figures for each language. Empty unless people get only their own languages."""
        return by_language(self.ratings) if self.study.languages else []

    @cached_property
    def own(self) -> KindReport:
        return report_class_of(self.study.kind)(self.ratings, self.tag)

    @cached_property
    def option_order(self) -> OptionOrder | None:
        """How far options were really shuffled. None unless the study was set to shuffle them, and had some."""
        if self.study.settings.get("shuffle") != "yes":
            return None
        chosen = choices_among(self.ratings.answers)
        return OptionOrder.of(chosen) if len(chosen) or not self.answers else None

    @property
    def flagged(self) -> list[AnnotatorRow]:
        return [row for row in self.annotators if row.quality.flags]

    @cached_property
    def excluded(self) -> list[dict[str, Any]]:
        return exclusions_in(self.study)

    @cached_property
    def questionnaire(self) -> list[questionnaires.QuestionTotals]:
        has_one = self.study.background_questions.exists()
        return questionnaires.totals_among(self.study, self.own.contributors()) if has_one else []

    @cached_property
    def set_aside(self) -> int:
        return practice_and_gold.set_aside(self.study)

    @property
    def paused(self) -> int:
        enrolments = (row.quality.enrolment for row in self.annotators)
        return sum(each.stop == Enrolment.Stop.GOLD and not each.excluded_at for each in enrolments)

    @property
    def speakers(self) -> dict[str, list[tuple[Person, str]]]:
        """Who gave counted answers in each language, with their qualification in it."""
        people = {row.person.pk: row.person for row in self.annotators}
        return {
            row.value: [(people[pk], _qualification(people[pk], row.value)) for pk in people if pk in row.people]
            for row in self.by_language
            if row.value
        }

    @property
    def simulated_answers(self) -> int:
        return sum(row.answers for row in self.annotators if row.person.is_simulated)

    @property
    def has_listed(self) -> bool:
        return any(listing.units for listing in self.listings.values())

    @property
    def surplus(self) -> int:
        return sum(row.surplus for row in self.annotators)

    def to_json(self) -> dict[str, Any]:
        return {
            "study": self.study.name,
            "kind": self.study.kind_name,
            "state": self.study.state,
            "units": self.progress.units,
            "stages": {stage.value: count for stage, count in self.progress.stages.items()},
            "replaced": self.progress.replaced,
            "changes": asdict(self.changes),
            "people_needed": self.shortage.people,
            "answers": self.answers,
            "simulated_answers": self.simulated_answers,
            "surplus": self.surplus,
            "excluded": self.excluded,
            "set_aside": self.set_aside,
            "questionnaire": [each.to_json() for each in self.questionnaire],
            **_figures_json(self.figures),
            **self.own.to_json(),
            **({"option_order": asdict(self.option_order)} if self.option_order else {}),
            "listed": {name: self._item_ids(listing) for name, listing in self.listings.items()},
            "annotators": [
                {
                    "name": row.person.name,
                    "simulated": row.person.is_simulated,
                    **{name: getattr(row, name) for name in _COUNTS},
                    **{name: estimate.to_json() for name, estimate in row.figures.items()},
                    **row.quality.to_json(),
                }
                for row in self.annotators
            ],
            "by_tag": [
                {"tag": self.tag, "value": row.value, "answers": row.answers, **_figures_json(row.figures)}
                for row in self.by_tag
            ],
            "by_language": [
                {
                    "language": row.value,
                    "answers": row.answers,
                    **_figures_json(row.figures),
                    "people": [{"name": p.name, "qualification": said} for p, said in self.speakers[str(row.value)]],
                }
                for row in self.by_language
            ],
        }

    def _item_ids(self, listing: Listing) -> list[str]:
        units = self.study.units.filter(pk__in=among(listing.units)).order_by("item__position")
        return list(dict.fromkeys(units.values_list("item__source_id", flat=True))) if listing.units else []


def report_on(actor: Actor, study: Study, tag: str = "") -> Report:
    ratings = ratings_of(actor, study)
    if tag:
        require_tag(study.benchmark, tag)
    figures = study.kind.figures(ratings.answers)
    figures = replace(figures, extras={**report_class_of(study.kind)(ratings).more_figures(), **figures.extras})
    # Now, so that the parts' copies do not come on top of all that the ratings will have cached.
    parts = by_tag(ratings, tag) if tag else []
    return Report(study, ratings, tag, figures, _annotators(ratings, figures), parts)


def by_tag(ratings: StudyRatings, tag: str) -> list[TagRow]:
    return _split(ratings, ratings.tags_of(ratings.answers.unit, tag))


def by_language(ratings: StudyRatings) -> list[TagRow]:
    return _split(ratings, ratings.languages_of(ratings.answers.unit))


def _split(ratings: StudyRatings, by_answer: Coded) -> list[TagRow]:
    whole, split = ratings.answers, by_answer.rows()
    parts = ((value, whole if len(split) == 1 else whole.where(rows)) for value, rows in split.items())
    return [
        TagRow(value, len(part), ratings.study.kind.breakdown(part), set(np.unique(part.person).tolist()))
        for value, part in parts
    ]


def _qualification(person: Person, language: str) -> str:
    return fluency_in_words(person.languages.get(own_code(person.languages, language)))


def _annotators(ratings: StudyRatings, figures: Figures) -> list[AnnotatorRow]:
    study, crowd = ratings.study, Crowd(ratings)
    people = Person.objects.filter(enrolments__study=study).order_by("name")
    linked = set(credentials.live().filter(person__in=people).values_list("person", flat=True))
    uncounted, flags = _uncounted(ratings), Counter(person for person, _ in _last_words(study, is_flagged=True))
    rows = []
    for person in people:
        times, is_excluded = ratings.answers.seconds[crowd.rows_of(person.pk)], crowd.enrolments[person.pk].excluded_at
        rows.append(
            AnnotatorRow(
                person=person,
                has_link=person.pk in linked,
                answers=len(times),
                surplus=0 if is_excluded else uncounted[person.pk, Answer.Outcome.ANSWERED],
                skipped=uncounted[person.pk, Answer.Outcome.SKIPPED],
                unheard=uncounted[person.pk, Answer.Outcome.UNHEARD],
                flags=flags[person.pk],
                median_seconds=float(np.median(times)) if len(times) else None,
                figures=figures.people.get(person.pk, {}),
                quality=Quality(crowd, person.pk),
            )
        )
    return rows


def _uncounted(ratings: StudyRatings) -> Counter[tuple[int, str]]:
    """Count, by person and outcome, the assignments that have an answer and no counted one."""
    [every] = columns_of(given_in(ratings.study), ("pk", int))
    # Few are left, so only their assignments have to be looked up.
    rest = among(every[~np.isin(every, ratings.answers.answer)].tolist())
    return Counter(_last_words(ratings.study, pk__in=rest, assignment__seat__answer=None))


def _last_words(study: Study, **conditions: Any) -> Iterable[tuple[int, str]]:
    """Return the person and outcome of each assignment's latest answer."""
    latest = Answer.objects.filter(assignment__answer=F("pk"), assignment__purpose=Purpose.RESULTS, **conditions)
    return latest.filter(enrolment__study=study).values_list("enrolment__person", "outcome")


def _figures_json(figures: Figures) -> dict[str, Any]:
    named = {**({"accuracy": figures.accuracy} if figures.accuracy else {}), **figures.extras}
    if figures.rounds:
        named["rounds"] = [
            {"round": each.number, "revised": each.is_revised, "verdicts": each.verdicts, **_figures_json(each.figures)}
            for each in figures.rounds
        ]
    return {name: _plain(value) for name, value in (named | {"agreement": figures.agreement.estimates()}).items()}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {name: _plain(member) for name, member in value.items()}
    return value.to_json() if isinstance(value, Estimate) else value
