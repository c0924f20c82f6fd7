"""The tables of release 0.2.0. Rows change in the next migration, since PostgreSQL needs a commit between the two."""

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
        migrations.AlterField(
            "enrolment",
            "stop",
            models.CharField(
                blank=True,
                choices=[
                    ("declined", "Declined consent"),
                    ("headphones", "Failed the headphone check"),
                    ("practice", "Below the qualifying score"),
                    ("gold", "Paused on gold"),
                    ("unanswered", "Answered nothing, so given no code"),
                    ("completed", "Given the completion code"),
                ],
                help_text="Why they get no more. Answers count.",
                max_length=10,
            ),
        ),
        migrations.RemoveConstraint("output", "output_joins_or_says_why"),
        migrations.AddConstraint(
            "output",
            models.CheckConstraint(
                condition=Q(item__isnull=False, revision__isnull=False, problem="")
                | (Q(item=None, revision=None) & ~Q(problem=""))
                | Q(item=None, problem__in=("no-reply", "failed")),
                name="output_joins_or_says_why",
            ),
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
        migrations.AlterField(
            "job",
            "state",
            models.CharField(
                choices=[
                    ("queued", "Waiting"),
                    ("running", "Running"),
                    ("paused", "Needs your input"),
                    ("done", "Done"),
                    ("failed", "Failed"),
                ],
                db_index=True,
                default="queued",
                max_length=10,
            ),
        ),
    ]
