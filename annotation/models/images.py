from django.db import models

from annotation.models.assets import Asset
from annotation.models.fields import ExactJSONField
from annotation.models.items import Item
from annotation.models.seats import Assignment


class Attachment(models.Model):
    """An image that one person uploaded for one assignment. No other assignment's answer can name it."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="attachments", db_index=False)
    asset = models.ForeignKey(Asset, models.CASCADE, related_name="+")
    suffix = models.CharField(max_length=10)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "asset"], name="one_attachment_per_file")]


class SentBack(models.Model):
    """A request to generate an image again. It holds while the item's images have this hash and are not accepted."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="sent_back", db_index=False)
    covers = models.CharField(max_length=64)
    spot = models.CharField(max_length=40)
    reasons = ExactJSONField(help_text="The reviewers'.")
    notes = ExactJSONField(help_text="The adjudicator's, then the reviewers'.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "covers", "spot"], name="sent_back_once")]
