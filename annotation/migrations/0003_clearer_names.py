"""Rename models and fields. No data changes."""

from django.db import migrations, models
from django.db.models import Q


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
    ]
