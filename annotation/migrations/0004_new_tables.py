"""Make the tables that release 0.2.0 adds."""

import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation.models.fields


class Migration(migrations.Migration):
    dependencies = [("annotation", "0003_changed_tables")]

    operations = [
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
        migrations.CreateModel(
            name="Clip",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("path", models.TextField(help_text="Where the file lay in the folder or zip that it came in.")),
                ("caption", models.TextField(blank=True)),
                ("labels", annotation.models.fields.ExactJSONField(default=list)),
                ("licence", models.TextField(blank=True)),
                ("credit", models.TextField(blank=True)),
                ("is_set_aside", models.BooleanField(default=False, help_text="No writer gets it.")),
                (
                    "asset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="clips", to="annotation.asset"
                    ),
                ),
                (
                    "benchmark",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="clips",
                        to="annotation.benchmark",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("benchmark", "asset"), name="one_clip_per_file")],
            },
        ),
        migrations.CreateModel(
            name="BackgroundQuestion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                (
                    "options",
                    annotation.models.fields.ExactJSONField(
                        help_text="Without “Prefer not to say”, which is always offered."
                    ),
                ),
                ("position", models.PositiveSmallIntegerField()),
                (
                    "is_asked",
                    models.BooleanField(default=True, help_text="If not, it is kept for the replies that it has."),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="background_questions",
                        to="annotation.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ClipFingerprint",
            fields=[
                ("asset", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("version", models.CharField(max_length=12)),
                ("data", models.BinaryField(help_text="Empty for a file that has no sound.")),
            ],
        ),
        migrations.CreateModel(
            name="ClipSearch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_finished", models.BooleanField(default=False)),
                ("clips", models.PositiveIntegerField(help_text="How many files it compared.")),
                ("unreadable", models.PositiveIntegerField(help_text="How many more it could not decode.")),
                ("last_revision", models.BigIntegerField(help_text="The id of the newest revision that it read.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "against",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.benchmark",
                    ),
                ),
                (
                    "benchmark",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="clip_searches",
                        to="annotation.benchmark",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ComparedRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "judge",
                    models.CharField(blank=True, help_text="The one to report first, for all runs.", max_length=80),
                ),
                (
                    "outputs",
                    annotation.models.fields.ExactJSONField(
                        help_text="Those that could be drawn. Each is [id, a number for its question as asked]."
                    ),
                ),
                (
                    "left_out",
                    annotation.models.fields.ExactJSONField(
                        help_text="By reason, the number of outputs that could not."
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="comparisons", to="annotation.run"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="compared_runs",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("study", "run"), name="one_row_per_compared_run")],
            },
        ),
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=80, unique=True)),
                ("url", models.TextField(help_text="The API's base address.")),
                ("model", models.TextField()),
                ("key_from", models.CharField(blank=True, help_text="An environment variable's name.", max_length=80)),
                (
                    "takes",
                    annotation.models.fields.ExactJSONField(
                        default=list, help_text="The types of media that a chat message may hold."
                    ),
                ),
                (
                    "settings",
                    annotation.models.fields.ExactJSONField(
                        default=dict, help_text="Those that differ from the defaults."
                    ),
                ),
                (
                    "access",
                    models.CharField(
                        choices=[
                            ("admins", "Admins only, in any benchmark"),
                            ("chosen", "The chosen benchmarks only"),
                            ("all", "Every benchmark"),
                        ],
                        default="admins",
                        max_length=10,
                    ),
                ),
                (
                    "spent",
                    models.FloatField(
                        default=0, help_text="The cost of all its calls. Deleting them does not lower it."
                    ),
                ),
                (
                    "shares",
                    annotation.models.fields.ExactJSONField(
                        default=dict, help_text="The places and the money that each running job holds, briefly."
                    ),
                ),
                ("benchmarks", models.ManyToManyField(related_name="+", to="annotation.benchmark")),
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
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="GeneratedPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("image", "Image"), ("option", "Option")], max_length=10)),
                (
                    "identity",
                    models.CharField(help_text="The hash of the image's file, or the option's id.", max_length=64),
                ),
                ("model", models.TextField()),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="generated_parts",
                        to="annotation.item",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        help_text="The first that has the part.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.revision",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("item", "kind", "identity"), name="one_label_per_part")
                ],
            },
        ),
        migrations.CreateModel(
            name="JudgeScore",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("judge", models.CharField(max_length=80)),
                ("scale", models.CharField(max_length=40)),
                ("low", models.IntegerField()),
                ("high", models.IntegerField()),
                ("value", models.FloatField(help_text="Null where the judge gave no score.", null=True)),
                ("reasoning", models.TextField(blank=True)),
                (
                    "output",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scores",
                        to="annotation.output",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("output", "judge", "scale"), name="one_score_per_judge")
                ],
            },
        ),
        migrations.CreateModel(
            name="PromptVersion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("task", models.CharField(max_length=40)),
                ("number", models.PositiveIntegerField()),
                ("text", models.TextField()),
                (
                    "is_default",
                    models.BooleanField(default=False, help_text="It was Earmark's own prompt when it was first used."),
                ),
                (
                    "benchmark",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prompts",
                        to="annotation.benchmark",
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
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("benchmark", "task", "number"), name="one_prompt_per_number")
                ],
            },
        ),
        migrations.CreateModel(
            name="Preference",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("judge", models.CharField(max_length=80)),
                (
                    "choice",
                    models.CharField(
                        blank=True,
                        choices=[("first", "First"), ("second", "Second"), ("tie", "Tie")],
                        help_text="Empty if it gave no verdict.",
                        max_length=10,
                    ),
                ),
                ("reasoning", models.TextField(blank=True)),
                (
                    "first",
                    models.ForeignKey(
                        db_index=False,
                        help_text="Shown first.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.output",
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="annotation.output"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("first", "second", "judge"), name="one_preference_per_order")
                ],
            },
        ),
        migrations.CreateModel(
            name="RatedRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "judge",
                    models.CharField(blank=True, help_text="The one judge to audit. If empty, all are.", max_length=80),
                ),
                (
                    "population",
                    annotation.models.fields.ExactJSONField(
                        help_text="The ids of the outputs that could have been drawn."
                    ),
                ),
                (
                    "left_out",
                    annotation.models.fields.ExactJSONField(help_text="By reason, the number that could not."),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="annotation.run"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rated_runs",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("study", "run"), name="one_rated_population_per_run")],
            },
        ),
        migrations.CreateModel(
            name="Authorship",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="authorship",
                        serialize=False,
                        to="annotation.item",
                    ),
                ),
                (
                    "is_by_owner",
                    models.BooleanField(default=False, help_text="It was added by hand, outside any study."),
                ),
                (
                    "spans",
                    annotation.models.fields.ExactJSONField(
                        default=dict, help_text="By the hash of each cut that it has had, its start and end."
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="authorships",
                        to="annotation.study",
                    ),
                ),
                (
                    "writer",
                    models.ForeignKey(
                        help_text="Null for an admin.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="annotation.person",
                    ),
                ),
                (
                    "clip",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="authorships", to="annotation.clip"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="KnownClip",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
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
                (
                    "answer",
                    annotation.models.fields.ExactJSONField(
                        help_text="The owner's verdict, and perhaps an example question with its answer."
                    ),
                ),
                ("explanation", models.TextField(blank=True, help_text="Markdown, shown after practice.")),
                (
                    "is_retired",
                    models.BooleanField(default=False, help_text="It is no longer given out, and no longer scored."),
                ),
                (
                    "clip",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="known_in", to="annotation.clip"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="known_clips",
                        to="annotation.study",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("study", "clip"), name="one_purpose_per_clip")],
            },
        ),
        migrations.CreateModel(
            name="BackgroundReply",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "choice",
                    models.PositiveSmallIntegerField(
                        help_text="An option's position. Null if they would not say.", null=True
                    ),
                ),
                (
                    "enrolment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="background_replies",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replies",
                        to="annotation.backgroundquestion",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("enrolment", "question"), name="one_reply_per_question")
                ],
            },
        ),
        migrations.CreateModel(
            name="ClipMatch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("asset", models.CharField(max_length=64)),
                ("path", models.TextField()),
                (
                    "variant_of",
                    models.TextField(blank=True, help_text="The hash of the clip from which a recipe made it."),
                ),
                ("recording", models.PositiveIntegerField(help_text="Shared by the clips of one recording.")),
                ("start", models.FloatField(help_text="Where in the recording it starts, in seconds.")),
                ("end", models.FloatField()),
                ("is_dismissed", models.BooleanField(default=False)),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="annotation.item"
                    ),
                ),
                (
                    "search",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="matches", to="annotation.clipsearch"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("task", models.CharField(max_length=40)),
                (
                    "job",
                    models.UUIDField(
                        help_text="The job that made the call, which may since have been deleted.", null=True
                    ),
                ),
                (
                    "digest",
                    models.CharField(help_text="A hash of the address, model, request and settings.", max_length=64),
                ),
                ("model", models.TextField(help_text="As it was asked for.")),
                ("served_model", models.TextField(blank=True, help_text="As the server named it in its reply.")),
                (
                    "request",
                    annotation.models.fields.ExactJSONField(
                        help_text="What was sent, with its settings. A media file is given by its hash."
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("image_suffix", models.CharField(blank=True, max_length=10)),
                ("failure", models.TextField(blank=True, help_text="Why the reply cannot be used. Empty if it can.")),
                (
                    "was_answered",
                    models.BooleanField(default=True, help_text="False where the server gave an error, or nothing."),
                ),
                ("input_tokens", models.PositiveIntegerField(null=True)),
                ("output_tokens", models.PositiveIntegerField(null=True)),
                ("cost", models.FloatField(help_text="Null where the endpoint had no prices.", null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "benchmark",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_calls",
                        to="annotation.benchmark",
                    ),
                ),
                (
                    "endpoint",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="calls",
                        to="annotation.endpoint",
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="annotation.asset"
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="annotation.promptversion",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["benchmark", "digest"], name="model_calls_by_request")],
            },
        ),
        migrations.CreateModel(
            name="ModelJudge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("mode", models.CharField(help_text="What it gave, such as verdicts.", max_length=20)),
                ("name", models.CharField(max_length=80)),
                ("model", models.TextField()),
                ("temperature", models.FloatField(null=True)),
                (
                    "is_sample_only",
                    models.BooleanField(default=False, help_text="It saw only a study's sample, so it gives no score."),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_judges",
                        to="annotation.run",
                    ),
                ),
                (
                    "tried_on",
                    models.ManyToManyField(
                        help_text="The studies on whose samples it was tried.", related_name="+", to="annotation.study"
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="annotation.promptversion"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("run", "mode", "name"), name="one_model_per_judge")],
            },
        ),
        migrations.CreateModel(
            name="WritingTask",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "last_return",
                    models.BigIntegerField(
                        help_text="In a correction, the last answer that sent the item back.", null=True
                    ),
                ),
                ("is_right", models.BooleanField(help_text="The mark of a practice or gold task.", null=True)),
                ("shown_at", models.DateTimeField()),
                (
                    "expires_at",
                    models.DateTimeField(help_text="Until then, it takes one of the clip's places.", null=True),
                ),
                (
                    "suggestions",
                    annotation.models.fields.ExactJSONField(
                        default=list, help_text="The text and the model of each suggested wrong option."
                    ),
                ),
                ("suggestion_requests", models.PositiveSmallIntegerField(default=0)),
                (
                    "suggested_at",
                    models.DateTimeField(db_index=True, help_text="When the writer last asked for some.", null=True),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True, help_text="An Answer.Outcome, or empty while it is open.", max_length=10
                    ),
                ),
                ("sequence", models.BigIntegerField(default=0)),
                ("form", annotation.models.fields.ExactJSONField(default=dict)),
                ("is_flagged", models.BooleanField(default=False)),
                ("note", models.TextField(blank=True)),
                ("heard", models.FloatField(default=0)),
                (
                    "seconds",
                    models.FloatField(default=0, help_text="With the clip on screen, as the browser measured it."),
                ),
                ("answered_at", models.DateTimeField(help_text="Of the first answer.", null=True)),
                (
                    "clip",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tasks", to="annotation.clip"
                    ),
                ),
                (
                    "enrolment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="writing_tasks",
                        to="annotation.enrolment",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="writing_tasks",
                        to="annotation.item",
                    ),
                ),
                (
                    "known",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="annotation.knownclip",
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        help_text="The item as this writer last saw or left it.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="annotation.revision",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("outcome", "")), fields=("enrolment",), name="one_open_writing_task"
                    )
                ],
            },
        ),
        migrations.AddField(
            model_name="study",
            name="suggesting_endpoint",
            field=models.ForeignKey(
                help_text="Writers may ask it for wrong options.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="annotation.endpoint",
            ),
        ),
    ]
