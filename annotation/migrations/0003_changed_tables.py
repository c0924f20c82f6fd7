"""Change the tables of release 0.1.0. Their rows change in later migrations, as PostgreSQL needs a commit between."""

from django.conf import settings
from django.db import migrations, models
from django.db.models import Q
from django.utils import timezone

from annotation.models.derived_data import current_versions
from annotation.models.fields import ExactJSONField

_VERSIONS = "Of the code that made its derived data."


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_log_guard_and_collation")]

    operations = [
        # Django does not follow a renamed field into the constraints that name it.
        migrations.RemoveConstraint("answer", "one_answer_per_submit"),
        migrations.RemoveConstraint("seat", "seat_is_free_held_or_answered"),
        migrations.RemoveConstraint("attachment", "one_attachment_per_file"),
        migrations.RemoveIndex("hold", "turns_of_a_person"),
        migrations.RemoveConstraint("hold", "one_turn_per_person"),
        migrations.RemoveConstraint("miss", "one_miss_per_guess"),
        migrations.RenameModel("Hold", "Assignment"),
        migrations.RenameModel("Miss", "FailedAttempt"),
        migrations.RenameModel("Leftover", "OrphanedFile"),
        migrations.RenameField("answer", "hold", "assignment"),
        migrations.RenameField("seat", "hold", "assignment"),
        migrations.RenameField("attachment", "hold", "assignment"),
        migrations.RenameField("rendering", "hold", "assignment"),
        migrations.RenameField("answer", "gist", "answer_summary"),
        migrations.RenameField("unit", "opening", "initial_revision"),
        migrations.AlterField(
            "answer",
            "answer_summary",
            models.TextField(blank=True, help_text="AnswerSummary.facts, as JSON. Empty after a skip."),
        ),
        migrations.AlterField(
            "answer",
            "brief",
            models.TextField(blank=True, help_text="An answer_summaries.BRIEF, in base64. Empty after a skip."),
        ),
        migrations.AlterField(
            "answer",
            "sequence",
            models.BigIntegerField(help_text="Orders one assignment's answers as the person gave them."),
        ),
        *(
            migrations.AlterField(
                "assignment",
                name,
                models.ForeignKey(f"annotation.{name}", models.CASCADE, related_name="assignments", db_index=False),
            )
            for name in ("enrolment", "unit")
        ),
        migrations.AddIndex(
            "assignment", models.Index(fields=["enrolment", "purpose"], name="assignments_of_a_person")
        ),
        *(
            migrations.AddConstraint(model, models.UniqueConstraint(fields=fields, name=name))
            for model, fields, name in [
                ("answer", ["assignment", "sequence"], "one_answer_per_submit"),
                ("assignment", ["unit", "enrolment"], "one_assignment_per_person"),
                ("attachment", ["assignment", "asset"], "one_attachment_per_file"),
                ("failedattempt", ["source", "guess"], "one_attempt_per_guess"),
            ]
        ),
        migrations.AddConstraint(
            "seat",
            models.CheckConstraint(
                condition=Q(state="free", assignment=None, answer=None, expires_at=None)
                | Q(state="held", assignment__isnull=False, answer=None, expires_at__isnull=False)
                | Q(state="answered", assignment__isnull=False, answer__isnull=False, expires_at=None),
                name="seat_is_free_held_or_answered",
            ),
        ),
        *(
            migrations.AddField(
                model, name, models.ForeignKey(to, models.RESTRICT, null=True, related_name="+", db_index=False)
            )
            for model in ("credential", "openlink")
            for name, to in [("by_person", "annotation.person"), ("by_admin", settings.AUTH_USER_MODEL)]
        ),
        migrations.AddField(
            "openlink",
            "created_at",
            models.DateTimeField(auto_now_add=True, default=timezone.now),
            preserve_default=False,
        ),
        migrations.AddField(
            "item",
            "required_parts",
            models.TextField(blank=True, help_text="Of key, clip and question, those that it must not lack."),
        ),
        # Stored benchmarks get no versions, so that their derived data is rebuilt.
        migrations.AddField("benchmark", "derived_versions", ExactJSONField(default=dict, help_text=_VERSIONS)),
        migrations.AlterField(
            "benchmark", "derived_versions", ExactJSONField(default=current_versions, help_text=_VERSIONS)
        ),
        migrations.AlterField(
            "enrolment",
            "stop",
            models.CharField(
                blank=True,
                choices=[
                    ("declined", "Declined consent"),
                    ("headphones", "Failed the headphone check"),
                    ("practice", "Below the pass mark"),
                    ("gold", "Paused after wrong gold answers"),
                    ("unanswered", "Answered nothing, so got no completion code"),
                    ("completed", "Given the completion code"),
                ],
                help_text="Why they get no more. Answers count.",
                max_length=10,
            ),
        ),
        *(
            migrations.AddField(
                model_name=model,
                name="selected_by",
                field=ExactJSONField(default=dict, help_text="The selection that its items were taken from."),
            )
            for model in ("release", "study")
        ),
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
        migrations.AddField(
            model_name="person",
            name="has_changed_role",
            field=models.BooleanField(default=False, help_text="If so, they may have both answered and seen keys."),
        ),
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
        migrations.RemoveConstraint(
            model_name="output",
            name="one_output_per_item",
        ),
        migrations.RemoveConstraint(
            model_name="output",
            name="output_joins_or_says_why",
        ),
        migrations.RemoveConstraint(
            model_name="unit",
            name="one_unit_per_output",
        ),
        migrations.AddField(
            model_name="answer",
            name="mark",
            field=models.CharField(blank=True, default="", help_text="Of a typed answer.", max_length=10),
        ),
        migrations.AddField(
            model_name="answer",
            name="marked_by",
            field=models.CharField(blank=True, default="", help_text="The judge, if any.", max_length=80),
        ),
        migrations.AddField(
            model_name="assignment",
            name="is_swapped",
            field=models.BooleanField(default=False, help_text="The unit's other output is shown first."),
        ),
        migrations.AddField(
            model_name="enrolment",
            name="has_replied",
            field=models.BooleanField(default=False, help_text="To every question of the study's questionnaire."),
        ),
        migrations.AddField(
            model_name="item",
            name="recipe",
            field=models.TextField(blank=True, default="", help_text="How it was built. See domain.built.RecipeNote."),
        ),
        migrations.AddField(
            model_name="item",
            name="source_clips",
            field=models.TextField(blank=True, default="", help_text="The hashes of the files it was built from."),
        ),
        migrations.AddField(
            model_name="job",
            name="is_cancelling",
            field=models.BooleanField(default=False, help_text="Someone has asked its worker to stop."),
        ),
        migrations.AddField(
            model_name="knownitem",
            name="answer",
            field=ExactJSONField(
                help_text="The owner's, by the kind's known fields. Null if the key marks it.", null=True
            ),
        ),
        migrations.AddField(
            model_name="knownitem",
            name="language",
            field=models.CharField(blank=True, default="", max_length=35),
        ),
        migrations.AddField(
            model_name="knownitem",
            name="other_output",
            field=models.ForeignKey(null=True, on_delete=models.RESTRICT, related_name="+", to="annotation.output"),
        ),
        migrations.AddField(
            model_name="knownitem",
            name="output",
            field=models.ForeignKey(null=True, on_delete=models.RESTRICT, related_name="+", to="annotation.output"),
        ),
        migrations.AddField(
            model_name="knownitem",
            name="revision",
            field=models.ForeignKey(null=True, on_delete=models.RESTRICT, related_name="+", to="annotation.revision"),
        ),
        migrations.AddField(
            model_name="knownitem",
            name="translation",
            field=models.ForeignKey(
                null=True, on_delete=models.RESTRICT, related_name="+", to="annotation.translation"
            ),
        ),
        migrations.AddField(
            model_name="output",
            name="answer",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                help_text="If a person typed it.",
                null=True,
                on_delete=models.DO_NOTHING,
                related_name="+",
                to="annotation.answer",
            ),
        ),
        migrations.AddField(
            model_name="output",
            name="clip",
            field=models.ForeignKey(
                help_text="If the reply is spoken.",
                null=True,
                on_delete=models.RESTRICT,
                related_name="+",
                to="annotation.asset",
            ),
        ),
        migrations.AddField(
            model_name="release",
            name="datasheet",
            field=ExactJSONField(
                default=dict, help_text="The owner's answers, by question. They can still be changed."
            ),
        ),
        migrations.AddField(
            model_name="release",
            name="datasheet_tells_no_key",
            field=models.BooleanField(default=False, help_text="So it also goes out with a hidden split."),
        ),
        migrations.AddField(
            model_name="run",
            name="asked_with",
            field=ExactJSONField(default=dict, help_text="If Earmark asked it: the model, settings and prompt."),
        ),
        migrations.AddField(
            model_name="run",
            name="repeats",
            field=models.PositiveSmallIntegerField(default=1, help_text="How often it was asked in each option order."),
        ),
        migrations.AddField(
            model_name="run",
            name="step_by_step",
            field=models.BooleanField(default=False, help_text="It was told to reason before it answers."),
        ),
        migrations.AddField(
            model_name="run",
            name="study",
            field=models.ForeignKey(
                help_text="If people typed it.",
                null=True,
                on_delete=models.SET_NULL,
                related_name="+",
                to="annotation.study",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="transcriber",
            field=models.CharField(blank=True, help_text="The model whose transcripts it was given.", max_length=200),
        ),
        migrations.AddField(
            model_name="safeguards",
            name="has_questionnaire",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="translation",
            name="generated_by",
            field=models.TextField(blank=True, default="", help_text="The model that wrote this version, if one did."),
        ),
        migrations.AddField(
            model_name="unit",
            name="other_output",
            field=models.ForeignKey(
                help_text="Where `output` is compared with another.",
                null=True,
                on_delete=models.RESTRICT,
                related_name="+",
                to="annotation.output",
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="kind",
            field=models.CharField(
                choices=[
                    ("import", "Import"),
                    ("new-version", "New version"),
                    ("build", "Building items"),
                    ("add-media", "Adding media"),
                    ("clips", "Adding clips"),
                    ("new-images", "New images"),
                    ("translations", "Translations"),
                    ("release", "Release"),
                    ("bundle", "Export"),
                    ("request", "Large report, file or form"),
                    ("probe", "Media check"),
                    ("outputs", "Import of outputs"),
                    ("preferences", "Import of preferences"),
                    ("study", "Making a study"),
                    ("study-change", "Change to a large study"),
                    ("bulk-change", "Change to many items"),
                    ("model-task", "Calls to a model"),
                    ("duplicates", "Search for duplicate clips"),
                    ("rebuild", "Update after an upgrade"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="job",
            name="state",
            field=models.CharField(
                choices=[
                    ("queued", "Waiting"),
                    ("running", "Running"),
                    ("paused", "Needs your input"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                    ("cancelled", "Cancelled"),
                ],
                db_index=True,
                default="queued",
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="free_text",
            field=models.PositiveIntegerField(default=0, help_text="Open-ended items that release 0.1.0 left out."),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(condition=Q(("recipe__gt", "")), fields=["benchmark"], name="built_items"),
        ),
        migrations.AddIndex(
            model_name="output",
            index=models.Index(fields=["run", "item", "language"], name="outputs_of_a_run"),
        ),
        migrations.AddConstraint(
            model_name="output",
            constraint=models.UniqueConstraint(
                condition=Q(("answer", None)), fields=("run", "item", "language"), name="one_output_per_item"
            ),
        ),
        migrations.AddConstraint(
            model_name="output",
            constraint=models.UniqueConstraint(
                condition=Q(("answer__isnull", False)), fields=("answer", "run"), name="one_output_per_answer"
            ),
        ),
        migrations.AddConstraint(
            model_name="output",
            constraint=models.CheckConstraint(
                condition=Q(
                    Q(("item__isnull", False), ("problem", ""), ("revision__isnull", False)),
                    Q(("item", None), ("revision", None), Q(("problem", ""), _negated=True)),
                    Q(("item", None), ("problem__in", ("no-reply", "failed", "withdrawn"))),
                    _connector="OR",
                ),
                name="output_joins_or_says_why",
            ),
        ),
        migrations.AddConstraint(
            model_name="unit",
            constraint=models.UniqueConstraint(
                condition=Q(("other_output", None)),
                fields=("study", "output", "round"),
                name="one_unit_per_output",
            ),
        ),
        migrations.AddConstraint(
            model_name="unit",
            constraint=models.UniqueConstraint(
                condition=Q(("other_output__isnull", False)),
                fields=("study", "output", "other_output", "round"),
                name="one_unit_per_pair",
            ),
        ),
    ]
