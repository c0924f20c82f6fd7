from django import forms
from django.http import HttpRequest

from annotation.domain.errors import Refusal
from annotation.formats import all_formats
from annotation.http.actors import actor_of
from annotation.services.imports.choices import ImportChoices
from annotation.services.storage import bucket_sources
from annotation.web.common.encoding_forms import ReadingForm
from annotation.web.common.forms import PlainForm

_MEDIA_IN_BUCKET = ("Or the media's place in the bucket", "A folder or a zip, such as incoming/clips.")
_IN_BUCKET = {
    "data_file": ("Or its place in the bucket", "A data file, a folder or a zip, such as incoming/mmau."),
    "media_file": _MEDIA_IN_BUCKET,
    "archive": _MEDIA_IN_BUCKET,
}


class IncomingForm(PlainForm):
    """An upload form on which an admin may name a place in the bucket, if there is one, instead of each file."""

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST or None, request.FILES or None)
        self._actor = actor_of(request)
        self._needs: dict[str, bool] = {}
        if bucket_sources.is_open_to(self._actor):
            for name, field in list(self.fields.items()):
                if isinstance(field, forms.FileField):
                    self._needs[name], field.required = field.required, False
                    self.fields[f"{name}_in_bucket"] = forms.CharField(
                        label=_IN_BUCKET[name][0], help_text=_IN_BUCKET[name][1], max_length=1100, required=False
                    )

    def clean(self) -> None:
        given = self.cleaned_data
        for name, is_needed in self._needs.items():
            place = given.get(f"{name}_in_bucket")
            if place and given.get(name):
                self.add_error(name, "Choose a file or name a place in the bucket, but not both.")
            elif place:
                try:
                    given[name] = bucket_sources.source_at(self._actor, place)
                except Refusal as refusal:
                    self.add_error(f"{name}_in_bucket", str(refusal))
            elif is_needed and not given.get(name) and not self.errors:
                self.add_error(name, "Choose a file, or name a place in the bucket.")


class VersionForm(IncomingForm, ReadingForm):
    data_file = forms.FileField(
        label="Benchmark file",
        help_text="The file with the questions, as its authors published it: JSON, JSON Lines, CSV, TSV, xlsx or "
        "parquet. You can also choose a zip that holds this file and the clips. In a spreadsheet, give "
        "each item one row, with its clip's file name, its question, its options and the right answer.",
    )
    media_file = forms.FileField(
        label="Media",
        required=False,
        help_text="A zip of the clips, images or videos, if they are not in the file above. You can also add them "
        "later.",
    )
    format = forms.ChoiceField(
        required=False,
        choices=lambda: [("", "Detect automatically"), *((f.name, f.title) for f in all_formats().values())],
    )
    language = forms.CharField(
        max_length=35,
        required=False,
        help_text="The code of the questions' language, such as de or zh-Hans. Leave it empty for English, or to "
        "keep the language of the version before.",
    )

    def choices(self, name: str) -> ImportChoices:
        given = self.cleaned_data
        chosen = {field: given[field] for field in ("format", "language", "encoding", "sheet")}
        return ImportChoices(name, dry_run=given.get("dry_run", False), **chosen)


class ImportForm(VersionForm):
    name = forms.CharField(
        max_length=80,
        required=False,
        help_text="Leave it empty to use the file's name. If a benchmark already has this name, the file becomes "
        "its new version, and you see the changes before they apply.",
    )
    dry_run = forms.BooleanField(label="Only check the file, and import nothing", required=False)


class ClashForm(PlainForm):
    base = forms.IntegerField()
    take = forms.ChoiceField(choices=[("edit", "The edit"), ("file", "The file")])


class AddMediaForm(IncomingForm):
    archive = forms.FileField(
        label="Zip of media files", help_text="Only files that are missing or broken are taken from it."
    )
