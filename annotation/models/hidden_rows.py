"""Keep the rows of drafts, and of what waits to be deleted, out of ordinary queries."""

from functools import cache
from typing import Any, TypeVar

from django.db import models
from django.db.models.expressions import RawSQL

M = TypeVar("M", bound=models.Model)

_OWNER_FIELDS = {
    "benchmark": ("Item", "Person", "Run", "Study"),
    "study": ("Enrolment", "KnownItem", "Seat", "Unit"),
    "enrolment": ("Answer", "Assignment"),
    "run": ("Output",),
}
"""For each foreign key, the models whose rows are hidden when the row that it points to is."""


class WithoutDrafts(models.Manager[M]):
    """A manager that leaves out whatever belongs to a draft or was discarded. The manager `every` has all rows.

    As the default manager it also filters `item.units` and `item.outputs`. It does not filter `study.units` or
    `benchmark.items`, since whoever has the owner in hand has found it already.
    """

    def get_queryset(self) -> models.QuerySet[M]:
        rows, owner = super().get_queryset(), _owner_field(self.model)
        if owner is None:
            return rows.filter(draft_of="")
        if isinstance(getattr(self, "instance", None), owner.related_model):
            return rows
        # Not a join: the few hidden ids are listed once for a query, and the database keeps the plan that it had.
        return rows.exclude(**{f"{owner.name}__in": RawSQL(_hidden_ids(owner.related_model), ())})


@cache
def _owner_field(model: Any) -> Any:
    """Return the foreign key that leads towards a row's benchmark, or None for a benchmark itself."""
    if model.__name__ == "Benchmark":
        return None
    [name] = (name for name, owned in _OWNER_FIELDS.items() if model.__name__ in owned)
    return model._meta.get_field(name)


def _hidden_ids(model: Any) -> str:
    owner = _owner_field(model)
    condition = f"{owner.column} IN ({_hidden_ids(owner.related_model)})" if owner else "draft_of <> ''"
    return f"SELECT id FROM {model._meta.db_table} WHERE {condition}"
