import uuid

from django.db import models
from django.utils import timezone

from annotation.models.benchmarks import Benchmark
from annotation.models.fields import ExactJSONField
from annotation.models.people import Authored


class Queue(models.TextChoices):
    """A queue of jobs. Each has its own workers, so that none can starve another."""

    MEDIA = "media"
    EXPORTS = "exports"
    MODELS = "models"


class Job(Authored):
    """A piece of background work. This row holds all of its state, and a broker only delivers its id."""

    class Kind(models.TextChoices):
        IMPORT = "import", "Import"
        NEW_VERSION = "new-version", "New version"
        BUILD = "build", "Building items"
        ADD_MEDIA = "add-media", "Adding media"
        CLIPS = "clips", "Adding clips"
        NEW_IMAGES = "new-images", "New images"
        TRANSLATIONS = "translations", "Translations"
        RELEASE = "release", "Release"
        BUNDLE = "bundle", "Export"
        REQUEST = "request", "Large report, file or form"
        PROBE = "probe", "Media check"
        OUTPUTS = "outputs", "Import of outputs"
        PREFERENCES = "preferences", "Import of preferences"
        STUDY = "study", "Making a study"
        STUDY_CHANGE = "study-change", "Change to a large study"
        BULK_CHANGE = "bulk-change", "Change to many items"
        MODEL_TASK = "model-task", "Calls to a model"
        DUPLICATES = "duplicates", "Search for duplicate clips"
        REBUILD = "rebuild", "Update after an upgrade"

    class State(models.TextChoices):
        QUEUED = "queued", "Waiting"
        RUNNING = "running"
        PAUSED = "paused", "Needs your input"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ENDED_EARLY = (State.FAILED, State.CANCELLED)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=20, choices=Kind)
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, null=True, related_name="jobs")
    arguments = ExactJSONField(default=dict)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0)
    lease = models.UUIDField(null=True, help_text="New at each claim. Only its holder may write.")
    lease_until = models.DateTimeField(null=True)
    stage = models.CharField(max_length=80, blank=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    result = ExactJSONField(default=dict)
    error = models.TextField(blank=True)
    changed_at = models.DateTimeField(default=timezone.now, help_text="When it entered its state.")
    has_lost_uploads = models.BooleanField(default=False)
    is_cancelling = models.BooleanField(default=False, help_text="Someone has asked its worker to stop.")

    @classmethod
    def kinds_in(cls, queue: str) -> list[Kind]:
        return [kind for kind in cls.Kind if cls(kind=kind).queue == queue]

    @property
    def queue(self) -> Queue:
        if self.kind == self.Kind.MODEL_TASK:
            return Queue.MODELS
        return Queue.EXPORTS if self.kind in (self.Kind.RELEASE, self.Kind.BUNDLE, self.Kind.REQUEST) else Queue.MEDIA

    @property
    def is_waiting(self) -> bool:
        """Whether it needs a worker: nobody has started it, or its worker has died."""
        is_abandoned = self.lease_until is not None and self.lease_until < timezone.now()
        return self.state == self.State.QUEUED or (self.state == self.State.RUNNING and is_abandoned)

    @property
    def ends_with_command(self) -> bool:
        """Whether it is a command's release, build or calls to a model, which no worker may take over.

        A later release could hold other items, a build's files are on the command's machine, and calls must cost
        nothing more once their command is stopped.
        """
        is_a_commands = self.by_admin_id is None and self.by_person_id is None
        return is_a_commands and self.kind in (self.Kind.RELEASE, self.Kind.MODEL_TASK, self.Kind.BUILD)

    @property
    def can_be_retried(self) -> bool:
        return self.has_ended_early and not self.has_lost_uploads and not self.ends_with_command

    @property
    def is_paused(self) -> bool:
        """Whether it waits for an answer from whoever started it. The question is in its result."""
        return self.state == self.State.PAUSED

    @property
    def is_over(self) -> bool:
        return self.state == self.State.DONE or self.has_ended_early

    @property
    def has_ended_early(self) -> bool:
        return self.state in self.ENDED_EARLY

    @property
    def title(self) -> str:
        return str(self.arguments.get("title") or self.get_kind_display())


class Heartbeat(models.Model):
    """A record that a process is alive and does one duty: working on a queue, or running the scheduler's sweep."""

    SCHEDULER = "scheduler"

    duty = models.CharField(max_length=10)
    host = models.CharField(max_length=255)
    process = models.PositiveIntegerField()
    alive_until = models.DateTimeField()
    reaches_broker = models.BooleanField(default=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["duty", "host", "process"], name="one_heartbeat_for_a_duty")]
