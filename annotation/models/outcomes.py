from django.db import models
from django.db.models import Q

from annotation.models.items import Item, Revision
from annotation.models.people import Authored
from annotation.models.studies import Unit


class Decision(Authored):
    class Ruling(models.TextChoices):
        KEEP = "keep", "Kept"
        REKEY = "rekey", "Key changed"
        EDIT = "edit", "Edited"
        DROP = "drop", "Dropped"
        RESTORE = "restore", "Restored"

    ACCEPTING = (Ruling.KEEP, Ruling.REKEY, Ruling.EDIT)

    item = models.ForeignKey(Item, models.CASCADE, related_name="decisions")
    ruling = models.CharField(max_length=10, choices=Ruling)
    reason = models.TextField()
    revision = models.ForeignKey(Revision, models.RESTRICT, related_name="+", help_text="The one it resulted in.")
    last_answer = models.BigIntegerField(help_text="Answers with a higher id came after the decision.")


class Acceptance(models.Model):
    """One aspect of an item, accepted by a unit's answers or by a decision, for as long as its hash holds."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="acceptances")
    aspect = models.CharField(max_length=15)
    covers = models.CharField(max_length=64)
    unit = models.ForeignKey(Unit, models.CASCADE, null=True, related_name="acceptances")
    decision = models.ForeignKey(Decision, models.CASCADE, null=True, related_name="+")


class Dispute(models.Model):
    """Open until a decision settles it."""

    FRAME_REASONS = {
        "flagged": "Flagged by an annotator",
        "unheard": "Two people could not hear it",
        "edited": "Edited while people were answering",
    }

    item = models.ForeignKey(Item, models.CASCADE, related_name="disputes")
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="disputes")
    reason = models.CharField(max_length=20)
    decision = models.ForeignKey(Decision, models.RESTRICT, null=True, related_name="disputes")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["unit"], condition=Q(decision=None), name="one_open_dispute_per_unit")
        ]

    @property
    def reason_label(self) -> str:
        return {**self.FRAME_REASONS, **self.unit.study.kind.objections}[self.reason]
