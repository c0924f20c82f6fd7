"""How many items each step removed, from all that were collected to those that are validated."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Count

from annotation.domain.item import Aspect
from annotation.domain.selection import ALL_ITEMS, Selection
from annotation.files import plots
from annotation.files.figures import Drawing
from annotation.files.plots import FlowStep
from annotation.files.tables import Cell, Table
from annotation.models import Benchmark, Dispute, Status
from annotation.models.items import ItemQuerySet
from annotation.services.accounts.access import Actor
from annotation.services.items.selecting import listed_items

_START, _END = "Items collected", "Validated"
_REASONS = {
    Status.REMOVED: "Removed by a new version of the file",
    Status.DISPUTED: "Disputed, and not decided yet",
    Status.BLOCKED: "Failed an automatic check",
}
_IN_ORDER_OF_WORK = (
    *(Status.REMOVED, Status.BLOCKED, Status.MEDIA_UNCHECKED, Status.DROPPED),
    *(Status.DISPUTED, Status.HELD_BACK, Status.NOT_REVIEWED, Status.IMAGES_NOT_REVIEWED),
)


@dataclass(frozen=True)
class ItemFlow:
    total: int
    steps: list[FlowStep]
    simulated_note: str

    @property
    def validated(self) -> int:
        return self.steps[-1].left if self.steps else self.total

    def chart(self) -> Drawing:
        drawing = plots.flow_chart("Items removed at each step", _START, self.total, self.steps, _END)
        if self.simulated_note:
            drawing.add_note(self.simulated_note)
        return drawing

    def table(self) -> Table:
        rows: list[list[Cell]] = [[_START, None, self.total]]
        rows += [[step.reason, step.removed, step.left] for step in self.steps]
        caption = f"Items removed at each step. Those that are left at the end are validated. {self.simulated_note}"
        return Table("item-flow", caption.strip(), ["Step", "Removed", "Left"], rows)

    def to_json(self) -> dict[str, Any]:
        return {"collected": self.total, "steps": [step._asdict() for step in self.steps], "validated": self.validated}


def flow_of(actor: Actor, benchmark: Benchmark, selection: Selection = ALL_ITEMS) -> ItemFlow:
    """Count each item once, under its present status. A selection's own statuses do not apply: the flow has all."""
    items = listed_items(actor, benchmark, replace(selection, statuses=tuple(Status.values))).order_by()
    counts = dict(items.with_status().values_list("status").annotate(Count("pk")))
    steps, left = [], sum(counts.values())
    for status in _IN_ORDER_OF_WORK:
        own = {_REASONS.get(status, status.label): counts.get(status, 0)}
        for reason, removed in (_drops(benchmark, items) if status == Status.DROPPED else own).items():
            if removed:
                left -= removed
                steps.append(FlowStep(reason, removed, left))
    is_simulated = benchmark.people.filter(is_simulated=True).exists()
    return ItemFlow(sum(counts.values()), steps, "Some or all of the reviews are simulated." * is_simulated)


def _drops(benchmark: Benchmark, items: ItemQuerySet) -> Counter[str]:
    """Count the dropped items by the kind of study that disputed them, in the order of the studies."""
    dropped = items.filter(is_dropped=True, is_removed=False).values("pk")
    # A drop leaves the item's disputes open, for the day that it is restored. The first of them counts.
    disputes = Dispute.objects.filter(item__in=dropped, decision=None).exclude(aspect=Aspect.TRANSLATION)
    first = dict(disputes.order_by("-pk").values_list("item", "unit__study"))
    by_study, found = Counter(first.values()), Counter[str]()
    for study in benchmark.studies.order_by("pk"):
        found[f"Dropped after the {study.kind.title.lower()}"] += by_study[study.pk]
    found["Dropped without a dispute"] = dropped.count() - found.total()
    return found
