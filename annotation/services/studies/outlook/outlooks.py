"""The plan of a study that is not made yet. Nothing here writes to the database."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from math import ceil
from pkgutil import resolve_name
from statistics import fmean
from typing import Any

from annotation.domain.errors import Refusal
from annotation.domain.text import ITEM_IN_A_LANGUAGE, counted
from annotation.kinds.base import Kind
from annotation.models import Benchmark, Role
from annotation.services.accounts.access import Actor, require_role
from annotation.services.studies.outlook.planners import Planner
from annotation.services.studies.outlook.precision import Precision
from annotation.services.studies.outlook.timing import AnswerEffort, calibrated
from annotation.services.studies.planning.studies import StudyPlan, draw_study

LEAST_TIMED = 10
"""Fewer real times than this would say more about one slow first item than about the study."""
ENOUGH_TIMED = 50
"""A study that has only just begun must not take the place of a pilot that has this many."""
TERM_LIMITS = {
    "rate": ("The hourly rate", 0, 1_000_000),
    "hours_each": ("The hours per person", 0.1, 10_000),
    "expected": ("The expected result, in percent,", 1, 99),
}


@dataclass(frozen=True)
class PlanTerms:
    """What the owner tells the plan. None of it is stored with the study."""

    rate: float | None = None
    hours_each: float | None = None
    """The most hours that one person will work."""
    expected: float | None = None
    """The value that the main figure will have, in percent."""


@dataclass(frozen=True)
class StudyOutlook:
    planner: Planner
    terms: PlanTerms
    units: int
    answers: int
    least_people: int
    seconds: float
    """For one answer, on average."""
    clip_seconds: float
    has_unknown_lengths: bool
    timed_in: str
    """The study whose real times were used, if any."""
    timed_answers: int
    precision: Precision

    @property
    def hours(self) -> float:
        return self.answers * self.seconds / 3600

    @property
    def people(self) -> int:
        return max(self.least_people, ceil(self.hours / self.terms.hours_each) if self.terms.hours_each else 1)

    @property
    def cost(self) -> float | None:
        return None if self.terms.rate is None else round(self.hours * self.terms.rate, 2)

    @property
    def not_askable(self) -> int:
        return max(len(self.planner.chosen.queue) - self.units, 0)

    def rows(self) -> Iterator[tuple[str, str, str]]:
        """Yield each line of the plan as its title, its figure and a remark."""
        kind = self.planner.kind
        is_multiplied = kind.unit_noun == "item" and len({each.language for each in self.planner.units}) > 1
        noun = ITEM_IN_A_LANGUAGE if is_multiplied else kind.unit_noun
        yield "Work", counted(self.answers, kind.answer_noun), f"on {counted(self.units, noun)}"
        people = f"{'at least ' * (self.people == self.least_people)}{self.people:,}"
        yield "People", people, f"who work {_duration(self.hours / self.people)} each"
        yield "Time", _duration(self.hours), f"in all, at {self.seconds:,.0f} s per {kind.answer_noun}"
        if self.cost is not None:
            yield "Cost", f"{self.cost:,.2f}", f"at {self.terms.rate:,.2f} an hour"
        figure = self.precision.figure
        yield "95% interval", self.precision.margin_in_words(), f"for the {figure[0].lower()}{figure[1:]}"

    def notes(self) -> Iterator[str]:
        noun = self.planner.kind.answer_noun
        clips = f"{self.clip_seconds:,.1f} s per {noun}"
        if self.timed_in:
            timed = f"{counted(self.timed_answers, noun)} in {self.timed_in}"
            yield f"The time comes from the real times of {timed}, adjusted to this study's clips ({clips})."
        else:
            yield (
                f"The time is estimated from the length of the clips ({clips}), the listening rule and the text. "
                f"Real times are used once people have given {LEAST_TIMED} {noun}s in such a study of this benchmark."
            )
        if self.has_unknown_lengths:
            yield "Some clips have not been checked yet, so their length is a guess."
        if self.not_askable:
            yield f"The plan leaves out {self.not_askable:,} that cannot be asked until they are fixed or translated."
        yield "Add time for instructions, practice and gold items, and any fees of a platform."
        yield self.precision.in_words()

    def to_json(self) -> dict[str, Any]:
        figures = ("units", "not_askable", "answers", "people", "least_people", "hours", "cost", "clip_seconds")
        return {
            **{name: getattr(self, name) for name in figures},
            "seconds_per_answer": self.seconds,
            "time_from": "real-times" if self.timed_in else "clip-lengths",
            "timed_in": self.timed_in or None,
            "timed_answers": self.timed_answers,
            "interval": asdict(self.precision),
            **self.planner.details_json(),
            "in_words": [
                *(f"{title + ':':<14}{figure} ({remark})" for title, figure, remark in self.rows()),
                *self.notes(),
            ],
        }


def planner_class_of(kind: Kind) -> type[Planner]:
    found: type[Planner] = resolve_name(kind.planner_class)
    return found


def outlook_of(actor: Actor, benchmark: Benchmark, plan: StudyPlan, terms: PlanTerms) -> StudyOutlook:
    """Work out what a study would need and show. It refuses the same choices that making the study would."""
    require_role(actor, benchmark.pk, Role.OWNER)
    for name, (label, least, most) in TERM_LIMITS.items():
        if (value := getattr(terms, name)) is not None and not least <= value <= most:
            raise Refusal(f"{label} must be from {least} to {most:,}.")
    kind, protocol, chosen = draw_study(benchmark, plan, is_preview=True)
    planner = planner_class_of(kind)(benchmark, kind, protocol, plan.scope, chosen)
    if terms.expected and planner.usual_share is None:
        raise Refusal(f"The main figure of a {kind.title.lower()} is no percentage, so it takes no expected result.")
    units, answers = planner.size()
    efforts, (timed_in, timed) = planner.efforts(), _real_times(planner)
    return StudyOutlook(
        planner,
        terms,
        units,
        answers,
        planner.least_people(),
        seconds=calibrated(efforts, timed) if timed else fmean(each.seconds for each in efforts),
        clip_seconds=fmean(each.clips for each in efforts),
        has_unknown_lengths=any(each.has_unknown_length for each in efforts),
        timed_in=timed_in,
        timed_answers=len(timed),
        precision=planner.precision(terms.expected and terms.expected / 100),
    )


def _real_times(planner: Planner) -> tuple[str, list[tuple[AnswerEffort, float]]]:
    """Return the name and times of the latest study of this kind that has enough, or else of the one that has most.

    Studies with the same protocol come first.
    """
    studies = planner.benchmark.studies.filter(kind_name=planner.kind.name).order_by("-pk")
    for is_alike in (True, False):
        name, most = "", list[tuple[AnswerEffort, float]]()
        for study in (each for each in studies if (each.settings == planner.protocol.settings) == is_alike):
            people = study.enrolments.filter(person__is_simulated=False, excluded_at=None)
            if len(most) < ENOUGH_TIMED and people.exists() and len(timed := planner.timed(study, people)) > len(most):
                name, most = study.name, timed
        if len(most) >= LEAST_TIMED:
            return name, most
    return "", []


def _duration(hours: float) -> str:
    return counted(max(round(60 * hours), 1), "minute") if hours < 1 else f"{hours:,.1f} hours"
