import uuid

import django.db.models.deletion
import django.db.models.functions.text
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation.models.benchmarks
import annotation.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Asset",
            fields=[
                ("sha256", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("size", models.BigIntegerField()),
                (
                    "crc32",
                    models.BigIntegerField(
                        help_text="So that a zip can be sent from any point without reading it first."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("pending", "Pending"), ("ready", "Ready"), ("broken", "Broken")],
                        db_index=True,
                        default="pending",
                        max_length=10,
                    ),
                ),
                ("fault", models.TextField(blank=True)),
                (
                    "warnings",
                    annotation.models.fields.ExactJSONField(
                        default=dict, help_text="By finding id, what is wrong with a usable file."
                    ),
                ),
                ("type", models.CharField(blank=True, max_length=10)),
                ("content_type", models.CharField(blank=True, max_length=40)),
                ("codec", models.CharField(blank=True, max_length=40)),
                ("duration", models.FloatField(null=True)),
                ("sample_rate", models.PositiveIntegerField(null=True)),
                ("channels", models.PositiveSmallIntegerField(null=True)),
                ("width", models.PositiveIntegerField(null=True)),
                ("height", models.PositiveIntegerField(null=True)),
                ("peaks", models.BinaryField(default=b"")),
                (
                    "likeness",
                    models.BinaryField(default=b"", help_text="An image's miniature, for finding near-duplicates."),
                ),
                ("playback_size", models.BigIntegerField(default=0, help_text="0 when browsers get the original.")),
                ("playback_content_type", models.CharField(blank=True, max_length=40)),
                (
                    "playback_note",
                    models.TextField(blank=True, help_text="How the playback copy differs from the original."),
                ),
                ("thumbnail_size", models.PositiveIntegerField(default=0, help_text="0 when there is none.")),
            ],
        ),
        migrations.CreateModel(
            name="Benchmark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=80, unique=True)),
                ("format", models.CharField(max_length=40)),
                (
                    "scorer",
                    models.CharField(
                        blank=True, help_text="How its authors score replies: mmau, letter.", max_length=20
                    ),
                ),
                ("language", models.CharField(max_length=35)),
                ("file_name", models.TextField(help_text="Or the folder's, where it has several files.")),
                (
                    "layout",
                    annotation.models.fields.ExactJSONField(
                        help_text="Its files without their records, and a table's column mapping."
                    ),
                ),
                (
                    "origin",
                    models.TextField(
                        blank=True, help_text="The files that commands imported. No export overwrites them."
                    ),
                ),
                (
                    "source_is_sound",
                    models.BooleanField(default=False, help_text="Questions need no review to be validated."),
                ),
                ("is_demo", models.BooleanField(default=False)),
                (
                    "secret",
                    models.CharField(
                        default=annotation.models.benchmarks.new_secret,
                        help_text="Seeds what must not betray a withheld key.",
                        max_length=32,
                    ),
                ),
                (
                    "draft_of",
                    models.TextField(
                        blank=True, help_text="What is being prepared in it. Nobody sees it while this is set."
                    ),
                ),
                (
                    "draft_for",
                    models.BigIntegerField(help_text="In a draft, the id of the benchmark that it is for.", null=True),
                ),
                (
                    "switches",
                    annotation.models.fields.ExactJSONField(
                        default=dict, help_text="Counts its new versions, and by language its uploads."
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(auto_now_add=True, help_text="In a draft, when it was last written to."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("duty", models.CharField(max_length=10)),
                ("host", models.CharField(max_length=255)),
                ("process", models.PositiveIntegerField()),
                ("alive_until", models.DateTimeField()),
                ("reaches_broker", models.BooleanField(default=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("duty", "host", "process"), name="one_heartbeat_for_a_duty")
                ],
            },
        ),
        migrations.CreateModel(
            name="Leftover",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField(help_text="A stored file's, or an asset's hash.")),
                ("is_asset", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="LogEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("decision", "Decision"),
                            ("exclusion", "Exclusion"),
                            ("reinstatement", "Reinstatement"),
                            ("edit", "Edit"),
                            ("import", "Import"),
                            ("release", "Release"),
                            ("export", "Export"),
                            ("deletion", "Deletion"),
                            ("erasure", "Erasure"),
                            ("backup", "Backup"),
                            ("restore", "Restore"),
                            ("account", "Account"),
                        ],
                        max_length=20,
                    ),
                ),
                ("by", models.TextField(help_text="Empty for an annotator.")),
                ("by_person", models.BigIntegerField(null=True)),
                (
                    "benchmark_number",
                    models.BigIntegerField(help_text="A later benchmark may take the name, never this.", null=True),
                ),
                ("benchmark", models.TextField(blank=True)),
                ("study", models.TextField(blank=True)),
                ("item", models.TextField(blank=True, help_text="Its id in the benchmark's file.")),
                ("person", models.BigIntegerField(help_text="The annotator whom it is about.", null=True)),
                ("what", models.TextField()),
                ("reason", models.TextField(blank=True, help_text="As typed. An erasure may take a name out of it.")),
            ],
            options={
                "indexes": [models.Index(fields=["benchmark_number", "id"], name="log_of_benchmark")],
            },
        ),
        migrations.CreateModel(
            name="Miss",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "source",
                    models.CharField(help_text="Whom it counts against: an address, a name or both.", max_length=64),
                ),
                ("guess", models.CharField(max_length=64)),
                ("at", models.DateTimeField(db_index=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("source", "guess"), name="one_miss_per_guess")],
            },
        ),
        migrations.CreateModel(
            name="Person",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "benchmark",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="people", to="annotation.benchmark"
                    ),
                ),
                ("name", models.CharField(max_length=80)),
                (
                    "role",
                    models.CharField(
                        choices=[("annotator", "Annotator"), ("adjudicator", "Adjudicator"), ("owner", "Owner")],
                        max_length=12,
                    ),
                ),
                (
                    "languages",
                    annotation.models.fields.ExactJSONField(
                        default=dict, help_text='By code: "native", years of fluency, or null for not stated.'
                    ),
                ),
                ("is_simulated", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("benchmark", "name"), name="one_person_per_name")],
            },
        ),
        migrations.CreateModel(
            name="Credential",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("personal", "Personal"),
                            ("sign-in", "Sign In"),
                            ("admin", "Admin"),
                            ("export", "Export"),
                        ],
                        max_length=10,
                    ),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("ending", models.CharField(help_text="Its last characters, to tell tokens apart.", max_length=4)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="credentials",
                        to="annotation.person",
                    ),
                ),
                (
                    "benchmark",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to="annotation.benchmark",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="GlossaryTerm",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "by_person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                (
                    "by_admin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "benchmark",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="glossary", to="annotation.benchmark"
                    ),
                ),
                ("language", models.CharField(max_length=35)),
                (
                    "rule",
                    models.CharField(
                        choices=[("required", "required"), ("forbidden", "forbidden"), ("keep", "keep")], max_length=10
                    ),
                ),
                ("source", models.TextField(blank=True)),
                ("target", models.TextField(blank=True)),
                ("note", models.TextField(blank=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "by_person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                (
                    "by_admin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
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
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "benchmark",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="annotation.benchmark",
                    ),
                ),
                ("arguments", annotation.models.fields.ExactJSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Waiting"),
                            ("running", "Running"),
                            ("paused", "Needs an answer"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("attempt", models.PositiveSmallIntegerField(default=0)),
                ("lease", models.UUIDField(help_text="New at each claim. Only its holder may write.", null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("stage", models.CharField(blank=True, max_length=80)),
                ("done", models.PositiveIntegerField(default=0)),
                ("total", models.PositiveIntegerField(default=0)),
                ("result", annotation.models.fields.ExactJSONField(default=dict)),
                ("error", models.TextField(blank=True)),
                (
                    "changed_at",
                    models.DateTimeField(default=django.utils.timezone.now, help_text="When it entered its state."),
                ),
                ("has_lost_uploads", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "person",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="participant", to="annotation.person"
                    ),
                ),
                (
                    "benchmark",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.benchmark",
                    ),
                ),
                ("platform_id", models.CharField(max_length=64)),
                (
                    "ticket",
                    models.CharField(help_text="The hash of a secret in the form that they came in by.", max_length=64),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        models.F("benchmark"),
                        django.db.models.functions.text.Lower("platform_id"),
                        name="one_person_per_id",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "by_person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                (
                    "by_admin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "benchmark",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="releases",
                        to="annotation.benchmark",
                    ),
                ),
                ("number", models.PositiveIntegerField(help_text="Null while it is being written.", null=True)),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="releases",
                        to="annotation.job",
                    ),
                ),
                ("required_kinds", annotation.models.fields.ExactJSONField(default=list)),
                ("required_languages", annotation.models.fields.ExactJSONField(default=list)),
                ("licence", models.TextField(blank=True)),
                ("credit", models.TextField(blank=True)),
                ("note", models.TextField(blank=True)),
                ("format", models.CharField(max_length=40)),
                ("file_name", models.TextField()),
                ("layout", annotation.models.fields.ExactJSONField()),
                ("figures", annotation.models.fields.ExactJSONField(help_text="Of each study, as they stood.")),
                ("checksum", models.CharField(help_text="Of its items' checksums, in order.", max_length=64)),
                ("item_count", models.PositiveIntegerField()),
                (
                    "languages",
                    annotation.models.fields.ExactJSONField(
                        help_text="By language, the number of items that are validated in it."
                    ),
                ),
                ("left_out", annotation.models.fields.ExactJSONField(help_text="By reason, the number of items.")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("benchmark", "number"), name="one_release_per_number")],
            },
        ),
        migrations.CreateModel(
            name="Bundle",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "benchmark",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bundles",
                        to="annotation.benchmark",
                    ),
                ),
                (
                    "key",
                    models.CharField(help_text="Its id in manifests and logs: a hash of what it holds.", max_length=12),
                ),
                (
                    "release",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bundles",
                        to="annotation.release",
                    ),
                ),
                ("choices", annotation.models.fields.ExactJSONField()),
                (
                    "rows",
                    models.BinaryField(
                        help_text="For each row: item, revision, translation, language, option ids as offered."
                    ),
                ),
                (
                    "members",
                    models.BinaryField(
                        help_text="Its files. Null once they are cleared away; the rows stay.", null=True
                    ),
                ),
                ("item_count", models.PositiveIntegerField()),
                ("left_out", annotation.models.fields.ExactJSONField()),
                ("built_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("benchmark", "key"), name="one_bundle_per_key")],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "by_person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                (
                    "by_admin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "benchmark",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="annotation.benchmark",
                    ),
                ),
                ("name", models.CharField(max_length=80)),
                (
                    "model",
                    models.CharField(
                        blank=True, help_text="Shared by one model's runs, if not their name.", max_length=80
                    ),
                ),
                ("is_simulated", models.BooleanField(default=False)),
                ("scorer", models.CharField(help_text="What gives its score: a rule, or judge.", max_length=20)),
                (
                    "inputs",
                    models.CharField(
                        default="both", help_text="What it was given, as a baseline says it.", max_length=10
                    ),
                ),
                (
                    "options",
                    models.CharField(default="all", help_text="How many it was offered, likewise.", max_length=10),
                ),
                (
                    "release",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="runs",
                        to="annotation.release",
                    ),
                ),
                (
                    "bundle",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="runs",
                        to="annotation.bundle",
                    ),
                ),
                (
                    "votes_read_by",
                    models.CharField(blank=True, help_text="The rule, where it had several orders.", max_length=20),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("benchmark", "name"), name="one_run_per_name")],
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "benchmark",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="studies", to="annotation.benchmark"
                    ),
                ),
                ("name", models.CharField(max_length=80, unique=True)),
                ("kind_name", models.CharField(max_length=20)),
                (
                    "state",
                    models.CharField(
                        choices=[("open", "Open"), ("paused", "Paused"), ("closed", "Closed")],
                        default="open",
                        max_length=10,
                    ),
                ),
                ("answers_wanted", models.PositiveSmallIntegerField()),
                ("settings", annotation.models.fields.ExactJSONField()),
                (
                    "languages",
                    annotation.models.fields.ExactJSONField(
                        default=list, help_text="Where there are any, people get only their own."
                    ),
                ),
                ("seed", models.BigIntegerField()),
                ("sample_size", models.PositiveIntegerField(null=True)),
                ("stratified_by", models.TextField(blank=True)),
                (
                    "limited_to",
                    models.TextField(blank=True, help_text="In words, where only some items were candidates."),
                ),
                (
                    "unsuited",
                    models.PositiveIntegerField(
                        default=0, help_text="Items left out because the protocol cannot ask them."
                    ),
                ),
                (
                    "free_text",
                    models.PositiveIntegerField(default=0, help_text="Items left out because they have no options."),
                ),
                (
                    "routes",
                    annotation.models.fields.ExactJSONField(
                        default=list, help_text="Each has a tag, a value, and the people its items go to."
                    ),
                ),
                (
                    "last_return",
                    models.PositiveIntegerField(default=0, help_text="Numbers the seats that are given back."),
                ),
                (
                    "changes_due",
                    models.PositiveIntegerField(default=0, help_text="Those that its seats have yet to catch up with."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="AuditedRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="audited_runs",
                        to="annotation.study",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="audits", to="annotation.run"
                    ),
                ),
                (
                    "judge",
                    models.CharField(help_text="Or a rule scorer. The same for all of a study's runs.", max_length=80),
                ),
                (
                    "population",
                    annotation.models.fields.ExactJSONField(
                        help_text="By stratum, the number of outputs that could have been drawn."
                    ),
                ),
                (
                    "score",
                    annotation.models.fields.ExactJSONField(
                        help_text="The judge's, on those outputs, with its interval."
                    ),
                ),
                (
                    "pooled_score",
                    annotation.models.fields.ExactJSONField(
                        help_text="Likewise on all of the study's runs, and so the same for each."
                    ),
                ),
                (
                    "left_out",
                    annotation.models.fields.ExactJSONField(help_text="By reason, the number that could not."),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("study", "run"), name="one_population_per_run")],
            },
        ),
        migrations.CreateModel(
            name="ConsentText",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "by_person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                (
                    "by_admin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consent_texts",
                        to="annotation.study",
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("markdown", models.TextField()),
                ("html", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("study", "version"), name="one_consent_text_per_version")
                ],
            },
        ),
        migrations.CreateModel(
            name="Instructions",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "by_person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                (
                    "by_admin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="instructions",
                        to="annotation.study",
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("markdown", models.TextField(blank=True)),
                ("html", models.TextField(blank=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("study", "version"), name="one_text_per_version")],
            },
        ),
        migrations.CreateModel(
            name="OpenLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="open_link", to="annotation.study"
                    ),
                ),
                (
                    "digest",
                    models.CharField(blank=True, db_index=True, help_text="Empty once it is revoked.", max_length=64),
                ),
                ("limit", models.PositiveIntegerField(default=0, help_text="Participants. With 0 there is no limit.")),
                ("is_prolific", models.BooleanField(default=True, help_text="The last page links back to Prolific.")),
                ("completion_code", models.CharField(max_length=40)),
                ("screened_out_code", models.CharField(blank=True, max_length=40)),
            ],
        ),
        migrations.CreateModel(
            name="Safeguards",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="safeguards", to="annotation.study"
                    ),
                ),
                (
                    "consent",
                    models.ForeignKey(
                        help_text="In force.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.consenttext",
                    ),
                ),
                (
                    "headphone_attempts",
                    models.PositiveSmallIntegerField(default=0, help_text="With 0 there is no check."),
                ),
                ("pass_mark", models.PositiveSmallIntegerField(default=0, help_text="Percent of the practice items.")),
                ("gold_every", models.PositiveSmallIntegerField(default=10, help_text="One item in so many is gold.")),
                (
                    "gold_threshold",
                    models.PositiveSmallIntegerField(default=0, help_text="Percent. Below it a person is paused."),
                ),
                (
                    "gold_minimum",
                    models.PositiveSmallIntegerField(default=5, help_text="Gold answers before anyone is paused."),
                ),
                (
                    "cap",
                    models.PositiveIntegerField(default=0, help_text="Items for each person. With 0 there is no cap."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "benchmark",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="items",
                        to="annotation.benchmark",
                    ),
                ),
                ("source_id", models.TextField()),
                ("position", models.PositiveIntegerField()),
                ("source", models.TextField()),
                ("source_file", models.TextField()),
                (
                    "source_data",
                    annotation.models.fields.ExactJSONField(
                        help_text="What the record says, as a revision would. Edits are told from it."
                    ),
                ),
                ("source_hash", models.CharField(help_text="The question hash of source_data.", max_length=64)),
                (
                    "is_numbered",
                    models.BooleanField(default=False, help_text="Its record has no id, so source_id is its row."),
                ),
                (
                    "clashed_at",
                    models.DateTimeField(
                        help_text="When a new version contradicted an edit, until settled.", null=True
                    ),
                ),
                ("language", models.CharField(max_length=35)),
                ("group", models.TextField(blank=True)),
                (
                    "group_number",
                    models.PositiveIntegerField(help_text="Shared by a group. An item without one has its own."),
                ),
                (
                    "direction",
                    models.CharField(
                        blank=True, help_text="Such as audio-text. Its group is one instance.", max_length=40
                    ),
                ),
                (
                    "misalignment",
                    models.TextField(blank=True, help_text="Why its directions may not be one instance after all."),
                ),
                (
                    "replaces",
                    models.BigIntegerField(
                        help_text="In a draft, the id of the item that it stands in for.", null=True
                    ),
                ),
                ("search_text", models.TextField()),
                ("is_dropped", models.BooleanField(default=False)),
                (
                    "is_removed",
                    models.BooleanField(default=False, help_text="By a new version of the file. It is dropped too."),
                ),
                (
                    "awaits_probe",
                    models.BooleanField(default=False, help_text="Its findings do not cover all its media yet."),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["benchmark", "group_number", "is_removed", "is_dropped", "direction"],
                        name="groups_of_items",
                    ),
                    models.Index(
                        condition=models.Q(("awaits_probe", True)), fields=["benchmark"], name="items_to_probe"
                    ),
                    models.Index(
                        condition=models.Q(("clashed_at__isnull", False)), fields=["benchmark"], name="clashing_items"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("benchmark", "source_id"), name="one_item_per_id"),
                    models.UniqueConstraint(
                        condition=models.Q(("replaces__isnull", False)),
                        fields=("benchmark", "replaces"),
                        name="one_stand_in",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="annotation.item",
                    ),
                ),
                ("code", models.CharField(max_length=40)),
                ("message", models.TextField()),
                ("is_dismissed", models.BooleanField(default=False, help_text="Only a warning can be.")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("item", "code"), name="one_finding_per_check")],
            },
        ),
        migrations.CreateModel(
            name="KnownItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="known_items",
                        to="annotation.study",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="known_in", to="annotation.item"
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("results", "Results"),
                            ("practice", "Practice"),
                            ("gold", "Gold"),
                            ("aside", "Out of the queue, since its group has a practice or gold item"),
                        ],
                        max_length=10,
                    ),
                ),
                ("explanation", models.TextField(blank=True, help_text="Markdown, shown after a practice answer.")),
                (
                    "is_retired",
                    models.BooleanField(default=False, help_text="It is no longer asked, and no longer scored."),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("study", "item"), name="one_purpose_per_item")],
            },
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "by_person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                (
                    "by_admin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="revisions",
                        to="annotation.item",
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("data", annotation.models.fields.ExactJSONField()),
                ("question_hash", models.CharField(max_length=64)),
                ("text_hash", models.CharField(help_text="Of what a translation is made from.", max_length=64)),
                ("illustrations_hash", models.CharField(blank=True, max_length=64)),
                (
                    "fingerprint",
                    models.CharField(db_index=True, help_text="Equal for items that ask the same.", max_length=64),
                ),
                ("option_count", models.PositiveSmallIntegerField()),
                ("key_position", models.PositiveSmallIntegerField(null=True)),
                (
                    "key_is_longest",
                    models.BooleanField(help_text="Null where there is no key or no one longest option.", null=True),
                ),
                ("reason", models.TextField()),
                ("assets", models.ManyToManyField(related_name="revisions", to="annotation.asset")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("item", "number"), name="one_revision_per_number")],
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "by_person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                (
                    "by_admin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("aspect", models.CharField(default="question", max_length=15)),
                ("language", models.CharField(blank=True, help_text="Of a translation.", max_length=35)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="decisions", to="annotation.item"
                    ),
                ),
                (
                    "ruling",
                    models.CharField(
                        choices=[
                            ("keep", "Kept"),
                            ("rekey", "Key changed"),
                            ("edit", "Edited"),
                            ("send-back", "Sent back"),
                            ("replaced", "Replaced by a new version"),
                            ("drop", "Dropped"),
                            ("restore", "Restored"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField()),
                (
                    "revision",
                    models.ForeignKey(
                        help_text="The one it resulted in.",
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.revision",
                    ),
                ),
                ("covers", models.CharField(help_text="The hash of what it accepted or sent back.", max_length=64)),
                ("last_answer", models.BigIntegerField(help_text="Answers with a higher id came after the decision.")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ReleaseItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "release",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="annotation.release",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="release_entries",
                        to="annotation.item",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="annotation.revision"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("status", models.CharField(help_text="validated, or why it was left out.", max_length=60)),
                (
                    "record",
                    annotation.models.fields.ExactJSONField(help_text="The item's own fields that an export reads."),
                ),
                (
                    "translations",
                    annotation.models.fields.ExactJSONField(help_text="By language, the translation's id and state."),
                ),
                ("reviews", annotation.models.fields.ExactJSONField(help_text="Those that it passed.")),
                ("source_id", models.TextField(help_text="As in the record.")),
                ("is_edited", models.BooleanField(help_text="Its revision differs from its record.")),
                ("digest", models.BigIntegerField(help_text="A hash of its id, revision, status and translations.")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("release", "position"), name="one_item_per_position")],
                "indexes": [
                    models.Index(
                        fields=["release", "item", "position", "status", "is_edited", "digest", "id"],
                        name="entries_in_brief",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Seen",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "person",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                ("group_number", models.PositiveIntegerField()),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="annotation.item"
                    ),
                ),
                ("language", models.CharField(max_length=35)),
                (
                    "variant",
                    models.CharField(blank=True, help_text="With an input or options withheld.", max_length=40),
                ),
                ("key_shown", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("person", "group_number", "item", "language", "variant"), name="seen_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="SentBack",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sent_back",
                        to="annotation.item",
                    ),
                ),
                ("covers", models.CharField(max_length=64)),
                ("spot", models.CharField(max_length=40)),
                ("reasons", annotation.models.fields.ExactJSONField(help_text="The reviewers'.")),
                ("notes", annotation.models.fields.ExactJSONField(help_text="The adjudicator's, then the reviewers'.")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("item", "covers", "spot"), name="sent_back_once")],
            },
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tags", to="annotation.item"
                    ),
                ),
                ("name", models.TextField()),
                ("value", models.TextField()),
                (
                    "benchmark",
                    models.ForeignKey(
                        db_index=False,
                        help_text="The item's.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.benchmark",
                    ),
                ),
                ("pair", models.BigIntegerField(help_text="A hash of name and value.")),
            ],
            options={
                "indexes": [models.Index(fields=["benchmark", "pair"], name="tags_of_a_benchmark")],
            },
        ),
        migrations.CreateModel(
            name="Translation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "by_person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                (
                    "by_admin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="translations",
                        to="annotation.item",
                    ),
                ),
                ("language", models.CharField(max_length=35)),
                ("number", models.PositiveIntegerField()),
                ("is_present", models.BooleanField(default=True)),
                ("turns", annotation.models.fields.ExactJSONField()),
                ("options", annotation.models.fields.ExactJSONField(help_text="Text by option id.")),
                ("source_hash", models.CharField(help_text="The text hash of what it was made from.", max_length=64)),
                ("covers", models.CharField(help_text="The hash of its texts and their source.", max_length=64)),
                (
                    "file_key",
                    models.TextField(
                        blank=True, help_text="The option's id that its file gave as the key, or its text."
                    ),
                ),
                (
                    "is_edit",
                    models.BooleanField(default=False, help_text="Typed here. No upload overwrites it unasked."),
                ),
                ("reason", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("item", "language", "number"), name="one_translation_per_number"),
                    models.UniqueConstraint(
                        condition=models.Q(("is_present", True)),
                        fields=("item", "language"),
                        name="one_present_translation",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Output",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outputs",
                        to="annotation.run",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outputs",
                        to="annotation.item",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.revision",
                    ),
                ),
                (
                    "translation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.translation",
                    ),
                ),
                ("language", models.CharField(max_length=35)),
                ("reply", models.TextField(null=True)),
                (
                    "order",
                    annotation.models.fields.ExactJSONField(
                        help_text="Option ids as offered, where that is not the item's own order.", null=True
                    ),
                ),
                (
                    "marks",
                    annotation.models.fields.ExactJSONField(
                        default=dict, help_text="By rule scorer: right, wrong, unreadable or null."
                    ),
                ),
                (
                    "choice",
                    models.TextField(blank=True, help_text="The id of the option that the tolerant reader understood."),
                ),
                ("place", models.TextField(blank=True, help_text="Its file, and where in it.")),
                (
                    "called",
                    models.TextField(
                        blank=True, help_text="The id, or else the question, by which its file names the item."
                    ),
                ),
                (
                    "other_key",
                    models.TextField(blank=True, help_text="Its file's key, where that is not the revision's."),
                ),
                ("problem", models.CharField(blank=True, help_text="Why it did not join.", max_length=20)),
                ("detail", models.TextField(blank=True, help_text="The problem, in a sentence.")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("run", "item", "language"), name="one_output_per_item"),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("item__isnull", False), ("problem", ""), ("revision__isnull", False)),
                            models.Q(("item", None), ("revision", None), models.Q(("problem", ""), _negated=True)),
                            models.Q(("item", None), ("problem", "no-reply")),
                            _connector="OR",
                        ),
                        name="output_joins_or_says_why",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Ballot",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "output",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ballots",
                        to="annotation.output",
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("order", annotation.models.fields.ExactJSONField(help_text="Option ids as offered.")),
                ("reply", models.TextField(null=True)),
                ("choice", models.TextField(blank=True, help_text="The id of the option that it votes for.")),
                ("is_right", models.BooleanField(help_text="Null where no rule can score the item.", null=True)),
                ("is_deciding", models.BooleanField(default=False, help_text="It is the output's own reply.")),
            ],
            options={
                "ordering": ["number"],
                "constraints": [models.UniqueConstraint(fields=("output", "number"), name="one_ballot_per_order")],
            },
        ),
        migrations.CreateModel(
            name="TranslationFinding",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "translation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="annotation.translation",
                    ),
                ),
                ("code", models.CharField(max_length=40)),
                ("message", models.TextField()),
                ("is_dismissed", models.BooleanField(default=False, help_text="Only a warning can be.")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("translation", "code"), name="one_finding_per_translation")
                ],
            },
        ),
        migrations.CreateModel(
            name="Unit",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="units",
                        to="annotation.study",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="units", to="annotation.item"
                    ),
                ),
                ("language", models.CharField(max_length=35)),
                ("is_translated", models.BooleanField(default=False, help_text="Its language is not the item's own.")),
                (
                    "output",
                    models.ForeignKey(
                        help_text="In an audit.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="units",
                        to="annotation.output",
                    ),
                ),
                (
                    "round",
                    models.PositiveSmallIntegerField(default=1, help_text="A new translation or image begins another."),
                ),
                (
                    "earlier",
                    models.ForeignKey(
                        help_text="A round before.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.revision",
                    ),
                ),
                ("is_superseded", models.BooleanField(default=False, help_text="By a later round.")),
                ("position", models.PositiveIntegerField(help_text="Its place in the queue, from 1.")),
                (
                    "opening",
                    models.ForeignKey(
                        help_text="When the study was made.",
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.revision",
                    ),
                ),
                (
                    "is_askable",
                    models.BooleanField(default=False, help_text="If not, it has no seats but those already answered."),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("results", "Results"),
                            ("practice", "Practice"),
                            ("gold", "Gold"),
                            ("aside", "Out of the queue, since its group has a practice or gold item"),
                        ],
                        default="results",
                        max_length=10,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("output", None)),
                        fields=("study", "item", "language", "round"),
                        name="one_unit_per_item",
                    ),
                    models.UniqueConstraint(fields=("study", "output"), name="one_unit_per_output"),
                ],
                "indexes": [
                    models.Index(
                        fields=["study", "purpose", "item", "language", "is_askable", "is_superseded", "output"],
                        name="units_by_item",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Acceptance",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("aspect", models.CharField(default="question", max_length=15)),
                ("language", models.CharField(blank=True, help_text="Of a translation.", max_length=35)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="acceptances",
                        to="annotation.item",
                    ),
                ),
                ("covers", models.CharField(max_length=64)),
                (
                    "unit",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="acceptances",
                        to="annotation.unit",
                    ),
                ),
                (
                    "decision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.decision",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["item", "aspect", "covers", "unit"], name="accepted_hashes")],
            },
        ),
        migrations.CreateModel(
            name="Dispute",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("aspect", models.CharField(default="question", max_length=15)),
                ("language", models.CharField(blank=True, help_text="Of a translation.", max_length=35)),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="disputes",
                        to="annotation.item",
                    ),
                ),
                (
                    "unit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="disputes", to="annotation.unit"
                    ),
                ),
                ("reason", models.CharField(max_length=20)),
                (
                    "decision",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="disputes",
                        to="annotation.decision",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("decision", None)),
                        fields=("unit", "aspect"),
                        name="one_open_dispute_per_unit",
                    )
                ],
                "indexes": [
                    models.Index(fields=["item", "decision", "aspect", "language"], name="disputes_of_an_item")
                ],
            },
        ),
        migrations.CreateModel(
            name="Draw",
            fields=[
                (
                    "unit",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="draw",
                        serialize=False,
                        to="annotation.unit",
                    ),
                ),
                (
                    "stratum",
                    models.CharField(help_text="The judge's verdict: correct, incorrect or none.", max_length=10),
                ),
                ("probability", models.FloatField(help_text="Of being in the sample.")),
            ],
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "output",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verdicts",
                        to="annotation.output",
                    ),
                ),
                ("judge", models.CharField(max_length=80)),
                ("is_correct", models.BooleanField(help_text="Null where the judge gave no verdict.", null=True)),
                ("reasoning", models.TextField(blank=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("output", "judge"), name="one_verdict_per_judge")],
            },
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolments",
                        to="annotation.study",
                    ),
                ),
                (
                    "person",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="enrolments", to="annotation.person"
                    ),
                ),
                ("passed_position", models.PositiveIntegerField(default=0)),
                ("passed_return", models.PositiveIntegerField(default=0)),
                (
                    "excluded_at",
                    models.DateTimeField(help_text="While it is set, their answers do not count.", null=True),
                ),
                ("exclusion_reason", models.TextField(blank=True)),
                (
                    "recounted_to",
                    models.BigIntegerField(
                        help_text="While their units are judged again, the last one's id.", null=True
                    ),
                ),
                (
                    "stop",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("declined", "Declined consent"),
                            ("headphones", "Failed the headphone check"),
                            ("practice", "Below the qualifying score"),
                            ("gold", "Paused on gold"),
                            ("completed", "Given the completion code"),
                        ],
                        help_text="Why they get no more. Answers count.",
                        max_length=10,
                    ),
                ),
                (
                    "consented_to",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.consenttext",
                    ),
                ),
                ("has_headphones", models.BooleanField(default=False)),
                ("is_qualified", models.BooleanField(default=False, help_text="Their practice is behind them.")),
                (
                    "resumed_at",
                    models.DateTimeField(
                        help_text="Gold and headphone attempts before it stop them no more.", null=True
                    ),
                ),
                ("is_from_crowd", models.BooleanField(default=False, help_text="They came in by the open link.")),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("study", "person"), name="one_enrolment_per_person")],
            },
        ),
        migrations.CreateModel(
            name="Consent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="consents", to="annotation.enrolment"
                    ),
                ),
                (
                    "text",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="replies",
                        to="annotation.consenttext",
                    ),
                ),
                ("is_given", models.BooleanField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="HeadphoneAttempt",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="headphone_attempts",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "trials",
                    annotation.models.fields.ExactJSONField(
                        help_text="They hold the right answers, so they never leave the server."
                    ),
                ),
                ("replies", annotation.models.fields.ExactJSONField(null=True)),
                ("failure", models.CharField(blank=True, max_length=10)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Intervention",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "by_person",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                (
                    "by_admin",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="interventions",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("excluded", "Excluded"),
                            ("reinstated", "Reinstated"),
                            ("resumed", "Allowed to go on"),
                        ],
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Hold",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "enrolment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="holds",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "unit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="holds",
                        to="annotation.unit",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="annotation.revision"
                    ),
                ),
                (
                    "translation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.translation",
                    ),
                ),
                ("order", annotation.models.fields.ExactJSONField(help_text="Option ids, as shown.")),
                (
                    "instructions",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.instructions",
                    ),
                ),
                ("shown_at", models.DateTimeField(null=True)),
                ("step", models.PositiveSmallIntegerField(default=0)),
                (
                    "locked",
                    annotation.models.fields.ExactJSONField(default=dict, help_text="What was said at earlier steps."),
                ),
                (
                    "listening",
                    annotation.models.fields.ExactJSONField(
                        default=dict, help_text="By media slot, the share heard and the number of plays."
                    ),
                ),
                ("seconds", models.FloatField(default=0)),
                (
                    "applied",
                    models.ForeignKey(
                        help_text="What a sole reviewer's edit became.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.revision",
                    ),
                ),
                (
                    "applied_translation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.translation",
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("results", "Results"),
                            ("practice", "Practice"),
                            ("gold", "Gold"),
                            ("aside", "Out of the queue, since its group has a practice or gold item"),
                        ],
                        default="results",
                        help_text="The unit's.",
                        max_length=10,
                    ),
                ),
                ("is_right", models.BooleanField(help_text="For practice and gold.", null=True)),
            ],
            options={
                "indexes": [models.Index(fields=["enrolment", "purpose"], name="turns_of_a_person")],
                "constraints": [models.UniqueConstraint(fields=("unit", "enrolment"), name="one_turn_per_person")],
            },
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "hold",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="annotation.hold",
                    ),
                ),
                ("sequence", models.BigIntegerField(help_text="Orders one hold's answers as the person gave them.")),
                (
                    "outcome",
                    models.CharField(
                        choices=[("answered", "Answered"), ("skipped", "Skipped"), ("unheard", "Unheard")],
                        max_length=10,
                    ),
                ),
                ("data", annotation.models.fields.ExactJSONField(help_text="As the study's kind defines it.")),
                ("is_flagged", models.BooleanField(default=False)),
                (
                    "is_spoiled",
                    models.BooleanField(default=False, help_text="Given after another study gave the item away."),
                ),
                ("note", models.TextField(blank=True)),
                (
                    "listening",
                    annotation.models.fields.ExactJSONField(
                        help_text="For each clip shown, the share heard and the number of plays."
                    ),
                ),
                ("seconds", models.FloatField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "enrolment",
                    models.ForeignKey(
                        db_index=False,
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="annotation.revision",
                    ),
                ),
                (
                    "translation",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="annotation.translation",
                    ),
                ),
                ("brief", models.TextField(blank=True, help_text="A gists.BRIEF, in base64. Empty after a skip.")),
                ("gist", models.TextField(blank=True, help_text="Gist.facts, as JSON. Empty after a skip.")),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("is_flagged", True)), fields=["enrolment"], name="flagged_answers"
                    ),
                    models.Index(fields=["enrolment", "id"], name="answers_of_a_person"),
                ],
                "constraints": [models.UniqueConstraint(fields=("hold", "sequence"), name="one_answer_per_submit")],
            },
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "hold",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to="annotation.hold",
                    ),
                ),
                (
                    "asset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="annotation.asset"
                    ),
                ),
                ("suffix", models.CharField(max_length=10)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("hold", "asset"), name="one_attachment_per_file")],
            },
        ),
        migrations.CreateModel(
            name="Rendering",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "benchmark",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.benchmark",
                    ),
                ),
                ("language", models.CharField(max_length=35)),
                ("source", models.CharField(help_text="A hash of the source string.", max_length=32)),
                ("text", models.TextField()),
                (
                    "is_fix",
                    models.BooleanField(default=False, help_text="Someone typed it in place of what the file had."),
                ),
                (
                    "translation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="renderings",
                        to="annotation.translation",
                    ),
                ),
                (
                    "hold",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="renderings",
                        to="annotation.hold",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["benchmark", "language", "source", "is_fix"], name="recurring_strings")
                ],
            },
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seats",
                        to="annotation.study",
                    ),
                ),
                (
                    "unit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seats",
                        to="annotation.unit",
                    ),
                ),
                ("number", models.PositiveSmallIntegerField()),
                ("out_of", models.PositiveSmallIntegerField(help_text="N, when the seat was made.")),
                (
                    "state",
                    models.CharField(
                        choices=[("free", "Free"), ("held", "Held"), ("answered", "Answered")],
                        default="free",
                        max_length=10,
                    ),
                ),
                (
                    "position",
                    models.PositiveIntegerField(help_text="The unit's, copied so that one index serves a claim."),
                ),
                (
                    "returned",
                    models.PositiveIntegerField(
                        default=0, help_text="The study's count of returns when it was given back."
                    ),
                ),
                (
                    "hold",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="seat",
                        to="annotation.hold",
                    ),
                ),
                (
                    "answer",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="seat",
                        to="annotation.answer",
                    ),
                ),
                ("expires_at", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["study", "state", "returned", "position"], name="seat_queue"),
                    models.Index(fields=["study", "expires_at"], name="seat_leases"),
                    models.Index(
                        condition=models.Q(("state", "answered"), _negated=True), fields=["unit"], name="open_seats"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("unit", "number"), name="one_seat_per_number"),
                    models.CheckConstraint(
                        condition=models.Q(("number__gte", 1), ("number__lte", models.F("out_of"))),
                        name="at_most_n_seats",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(("answer", None), ("expires_at", None), ("hold", None), ("state", "free")),
                            models.Q(
                                ("answer", None),
                                ("expires_at__isnull", False),
                                ("hold__isnull", False),
                                ("state", "held"),
                            ),
                            models.Q(
                                ("answer__isnull", False),
                                ("expires_at", None),
                                ("hold__isnull", False),
                                ("state", "answered"),
                            ),
                            _connector="OR",
                        ),
                        name="seat_is_free_held_or_answered",
                    ),
                ],
            },
        ),
        migrations.AddField(
            model_name="item",
            name="revision",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="annotation.revision"
            ),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="ahead",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="annotation.hold"
            ),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="on_screen",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="annotation.hold"
            ),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="previous",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="annotation.hold"
            ),
        ),
        migrations.AddField(
            model_name="hold",
            name="answer",
            field=models.OneToOneField(
                help_text="The latest.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="annotation.answer",
            ),
        ),
        migrations.AddField(
            model_name="hold",
            name="withdrawn",
            field=models.ForeignKey(
                help_text="What counted until they were excluded.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="annotation.answer",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                fields=[
                    "benchmark",
                    "position",
                    "is_removed",
                    "is_dropped",
                    "awaits_probe",
                    "revision",
                    "direction",
                    "group_number",
                    "language",
                    "source_hash",
                    "id",
                ],
                name="items_in_brief",
            ),
        ),
    ]
