from django.db import models
from django.db.models import Q
from django.urls import reverse

from annotation.domain.facets import Facet
from annotation.domain.item import Aspect
from annotation.models.items import Item, Revision
from annotation.models.people import Authored
from annotation.models.studies import Unit


def page_about(item_id: int, facet: Facet, for_question: str = "item") -> str:
    if facet.aspect == Aspect.TRANSLATION:
        return reverse("translation", args=[item_id, facet.language])
    return reverse("item-images" if facet.aspect == Aspect.ILLUSTRATIONS else for_question, args=[item_id])


class AboutFacet(models.Model):
    aspect = models.CharField(max_length=15, default=Aspect.QUESTION.value)
    language = models.CharField(max_length=35, blank=True, help_text="Of a translation.")

    class Meta:
        abstract = True

    @property
    def facet(self) -> Facet:
        return Facet(self.aspect, self.language)


class Decision(Authored, AboutFacet):
    class Ruling(models.TextChoices):
        KEEP = "keep", "Kept"
        REKEY = "rekey", "Key changed"
        EDIT = "edit", "Edited"
        SEND_BACK = "send-back", "Sent back"
        REPLACED = "replaced", "Replaced by a new version"
        CORRECTED = "corrected", "Ended by a correction"
        DROP = "drop", "Dropped"
        RESTORE = "restore", "Restored"

    ACCEPTING = (Ruling.KEEP, Ruling.REKEY, Ruling.EDIT)
    SETTLING = (*ACCEPTING, Ruling.SEND_BACK, Ruling.REPLACED)

    item = models.ForeignKey(Item, models.CASCADE, related_name="decisions")
    ruling = models.CharField(max_length=10, choices=Ruling)
    reason = models.TextField()
    revision = models.ForeignKey(Revision, models.RESTRICT, related_name="+", help_text="The one it resulted in.")
    covers = models.CharField(max_length=64, help_text="The hash of what it accepted or sent back.")
    last_answer = models.BigIntegerField(help_text="Answers with a higher id came after the decision.")


class Acceptance(AboutFacet):
    """One aspect of an item, accepted by a unit's answers or by a decision, for as long as its hash holds."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="acceptances", db_index=False)
    covers = models.CharField(max_length=64)
    unit = models.ForeignKey(Unit, models.CASCADE, null=True, related_name="acceptances")
    decision = models.ForeignKey(Decision, models.CASCADE, null=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["item", "aspect", "covers", "unit"], name="accepted_hashes")]


class Dispute(AboutFacet):
    """An objection to one aspect of an item. It is open until a decision settles it."""

    FRAME_REASONS = {
        "flagged": "Flagged by an annotator",
        "unheard": "Two people could not hear it",
        "edited": "Edited while people were answering",
    }

    item = models.ForeignKey(Item, models.CASCADE, related_name="disputes", db_index=False)
    unit = models.ForeignKey(Unit, models.CASCADE, related_name="disputes")
    reason = models.CharField(max_length=20)
    decision = models.ForeignKey(Decision, models.RESTRICT, null=True, related_name="disputes")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["unit", "aspect"], condition=Q(decision=None), name="one_open_dispute_per_unit"
            )
        ]
        indexes = [models.Index(fields=["item", "decision", "aspect", "language"], name="disputes_of_an_item")]

    def get_absolute_url(self) -> str:
        return page_about(self.item_id, self.facet, "decide")

    @property
    def earlier_decision(self) -> Decision | None:
        """The latest decision in which an adjudicator accepted or sent back the same part of the item."""
        rulings = (*Decision.ACCEPTING, Decision.Ruling.SEND_BACK)
        earlier = (each for each in self.item.decisions.all() if each.facet == self.facet and each.ruling in rulings)
        return max(earlier, key=lambda decision: decision.pk, default=None)

    @property
    def reason_label(self) -> str:
        return {**self.FRAME_REASONS, **self.unit.study.kind.objections}[self.reason]
