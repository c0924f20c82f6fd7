from django.db import models

from annotation.kinds import kind_named
from annotation.kinds.base import LISTEN, Kind
from annotation.models.benchmarks import Benchmark
from annotation.models.items import Item
from annotation.models.people import Authored


class Study(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        PAUSED = "paused"
        CLOSED = "closed"

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="studies")
    name = models.CharField(max_length=80, unique=True)
    kind_name = models.CharField(max_length=20)
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    answers_wanted = models.PositiveSmallIntegerField()
    settings = models.JSONField()
    seed = models.BigIntegerField()
    sample_size = models.PositiveIntegerField(null=True)
    stratified_by = models.TextField(blank=True)
    last_return = models.PositiveIntegerField(default=0, help_text="Numbers the seats that are given back.")
    created_at = models.DateTimeField(auto_now_add=True)

    @property
    def kind(self) -> Kind:
        return kind_named(self.kind_name)

    @property
    def must_listen(self) -> bool:
        return bool(self.settings.get(LISTEN.name) == "full")


class Instructions(Authored):
    study = models.ForeignKey(Study, models.CASCADE, related_name="instructions", db_index=False)
    version = models.PositiveIntegerField()
    markdown = models.TextField(blank=True)
    html = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "version"], name="one_text_per_version")]


class Unit(models.Model):
    """One thing to be judged in a study."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="units", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="units")
    language = models.CharField(max_length=35)
    position = models.PositiveIntegerField(help_text="Its place in the queue, from 1.")
    is_askable = models.BooleanField(default=False, help_text="If not, it has no seats but those already answered.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "item", "language"], name="one_unit_per_item")]
