"""Fill the new columns of the rows that release 0.1.0 stored, and drop the two columns that they replace."""

from pathlib import PurePosixPath
from typing import Any

from django.db import migrations
from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import Coalesce, Concat, Left

_ONE_TAG = "items with "
_DIGITS = 12


def read_selections(apps: Any, schema_editor: Any) -> None:
    tags = apps.get_model("annotation", "Tag").objects
    for study in apps.get_model("annotation", "Study").objects.exclude(limited_to=""):
        study.selected_by = selection_of(study, tags)
        study.save(update_fields=["selected_by"])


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


def note_forms_seen(apps: Any, schema_editor: Any) -> None:
    """Record the wording that each person first saw. Where their study was deleted, take it to be the present one."""
    assignments = apps.get_model("annotation", "Assignment").objects.filter(
        enrolment__person=OuterRef("person"),
        unit__item=OuterRef("item"),
        unit__language=OuterRef("language"),
        shown_at__isnull=False,
    )
    shown = Concat(Left("revision__fingerprint", _DIGITS), Left("translation__covers", _DIGITS))
    items = apps.get_model("annotation", "Item").objects.filter(pk=OuterRef("item"))
    translations = apps.get_model("annotation", "Translation").objects.filter(
        item=OuterRef("item"), language=OuterRef("language"), is_present=True
    )
    present = (Subquery(items.values("revision__fingerprint")), Subquery(translations.values("covers")))
    apps.get_model("annotation", "Seen").objects.update(
        form=Coalesce(
            Subquery(assignments.order_by("shown_at").values(form=shown)[:1]),
            Concat(*(Left(each, _DIGITS) for each in present)),
        )
    )


def make_studies_follow(apps: Any, schema_editor: Any) -> None:
    """Have each study catch up with what changed in its benchmark. It goes on disputing as it did when it was made."""
    apps.get_model("annotation", "Study").objects.update(changes_due=F("changes_due") + 1, reopens_decisions=True)


def name_the_one_source(apps: Any, editor: Any) -> None:
    for model in ("Benchmark", "Release"):
        for row in apps.get_model("annotation", model)._base_manager.all():
            language = (row if model == "Benchmark" else row.benchmark).language
            name = PurePosixPath(row.file_name).stem[:70].strip(". ") or "file"
            if model == "Release":
                # A source keeps its name when its file gets another.
                name = row.benchmark.sources[0]["name"]
            facts = {"file_name": row.file_name, "format": row.format, "language": language, "layout": row.sources}
            # A draft that only holds deleted rows has no source.
            row.sources = [{"number": 1, "name": name, **facts}] if row.format else []
            row.save(update_fields=["sources"])


def dispute_waiting_objections(apps: Any, editor: Any) -> None:
    """Open a dispute for each rejection, proposed edit or marked image that no decision has weighed."""
    assignments, decisions, disputes, acceptances = (
        apps.get_model("annotation", name)._base_manager for name in ("Assignment", "Decision", "Dispute", "Acceptance")
    )
    aspects = {"item-review": "question", "translation": "translation", "image": "illustrations"}
    reviews = assignments.filter(
        unit__study__kind_name__in=aspects,
        unit__study__benchmark__draft_of="",
        unit__is_superseded=False,
        purpose="results",
        answer__outcome="answered",
        enrolment__excluded_at=None,
    )
    columns = ("unit", "unit__item", "unit__language", "unit__study__kind_name", "answer")
    found = reviews.values_list(*columns, "answer__data", "applied", "applied_translation").iterator()
    objections = [(*row, why) for *row, data, one, other in found if (why := _objection(data, bool(one or other)))]
    # A proposal is the weaker reason, so it comes last.
    for unit, item, language, kind, answer, reason in sorted(objections, key=lambda row: row[-1] == "proposal"):
        facet = {"aspect": aspects[kind], "language": language if kind == "translation" else ""}
        weighed = decisions.filter(item=item, last_answer__gte=answer, **facet).exclude(ruling__in=["drop", "restore"])
        if not weighed.exists():
            acceptances.filter(unit=unit, **facet).delete()
            disputes.get_or_create(item_id=item, unit_id=unit, decision=None, **facet, defaults={"reason": reason})


def _objection(data: Any, is_applied: bool) -> str:
    marks = [mark["replacement"] for mark in data.get("marks", {}).values()]
    verdict = data["form"].get("verdict")
    if verdict == "reject":
        return "rejected"
    if not all(marks):
        return "marked"
    return "proposal" if (marks or verdict == "edit") and not is_applied else ""


def check_foreign_keys(apps: Any, editor: Any) -> None:
    """Make the checks that wait for the commit. Until then, PostgreSQL refuses to alter the changed tables."""
    if editor.connection.vendor == "postgresql":
        editor.connection.check_constraints()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0005_corrected_rows")]
    operations = [
        *(
            migrations.RunPython(step, migrations.RunPython.noop)
            for step in (
                read_selections,
                note_forms_seen,
                make_studies_follow,
                name_the_one_source,
                dispute_waiting_objections,
                check_foreign_keys,
            )
        ),
        migrations.RemoveField("study", "limited_to"),
        migrations.RemoveField("release", "file_name"),
    ]
