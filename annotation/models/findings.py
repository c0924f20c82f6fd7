from django.db import models

from annotation.checks import all_checks
from annotation.domain.findings import Check
from annotation.models.hidden_rows import Hideable
from annotation.models.items import Item


class AbstractFinding(Hideable):
    """What an automatic check has found."""

    code = models.CharField(max_length=40)
    message = models.TextField()
    is_dismissed = models.BooleanField(default=False, help_text="Only a warning can be.")

    class Meta:
        abstract = True


class Finding(AbstractFinding):
    item = models.ForeignKey(Item, models.CASCADE, related_name="findings", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "code"], name="one_finding_per_check")]

    @property
    def source(self) -> Check:
        return all_checks()[self.code]
