"""Add what the rebuild of derived data needs. Stored benchmarks get no versions, so it fills in the rest."""

from django.db import migrations, models

from annotation.models.derived_data import current_versions
from annotation.models.fields import ExactJSONField

_VERSIONS = "Of the code that made its derived data."


class Migration(migrations.Migration):
    dependencies = [("annotation", "0006_mark_corrected_keys")]
    operations = [
        migrations.AddField(
            "item",
            "required_parts",
            models.TextField(blank=True, help_text="Of key, clip and question, those that it must not lack."),
        ),
        migrations.AddField("benchmark", "derived_versions", ExactJSONField(default=dict, help_text=_VERSIONS)),
        migrations.AlterField(
            "benchmark", "derived_versions", ExactJSONField(default=current_versions, help_text=_VERSIONS)
        ),
        migrations.AlterField(
            "job",
            "kind",
            models.CharField(
                max_length=20,
                choices=[
                    ("import", "Import"),
                    ("new-version", "New version"),
                    ("add-media", "Adding media"),
                    ("new-images", "New images"),
                    ("translations", "Translations"),
                    ("release", "Release"),
                    ("bundle", "Export"),
                    ("probe", "Media check"),
                    ("outputs", "Import of outputs"),
                    ("rebuild", "Update after an upgrade"),
                ],
            ),
        ),
    ]
