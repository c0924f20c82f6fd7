"""Delete rows and all that hang on them, inside the database. Django's delete() would load every one."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import CASCADE, SET_NULL, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete


def delete_with_dependents(rows: QuerySet[Any]) -> None:
    """Delete rows and their dependents. Call it in a transaction, whose commit fails if a row still needs one."""
    models = _models_under(rows.model)
    for each in list(_dependents_first(rows)):
        for relation in _relations_to(each.model, SET_NULL):
            if relation.related_model not in models:
                _referring_to(each, relation).update(**{relation.field.name: None})
        each._raw_delete(each.db)


def _dependents_first(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    for relation in _relations_to(rows.model, CASCADE):
        referring = _referring_to(rows, relation)
        # Scores of paths lead from a benchmark, and in a draft nearly all are empty from their first step.
        if not _relations_to(referring.model, CASCADE) or referring.exists():
            yield from _dependents_first(referring)
    yield rows


def _models_under(model: Any) -> set[Any]:
    """Return the model and every model to which its deletion cascades."""
    return {model}.union(*(_models_under(each.related_model) for each in _relations_to(model, CASCADE)))


def _relations_to(model: Any, on_delete: object) -> list[Any]:
    relations: Iterable[Any] = get_candidate_relations_to_delete(model._meta)
    return [relation for relation in relations if relation.on_delete is on_delete]


def _referring_to(rows: QuerySet[Any], relation: Any) -> QuerySet[Any]:
    # The base manager, since the default one may hide rows.
    referring: QuerySet[Any] = relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows})
    return referring
