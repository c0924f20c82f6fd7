"""Correct what release 0.1.0 stored about directions, shuffled options and translations with a major error."""

import json
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db import migrations

from annotation.domain.hashing import number_for
from annotation.domain.item import Content, Texts
from annotation.domain.option_order import Ties, ties_of
from annotation.kinds.answer_summaries import BRIEF
from annotation.kinds.marked_errors import major_errors_left


def reset_idle_directions(apps: Any, editor: Any) -> None:
    """Outside XModBench's layout, directions=one asked every item."""
    for study in _rows(apps, "Study"):
        directed = _rows(apps, "Unit").filter(study=study).exclude(item__direction="")
        if study.settings.get("directions") == "one" and not directed.exists():
            study.settings["directions"] = "all"
            study.save(update_fields=["settings"])


def record_option_orders(apps: Any, editor: Any) -> None:
    """Note in each answer whether the options that refer to others were shown in their places."""
    shuffling = [study.pk for study in _rows(apps, "Study") if study.settings.get("shuffle") == "yes"]
    assignments = _rows(apps, "Assignment").filter(unit__study__in=shuffling, answer__isnull=False)
    for revision_id, translation_id in list(assignments.values_list("revision", "translation").distinct()):
        data, language = _rows(apps, "Revision").values_list("data", "item__language").get(pk=revision_id)
        content, translations = Content.from_json(data), _rows(apps, "Translation").filter(pk=translation_id)
        ties = ties_of(content, language, {each.language: _texts(each) for each in translations})
        # In an unknown language the options were shuffled freely, as the answers say.
        if ties.is_free or ties.is_unknown_language:
            continue
        shown = assignments.filter(revision=revision_id, translation=translation_id)
        for answer in list(
            _rows(apps, "Answer").filter(assignment__in=shown, outcome="answered").select_related("assignment")
        ):
            is_kept = _keeps(ties, [option.id for option in content.options], answer.assignment.order)
            facts = {name: value for name, value in json.loads(answer.answer_summary).items() if name != "is_pinned"}
            answer.answer_summary = json.dumps(
                facts | {"is_pinned" if is_kept else "is_displaced": True}, separators=(",", ":")
            )
            brief = np.frombuffer(b64decode(answer.brief), BRIEF).copy()
            brief["answer_summary"] = number_for(answer.answer_summary)
            answer.brief = b64encode(brief.tobytes()).decode()
            answer.save(update_fields=["answer_summary", "brief"])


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


def _keeps(ties: Ties, ids: Sequence[str], order: Sequence[str]) -> bool:
    groups = [*ties.runs(len(ids)), *([position] for position in ties.pinned)]
    return len(order) == len(ids) and all({order[n] for n in each} == {ids[n] for n in each} for each in groups)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0007_blank_cells")]
    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (reset_idle_directions, record_option_orders, dispute_unmended_errors)
    ]
