from typing import Any

from django.db import migrations, models
from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import Coalesce, Concat, Left

_DIGITS = 12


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


class Migration(migrations.Migration):
    dependencies = [("annotation", "0005_selections")]

    operations = [
        migrations.AddField(
            model_name="seen",
            name="form",
            field=models.CharField(default="", help_text="Identifies the wording that they saw.", max_length=24),
        ),
        migrations.AddField(
            model_name="study",
            name="enlarged_from",
            field=models.PositiveIntegerField(help_text="The sample's first size, if it was enlarged.", null=True),
        ),
        migrations.AddField(
            model_name="study",
            name="reopens_decisions",
            field=models.BooleanField(default=False, help_text="Its votes may dispute what was kept before it."),
        ),
        migrations.AlterField(
            model_name="unit",
            name="round",
            field=models.PositiveSmallIntegerField(default=1, help_text="A change to what it asks begins another."),
        ),
        migrations.AlterField(
            model_name="decision",
            name="ruling",
            field=models.CharField(
                choices=[
                    ("keep", "Kept"),
                    ("rekey", "Key changed"),
                    ("edit", "Edited"),
                    ("send-back", "Sent back"),
                    ("replaced", "Replaced by a new version"),
                    ("corrected", "Ended by a correction"),
                    ("drop", "Dropped"),
                    ("restore", "Restored"),
                ],
                max_length=10,
            ),
        ),
        migrations.RunPython(note_forms_seen, migrations.RunPython.noop),
        migrations.RunPython(make_studies_follow, migrations.RunPython.noop),
    ]
