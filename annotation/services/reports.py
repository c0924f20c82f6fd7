"""A study's figures, for its page and for `earmark report`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from annotation.kinds.base import Figures, Listing, Response
from annotation.models import Answer, Hold, Person, Role, Study, Tag
from annotation.services import credentials
from annotation.services.access import Actor, require_role
from annotation.services.browsing import require_tag
from annotation.services.progress import StudyProgress, progress_of
from annotation.services.responses import responses_in
from annotation.services.staffing import people_needed
from annotation.stats.estimate import Estimate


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


@dataclass(frozen=True)
class TagRow:
    value: str | None
    """None for the items that lack the tag."""
    answers: int
    figures: Figures


@dataclass(frozen=True)
class Report:
    study: Study
    progress: StudyProgress
    people_needed: int
    answers: int
    figures: Figures
    annotators: list[AnnotatorRow]
    tag: str
    by_tag: list[TagRow]
    listings: Mapping[str, Listing]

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
            "people_needed": self.people_needed,
            "answers": self.answers,
            "simulated_answers": self.simulated_answers,
            "surplus": self.surplus,
            **_figures_json(self.figures),
            "listed": {name: self._item_ids(listing) for name, listing in self.listings.items()},
            "annotators": [
                {
                    "name": row.person.name,
                    "simulated": row.person.is_simulated,
                    **{
                        name: getattr(row, name)
                        for name in ("answers", "skipped", "unheard", "flags", "median_seconds")
                    },
                    **{name: estimate.to_json() for name, estimate in row.figures.items()},
                }
                for row in self.annotators
            ],
            "by_tag": [
                {"tag": self.tag, "value": row.value, "answers": row.answers, **_figures_json(row.figures)}
                for row in self.by_tag
            ],
        }

    def _item_ids(self, listing: Listing) -> list[str]:
        units = self.study.units.order_by("item__position").values_list("pk", "item__source_id")
        return [source_id for unit, source_id in units if unit in listing.units] if listing.units else []


def report_on(actor: Actor, study: Study, tag: str = "") -> Report:
    require_role(actor, study.benchmark_id, Role.ADJUDICATOR)
    if tag:
        require_tag(study.benchmark, tag)
    responses = list(responses_in(study.seats.all()).values())
    figures = study.kind.figures(responses)
    return Report(
        study=study,
        progress=progress_of(study),
        people_needed=people_needed(study),
        answers=len(responses),
        figures=figures,
        annotators=_annotators(study, figures),
        tag=tag,
        listings=study.kind.listings(responses, study.protocol),
        by_tag=_by_tag(study, tag, responses) if tag else [],
    )


def _by_tag(study: Study, tag: str, responses: Sequence[Response]) -> list[TagRow]:
    values = dict(Tag.objects.filter(name=tag, item__units__study=study).values_list("item__units", "value"))
    split: dict[str | None, list[Response]] = defaultdict(list)
    for response in responses:
        split[values.get(response.unit)].append(response)
    rows = [TagRow(value, len(part), study.kind.breakdown(part)) for value, part in split.items()]
    return sorted(rows, key=lambda row: (row.value is None, row.value))


def _annotators(study: Study, figures: Figures) -> list[AnnotatorRow]:
    holds = Hold.objects.filter(enrolment__study=study, answer__isnull=False)
    said: dict[int, list[tuple[str, bool, float | None]]] = defaultdict(list)
    columns = holds.values_list("enrolment__person", "answer__outcome", "answer__is_flagged", "seat__answer__seconds")
    for person_id, outcome, is_flagged, counted_seconds in columns:
        said[person_id].append((outcome, is_flagged, counted_seconds))
    people = Person.objects.filter(enrolments__study=study).order_by("name")
    linked = set(credentials.live().filter(person__in=people).values_list("person", flat=True))
    rows = []
    for person in people:
        times = [seconds for _, _, seconds in said[person.pk] if seconds is not None]
        uncounted = [outcome for outcome, _, seconds in said[person.pk] if seconds is None]
        rows.append(
            AnnotatorRow(
                person=person,
                has_link=person.pk in linked,
                answers=len(times),
                surplus=uncounted.count(Answer.Outcome.ANSWERED),
                skipped=uncounted.count(Answer.Outcome.SKIPPED),
                unheard=uncounted.count(Answer.Outcome.UNHEARD),
                flags=sum(flag for _, flag, _ in said[person.pk]),
                median_seconds=median(times) if times else None,
                figures=figures.people.get(person.pk, {}),
            )
        )
    return rows


def _figures_json(figures: Figures) -> dict[str, Any]:
    named = {**({"accuracy": figures.accuracy} if figures.accuracy else {}), **figures.extras}
    return {
        **{name: value.to_json() if isinstance(value, Estimate) else value for name, value in named.items()},
        "agreement": {name: estimate.to_json() for name, estimate in figures.agreement.estimates().items()},
    }
