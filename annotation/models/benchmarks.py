import secrets

from django.db import models

from annotation.models.derived_data import DerivedData, current_versions
from annotation.models.fields import ExactJSONField
from annotation.models.hidden_rows import Hideable


def new_secret() -> str:
    return secrets.token_hex(16)


class Benchmark(Hideable):
    name = models.CharField(max_length=80, unique=True)
    # The next four sum up its sources.
    format = models.CharField(max_length=40)
    scorer = models.CharField(max_length=20, blank=True, help_text="How its authors score replies: mmau, letter.")
    language = models.CharField(max_length=35)
    file_name = models.TextField(help_text="Or the folder's, where it has several files.")
    sources = ExactJSONField(default=list, help_text="What was imported. See services.items.sources.Source.")
    origin = models.TextField(blank=True, help_text="The files that commands imported. No export overwrites them.")
    source_is_sound = models.BooleanField(default=False, help_text="Questions need no review to be validated.")
    is_demo = models.BooleanField(default=False)
    secret = models.CharField(max_length=32, default=new_secret, help_text="Seeds what must not betray a withheld key.")
    draft_of = models.TextField(blank=True, help_text="What is being prepared in it. Nobody sees it while this is set.")
    draft_for = models.BigIntegerField(null=True, help_text="In a draft, the id of the benchmark that it is for.")
    switches = ExactJSONField(default=dict, help_text="Counts its new versions, and by language its uploads.")
    derived_versions = ExactJSONField(default=current_versions, help_text="Of the code that made its derived data.")
    created_at = models.DateTimeField(auto_now_add=True, help_text="In a draft, when it was last written to.")

    @classmethod
    def with_outdated_data(cls, **only: int) -> list["Benchmark"]:
        return [each for each in cls.objects.filter(**only).defer("sources") if each.outdated_data]

    @property
    def outdated_data(self) -> list[DerivedData]:
        """The sorts of its derived data that other code made, or that are being rebuilt."""
        return [DerivedData[name] for name, now in current_versions().items() if self.derived_versions.get(name) != now]


class ExportedFile(models.Model):
    """The checksum of a data file that an export gave out, by which an import of that file is recognised."""

    benchmark = models.ForeignKey(Benchmark, models.CASCADE, related_name="exported_files", db_index=False)
    sha256 = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["benchmark", "sha256"], name="one_row_per_exported_file")]
