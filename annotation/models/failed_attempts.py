from django.db import models


class FailedAttempt(models.Model):
    """A wrong password, link or token, kept while it counts against a limit. Both texts are keyed hashes."""

    source = models.CharField(max_length=64, help_text="Whom it counts against: an address, a name or both.")
    guess = models.CharField(max_length=64)
    at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "guess"], name="one_attempt_per_guess")]
