"""Keep the rows of drafts, and of what waits to be deleted, out of ordinary queries."""

from functools import cache
from typing import Any, ClassVar, Self, TypeVar

from django.db import models
from django.db.models.expressions import RawSQL

from annotation.models.fields import Changeable

M = TypeVar("M", bound=models.Model)

_HIDDEN_BENCHMARKS = "SELECT id FROM annotation_benchmark WHERE draft_of <> ''"
_OWNER_FIELDS = {
    "benchmark": ("Item", "Person", "Rendering", "Run", "Study", "Tag"),
    "study": ("Enrolment", "KnownItem", "Seat", "Unit"),
    "enrolment": ("Answer", "Assignment"),
    "run": ("Output",),
    "item": ("Finding", "Revision", "Translation"),
    "translation": ("TranslationFinding",),
}
"""For each foreign key, the models whose rows are hidden when the row that it points to is."""


class WithoutDrafts(models.Manager[M]):
    """A manager that leaves out whatever belongs to a draft or was discarded. The manager `every` has all rows.

    As the default manager it also filters `item.units` and `item.outputs`. It does not filter `study.units` or
    `benchmark.items`, since whoever has the owner in hand has found it already.
    """

    def get_queryset(self) -> models.QuerySet[M]:
        rows, owner = super().get_queryset(), _owner_field(self.model)
        if owner is None or not isinstance(getattr(self, "instance", None), owner.related_model):
            rows.query = _visible_rows(self.model).all().query
        return rows


class Hideable(Changeable):
    """A row that can belong to a draft."""

    objects: ClassVar[WithoutDrafts[Self]] = WithoutDrafts()
    every: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True


@cache
def _visible_rows(model: Any) -> models.QuerySet[Any]:
    """Return the query for a model's visible rows. It is kept, since building it takes far longer than copying it."""
    rows: models.QuerySet[Any] = models.QuerySet(model)
    if (owner := _owner_field(model)) is None:
        return rows.filter(draft_of="")
    if owner.name in ("item", "translation"):
        # A draft has too many of these to list, so each row's own is looked up, and only while there is a draft.
        hidden = ~models.Exists(owner.related_model.objects.filter(pk=models.OuterRef(owner.name)))
        return rows.exclude(RawSQL(f"EXISTS ({_HIDDEN_BENCHMARKS})", (), models.BooleanField()), hidden)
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
    if (owner := _owner_field(model)) is None:
        return _HIDDEN_BENCHMARKS
    return f"SELECT id FROM {model._meta.db_table} WHERE {owner.column} IN ({_hidden_ids(owner.related_model)})"
