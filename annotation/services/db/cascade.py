"""Delete rows and all that hang on them, inside the database. Django's delete() would load every one."""

from collections.abc import Iterator
from typing import Any

from django.db.models import CASCADE, SET_NULL, ManyToOneRel, QuerySet

from annotation.services.db.django_internals import delete_without_loading
from annotation.services.db.rows import quoted, run_sql


def delete_with_dependents(rows: QuerySet[Any]) -> None:
    """Delete rows and their dependents. Call it in a transaction, whose commit fails if a row still needs one."""
    models = _models_under(rows.model)
    for each in list(_dependents_first(rows)):
        for relation in relations_to(each.model, SET_NULL):
            if relation.related_model not in models:
                _referring_to(each, relation).update(**{relation.field.name: None})
        delete_without_loading(each)


def has_dependents(model: Any, pk: int) -> bool:
    """Tell whether any row refers to this one, in one query."""
    keys = [(each.related_model._meta.db_table, each.field.column) for each in relations_to(model)]
    tests = [f"EXISTS (SELECT 1 FROM {quoted(table)} WHERE {quoted(column)} = %s)" for table, column in keys]
    return bool(run_sql(f"SELECT {' OR '.join(tests)}", [pk] * len(tests))[0][0])


def _dependents_first(rows: QuerySet[Any]) -> Iterator[QuerySet[Any]]:
    for relation in relations_to(rows.model, CASCADE):
        referring = _referring_to(rows, relation)
        # Scores of paths lead from a benchmark, and in a draft nearly all are empty from their first step.
        if not relations_to(referring.model, CASCADE) or referring.exists():
            yield from _dependents_first(referring)
    yield rows


def _models_under(model: Any) -> set[Any]:
    """Return the model and every model to which its deletion cascades."""
    return {model}.union(*(_models_under(each.related_model) for each in relations_to(model, CASCADE)))


def relations_to(model: Any, on_delete: object = None) -> list[Any]:
    """Return the foreign keys that point to a model: all, or those with this `on_delete`."""
    relations = (each for each in model._meta.get_fields(include_hidden=True) if isinstance(each, ManyToOneRel))
    return [relation for relation in relations if on_delete in (None, relation.on_delete)]


def _referring_to(rows: QuerySet[Any], relation: Any) -> QuerySet[Any]:
    # The base manager, since the default one may hide rows.
    referring: QuerySet[Any] = relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": rows})
    return referring
