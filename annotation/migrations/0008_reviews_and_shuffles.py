"""Correct what release 0.1.0 stored about directions and translations with a major error."""

from typing import Any

from django.db import migrations

from annotation.domain.item import Content, Texts
from annotation.kinds.marked_errors import major_errors_left


def reset_idle_directions(apps: Any, editor: Any) -> None:
    """Outside XModBench's layout, directions=one asked every item."""
    for study in _rows(apps, "Study"):
        directed = _rows(apps, "Unit").filter(study=study).exclude(item__direction="")
        if study.settings.get("directions") == "one" and not directed.exists():
            study.settings["directions"] = "all"
            study.save(update_fields=["settings"])


def dispute_unmended_errors(apps: Any, editor: Any) -> None:
    """Take back the acceptance of each edit that left the text of its own major error in place."""
    for assignment in list(
        _rows(apps, "Assignment").filter(applied_translation__is_present=True, seat__answer__isnull=False)
    ):
        edit, errors = assignment.applied_translation, assignment.answer.data.get("form", {}).get("errors", [])
        source = Content.from_json(assignment.revision.data)
        if not major_errors_left(errors, _texts(assignment.translation).rows(source), _texts(edit).rows(source)):
            continue
        about = {"item_id": edit.item_id, "aspect": "translation", "language": edit.language}
        accepted = _rows(apps, "Acceptance").filter(**about, covers=edit.covers)
        # An adjudicator who kept it has overruled the mark.
        if accepted.exists() and not accepted.filter(decision__isnull=False).exists():
            accepted.delete()
            dispute = about | {"unit_id": assignment.unit_id, "decision": None}
            _rows(apps, "Dispute").get_or_create(**dispute, defaults={"reason": "major-error"})


def _rows(apps: Any, model: str) -> Any:
    return apps.get_model("annotation", model)._base_manager.all()


def _texts(translation: Any) -> Texts:
    return Texts(tuple(translation.turns), translation.options)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0007_blank_cells")]
    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (reset_idle_directions, dispute_unmended_errors)
    ]
