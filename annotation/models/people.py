from django.conf import settings
from django.db import models

from annotation.models.benchmarks import Benchmark
from annotation.models.fields import ExactJSONField
from annotation.models.hidden_rows import Hideable


class Role(models.TextChoices):
    ANNOTATOR = "annotator"
    ADJUDICATOR = "adjudicator"
    OWNER = "owner"


class Person(Hideable):
    """An annotator, adjudicator or owner. A person has one row in each benchmark, whatever studies they join."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="people")
    name = models.CharField(max_length=80)
    role = models.CharField(max_length=12, choices=Role)
    languages = ExactJSONField(default=dict, help_text='By code: "native", years of fluency, or null for not stated.')
    is_simulated = models.BooleanField(default=False)
    has_changed_role = models.BooleanField(default=False, help_text="If so, they may have both answered and seen keys.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "name"], name="one_person_per_name")]


class Authored(models.Model):
    """A row that records who created it: a person, an admin or, if both are null, a command."""

    by_person = models.ForeignKey(Person, models.RESTRICT, null=True, related_name="+", db_index=False)
    by_admin = models.ForeignKey(settings.AUTH_USER_MODEL, models.RESTRICT, null=True, related_name="+", db_index=False)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    @property
    def author(self) -> str:
        if self.by_person:
            return self.by_person.name
        return self.by_admin.username if self.by_admin else "the command line"


class Credential(Authored):
    """A link or token, stored only as a hash. It ends with its author's access, since they were shown the secret."""

    class Kind(models.TextChoices):
        PERSONAL = "personal"
        SIGN_IN = "sign-in"
        ADMIN = "admin"
        EXPORT = "export"

    kind = models.CharField(max_length=10, choices=Kind)
    digest = models.CharField(max_length=64, unique=True)
    ending = models.CharField(max_length=4, help_text="Its last characters, to tell tokens apart.")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="credentials")
    benchmark = models.ForeignKey(Benchmark, models.CASCADE, null=True, related_name="tokens")
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)


class FailedAttempt(models.Model):
    """A wrong password, link or token, kept while it counts against a limit. Both texts are keyed hashes."""

    source = models.CharField(max_length=64, help_text="Whom it counts against: an address, a name or both.")
    guess = models.CharField(max_length=64)
    at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "guess"], name="one_attempt_per_guess")]
