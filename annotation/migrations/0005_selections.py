from typing import Any

from django.db import connection, migrations

import annotation.models.fields

_ONE_TAG = "items with "


def read_selections(apps: Any, schema_editor: Any) -> None:
    tags = apps.get_model("annotation", "Tag").objects
    for study in apps.get_model("annotation", "Study").objects.exclude(limited_to=""):
        study.selected_by = selection_of(study, tags)
        study.save(update_fields=["selected_by"])
    # In a restore these rows are new, and PostgreSQL alters no table whose foreign keys wait to be checked.
    if connection.vendor == "postgresql":
        connection.check_constraints()


def selection_of(study: Any, tags: Any) -> dict[str, Any]:
    """Return the selection of a study of 0.1.0, which kept it in words: one tag's value, or "chosen items"."""
    if not study.limited_to.startswith(_ONE_TAG):
        units = study.units.filter(purpose__in=["results", "aside"]).order_by("item__position")
        return {"ids": list(dict.fromkeys(units.values_list("item__source_id", flat=True)))}
    # The tag's name and its value may hold ": " too, so the items decide where one ends.
    words = study.limited_to.removeprefix(_ONE_TAG).split(": ")
    readings = [[": ".join(words[:n]), ": ".join(words[n:])] for n in range(1, len(words))]
    own = tags.filter(item__units__study=study)
    return {"tags": [max(readings, key=lambda pair: own.filter(name=pair[0], value=pair[1]).count())]}


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_rows_of_0_1")]

    operations = [
        *(
            migrations.AddField(
                model_name=model,
                name="selected_by",
                field=annotation.models.fields.ExactJSONField(
                    default=dict, help_text="The selection that its items were taken from."
                ),
            )
            for model in ("release", "study")
        ),
        migrations.RunPython(read_selections, migrations.RunPython.noop),
        migrations.RemoveField(model_name="study", name="limited_to"),
    ]
