"""What each kind of study tells the plan: its amount of work, its pace, and the precision of its main figure."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import Any

from django.db.models import QuerySet

from annotation.domain.errors import Refusal
from annotation.kinds.base import Kind, Protocol, Screen
from annotation.models import Benchmark, Enrolment, Seat, Study
from annotation.services.db.batches import lists_by
from annotation.services.studies.outlook.precision import Precision, effective_size, share_margin
from annotation.services.studies.outlook.timing import AnswerEffort, Pace, efforts_of, screens_of
from annotation.services.studies.selection import Candidate, ChosenUnits, StudyScope
from annotation.services.studies.workflows import workflow_of

SAMPLE = 1_000
"""The most units whose screens are built, and the most answers whose times are read."""
_UNIT_COLUMNS = ("item", "item__source_id", "language", "item__group_number", "item__direction", "initial_revision")


class Planner:
    """The default, for people who answer items' questions. Another kind names a subclass in `planner_class`."""

    figure = "Accuracy"
    usual_share: float | None = 0.75
    """The value that the main figure is taken to have, unless the owner expects another. None if it is no share."""
    correlation = 0.3
    """Between two people's answers on one unit."""
    pace = Pace(deciding=4, optional_listening=0.8)
    details_template = ""
    """A template that the study form shows with the plan. It reaches this object as `outlook.planner`."""

    def __init__(
        self, benchmark: Benchmark, kind: Kind, protocol: Protocol, scope: StudyScope, chosen: ChosenUnits
    ) -> None:
        self.benchmark, self.kind, self.protocol, self.scope, self.chosen = benchmark, kind, protocol, scope, chosen

    @cached_property
    def units(self) -> list[Candidate]:
        """The chosen units that can be asked: their items have no blocking finding, and are translated if need be."""
        queue, workflow = self.chosen.queue, workflow_of(self.kind)
        if queue and queue[0].output:
            return list(queue)
        items = set(workflow.askable_items(self.benchmark.items.all()).values_list("pk", flat=True))
        languages = {each.language for each in queue if each.is_translated}
        usable = workflow.usable_translations().filter(item__benchmark=self.benchmark, language__in=languages)
        translated = set(usable.values_list("item", "language"))
        units = [c for c in queue if c.pk in items and (not c.is_translated or (c.pk, c.language) in translated)]
        if not units:
            raise Refusal("None of these items can be asked yet. Fix their blocking findings or translations first.")
        return units

    def size(self) -> tuple[int, int]:
        """Return the number of units, and the number of answers that they need."""
        return len(self.units), len(self.units) * self.protocol.answers

    def least_people(self) -> int:
        """Count the people without whom some seat stays empty. Each person is taken to work in one language."""
        if not self.kind.is_blind:
            return self.protocol.answers * len({unit.language for unit in self.units})
        # In a blind study, a person answers only one member of each group.
        largest: dict[str, int] = defaultdict(int)
        for (_, language), members in Counter((unit.group, unit.language) for unit in self.units).items():
            largest[language] = max(largest[language], members)
        return self.protocol.answers * sum(largest.values())

    @cached_property
    def screens(self) -> list[Screen]:
        return screens_of(self.kind, self.protocol, Random(0).sample(self.units, min(SAMPLE, len(self.units))))

    def pace_under(self, protocol: Protocol) -> Pace:
        return self.pace

    def efforts(self) -> list[AnswerEffort]:
        """Return the effort of the planned answers, or of a random sample of them."""
        return efforts_of(self.pace_under(self.protocol), self.protocol, self.screens)

    def timed(self, study: Study, people: QuerySet[Enrolment]) -> list[tuple[AnswerEffort, float]]:
        """Return the assumed effort and the real seconds of these people's counted answers in an earlier study."""
        seats = study.seats.filter(state=Seat.State.ANSWERED, answer__enrolment__in=people)
        columns = [f"unit__{name}" for name in (*_UNIT_COLUMNS, "is_translated", "output", "other_output")]
        rows = list(seats.order_by("returned", "position").values_list("answer__seconds", *columns)[:SAMPLE])
        seconds = lists_by((Candidate(*unit), taken) for taken, *unit in rows)
        screens = screens_of(self.kind, study.protocol, list(seconds))
        efforts = efforts_of(self.pace_under(study.protocol), study.protocol, screens)
        return [(effort, each) for effort, own in zip(efforts, seconds.values(), strict=True) for each in own]

    def worth(self) -> float:
        """Return the number of independent answers that the main figure's sample is worth."""
        return self.worth_of(self.units)

    def worth_of(self, units: Sequence[Candidate], parts: float = 1) -> float:
        return effective_size((unit.group for unit in units), self.protocol.answers, self.correlation, parts)

    def margin_at(self, share: float) -> float:
        return share_margin(share, self._worth)

    @cached_property
    def _worth(self) -> float:
        return self.worth()

    def precision(self, expected: float | None) -> Precision:
        share = expected or self.usual_share or 0.5
        widest = None if share == 0.5 else self.margin_at(0.5)
        return Precision(self.figure, self.margin_at(share), f"the result is near {100 * share:g}%", widest=widest)

    def details_json(self) -> dict[str, Any]:
        """Return more keys for the result of `earmark study --plan`."""
        return {}


class ItemReviewPlanner(Planner):
    figure, usual_share = "Share of items accepted", 0.85
    pace = Pace(deciding=15, optional_listening=0.8)


class TranslationPlanner(Planner):
    figure, usual_share = "Share accepted unchanged, in each language", 0.75
    pace = Pace(deciding=15, optional_listening=0.2, readings=2)

    def worth(self) -> float:
        return min(map(self.worth_of, lists_by((unit.language, unit) for unit in self.units).values()))


class ImagePlanner(Planner):
    figure, usual_share = "Share of relevant images", 0.85
    pace = Pace(deciding=6, optional_listening=0.2, per_image=4)

    def worth(self) -> float:
        images = sum((screen.details or {})["images"] for screen in self.screens)
        return self.worth_of(self.units, images / len(self.screens))
