from functools import cached_property
from typing import Any

from django.apps import apps
from django.db import models
from django.db.models import Case, Exists, OuterRef, Q, Value, When

from annotation.checks import all_checks
from annotation.domain.findings import Check
from annotation.domain.item import Aspect, Content
from annotation.models.assets import Asset
from annotation.models.benchmarks import Benchmark
from annotation.models.people import Authored


class Status(models.TextChoices):
    """An item has the first that applies. All but the last are reasons for leaving it out of an export."""

    DROPPED = "dropped", "Dropped"
    DISPUTED = "disputed", "Disputed"
    BLOCKED = "blocked", "Blocked by a finding"
    MEDIA_UNCHECKED = "media-unchecked", "Media not checked yet"
    NOT_REVIEWED = "not-reviewed", "Not reviewed yet"
    IMAGES_NOT_REVIEWED = "images-not-reviewed", "Images not reviewed"
    VALIDATED = "validated", "Validated"


class ItemQuerySet(models.QuerySet["Item"]):
    def with_status(self) -> "models.QuerySet[Any]":
        """The one definition of "validated". It is derived on every read, so it cannot go stale."""
        acceptances = apps.get_model("annotation", "Acceptance").objects.filter(item=OuterRef("pk"))
        disputes = apps.get_model("annotation", "Dispute").objects.filter(item=OuterRef("pk"), decision=None)
        question = acceptances.filter(aspect=Aspect.QUESTION, covers=OuterRef("revision__question_hash"))
        images = acceptances.filter(aspect=Aspect.ILLUSTRATIONS, covers=OuterRef("revision__illustrations_hash"))
        blocking = [check.id for check in all_checks().values() if check.blocks_validation]
        conditions = {
            Status.DROPPED: Q(is_dropped=True),
            Status.DISPUTED: Exists(disputes),
            Status.BLOCKED: Exists(Finding.objects.filter(item=OuterRef("pk"), code__in=blocking)),
            Status.MEDIA_UNCHECKED: Q(awaits_probe=True),
            Status.NOT_REVIEWED: Q(benchmark__source_is_sound=False) & ~Exists(question),
            Status.IMAGES_NOT_REVIEWED: ~Q(revision__illustrations_hash="") & ~Exists(images),
        }
        cases = [When(condition, then=Value(status.value)) for status, condition in conditions.items()]
        return self.annotate(status=Case(*cases, default=Value(Status.VALIDATED.value)))


class Item(models.Model):
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="items", db_index=False)
    source_id = models.TextField()
    position = models.PositiveIntegerField()
    # Text, not JSON: PostgreSQL would reorder its keys and respell its numbers.
    source = models.TextField()
    language = models.CharField(max_length=35)
    group = models.TextField(blank=True)
    group_number = models.PositiveIntegerField(help_text="Shared by a group. An item without one has its own.")
    # Null only inside the transaction that creates the item.
    revision = models.ForeignKey("Revision", models.RESTRICT, null=True, related_name="+")
    search_text = models.TextField()
    is_dropped = models.BooleanField(default=False)
    awaits_probe = models.BooleanField(default=False, help_text="Its findings do not cover all its media yet.")

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "source_id"], name="one_item_per_id")]
        indexes = [models.Index(fields=["benchmark", "position"])]

    @property
    def current(self) -> "Revision":
        assert self.revision is not None
        return self.revision


class Revision(Authored):
    """An item's text, media, key and tags at one time. Never changed."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    data = models.JSONField()
    question_hash = models.CharField(max_length=64)
    illustrations_hash = models.CharField(max_length=64, blank=True)
    assets = models.ManyToManyField(Asset, related_name="revisions")
    reason = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "number"], name="one_revision_per_number")]

    @cached_property
    def content(self) -> Content:
        return Content.from_json(self.data)


class Translation(Authored):
    """An item's texts in another language at one time. Never changed; the highest number is the present one."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="translations", db_index=False)
    language = models.CharField(max_length=35)
    number = models.PositiveIntegerField()
    made_from = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    turns = models.JSONField()
    options = models.JSONField(help_text="Text by option id.")
    reason = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "language", "number"], name="one_translation_per_number")
        ]

    @property
    def is_stale(self) -> bool:
        return self.made_from.content.text_hash() != self.item.current.content.text_hash()


class Tag(models.Model):
    """The present revision's tags, as rows that can be filtered on."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="tags")
    name = models.TextField()
    value = models.TextField()


class Finding(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="findings", db_index=False)
    code = models.CharField(max_length=40)
    message = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "code"], name="one_finding_per_check")]

    @property
    def source(self) -> Check:
        return all_checks()[self.code]
