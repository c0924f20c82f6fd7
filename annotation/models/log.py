from django.db import models
from django.utils import timezone


class LogEntry(models.Model):
    """Who did what, and when. Triggers refuse to change or delete a row.

    It has no foreign keys, so that it outlives what it names. Annotators appear by number, so that they can be erased.
    """

    class Action(models.TextChoices):
        DECISION = "decision"
        EXCLUSION = "exclusion"
        REINSTATEMENT = "reinstatement"
        EDIT = "edit"
        IMPORT = "import"
        RELEASE = "release"
        EXPORT = "export"
        DELETION = "deletion"
        ERASURE = "erasure"
        BACKUP = "backup"
        RESTORE = "restore"
        ACCOUNT = "account"

    at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=20, choices=Action)
    by = models.TextField(help_text="Empty for an annotator.")
    by_person = models.BigIntegerField(null=True)
    benchmark_number = models.BigIntegerField(null=True, help_text="A later benchmark may take the name, never this.")
    benchmark = models.TextField(blank=True)
    study = models.TextField(blank=True)
    item = models.TextField(blank=True, help_text="Its id in the benchmark's file.")
    person = models.BigIntegerField(null=True, help_text="The annotator whom it is about.")
    what = models.TextField()
    reason = models.TextField(blank=True, help_text="As typed. An erasure may take a name out of it.")

    class Meta:
        indexes = [models.Index(fields=["benchmark_number", "id"], name="log_of_benchmark")]
