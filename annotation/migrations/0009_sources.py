"""Make each stored benchmark one with a single source, and open the disputes that waited for more answers."""

from pathlib import PurePosixPath
from typing import Any

from django.db import connection, migrations, models

from annotation.models.fields import ExactJSONField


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
    # In a restore these rows are new, and PostgreSQL alters no table whose foreign keys wait to be checked.
    if connection.vendor == "postgresql":
        connection.check_constraints()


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


class Migration(migrations.Migration):
    dependencies = [("annotation", "0008_changed_roles")]
    operations = [
        migrations.RenameField("benchmark", "layout", "sources"),
        migrations.RenameField("release", "layout", "sources"),
        migrations.AlterField(
            "benchmark",
            "sources",
            ExactJSONField(default=list, help_text="What was imported. See services.items.sources.Source."),
        ),
        migrations.AlterField(
            "release",
            "format",
            models.CharField(max_length=40, help_text="Empty if its items are from several sources."),
        ),
        migrations.AlterField("release", "sources", ExactJSONField(default=list)),
        migrations.AddField(
            "item",
            "source_number",
            models.PositiveSmallIntegerField(default=1, help_text="Which of its benchmark's sources it is from."),
        ),
        *(
            operation(
                "release",
                "keeps_written_paths",
                models.BooleanField(
                    default=is_old, help_text="Made by 0.1.0, so its data files have even the paths that do not open."
                ),
            )
            for operation, is_old in ((migrations.AddField, True), (migrations.AlterField, False))
        ),
        migrations.CreateModel(
            "ExportedFile",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64)),
                (
                    "benchmark",
                    models.ForeignKey("annotation.benchmark", models.CASCADE, "exported_files", db_index=False),
                ),
            ],
            {
                "constraints": [
                    models.UniqueConstraint(fields=["benchmark", "sha256"], name="one_row_per_exported_file")
                ]
            },
        ),
        migrations.RunPython(name_the_one_source, migrations.RunPython.noop),
        migrations.RemoveField("release", "file_name"),
        migrations.RunPython(dispute_waiting_objections, migrations.RunPython.noop),
    ]
