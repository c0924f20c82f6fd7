"""Delete rows and all that hang on them, inside the database. Django's delete() would load every one."""

from collections.abc import Iterator
from typing import Any

from django.db.models import CASCADE, SET_NULL, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete


def delete_with_dependents(rows: QuerySet[Any]) -> None:
    """Inside a transaction. Foreign keys are checked at its commit, which fails if any row still needs one of these."""
    doomed = list(_dependents_first(rows))
    models = {each.model for each in doomed}
    for each in doomed:
        for relation, referring in _referring_to(each, SET_NULL):
            if referring.model not in models:
                referring.update(**{relation.field.name: None})
        each._raw_delete(each.db)


def _dependents_first(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    for _, referring in _referring_to(rows, CASCADE):
        yield from _dependents_first(referring)
    yield rows


def _referring_to(rows: QuerySet[Any], on_delete: object) -> Iterator[tuple[Any, QuerySet[Any]]]:
    relation: Any
    for relation in get_candidate_relations_to_delete(rows.model._meta):
        if relation.on_delete is on_delete:
            # The base manager, since the default one may hide rows.
            yield relation, relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows})
