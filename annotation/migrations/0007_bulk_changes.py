from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0006_rounds"),
    ]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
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
                    ("bulk-change", "Change to many items"),
                    ("rebuild", "Update after an upgrade"),
                ],
                max_length=20,
            ),
        ),
    ]
