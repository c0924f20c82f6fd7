"""The upload forms, with the fields that say which of a benchmark's sources a file is."""

from dataclasses import replace

from django import forms
from django.http import HttpRequest

from annotation.domain.text import MAX_NAME_LENGTH
from annotation.models import Benchmark
from annotation.services.imports.choices import ImportChoices
from annotation.services.items.sources import sources_of
from annotation.web.imports.forms import AddMediaForm, ImportForm, VersionForm


class LabelledUploadForm(VersionForm):
    source = forms.CharField(
        label="Name of the source",
        max_length=MAX_NAME_LENGTH,
        required=False,
        help_text="A short name for this file, such as mmar. You can leave it empty.",
    )
    tags = forms.CharField(
        label="Tags for all its items",
        required=False,
        widget=forms.Textarea({"rows": 1}),
        help_text="One on each line, such as set=mmar. Results can be broken down by these tags.",
    )
    id_prefix = forms.CharField(
        label="Prefix for its ids",
        max_length=MAX_NAME_LENGTH,
        required=False,
        help_text="Needed only if another source has the same ids. With mmar/, the id 17 becomes mmar/17.",
    )

    def clean_tags(self) -> dict[str, str]:
        pairs = [line.partition("=") for line in self.cleaned_data["tags"].splitlines() if line.strip()]
        if len(tags := {name.strip(): value for name, _, value in pairs}) < len(pairs):
            raise forms.ValidationError("An item can have only one value for each tag.")
        return tags

    def choices(self, name: str) -> ImportChoices:
        own = {each: self.cleaned_data[each] for each in ("source", "tags", "even_if_exported") if each in self.fields}
        return replace(super().choices(name), prefix=self.cleaned_data.get("id_prefix", ""), **own)


class FirstImportForm(LabelledUploadForm, ImportForm):
    pass


class AddSourceForm(LabelledUploadForm):
    def choices(self, name: str) -> ImportChoices:
        return replace(super().choices(name), add=True)


class NextVersionForm(LabelledUploadForm):
    even_if_exported = forms.BooleanField(
        label="Import the file even if it is Earmark's own export of this benchmark", required=False
    )

    def __init__(self, request: HttpRequest, benchmark: Benchmark) -> None:
        super().__init__(request)
        del self.fields["id_prefix"]
        ask_for_source(self, request, benchmark, "Source that this file replaces", "Detect it from the ids")


class SourceMediaForm(AddMediaForm):
    def __init__(self, request: HttpRequest, benchmark: Benchmark) -> None:
        super().__init__(request)
        ask_for_source(self, request, benchmark, "Source that the files are for", "The one that lacks media")


def ask_for_source(form: forms.Form, request: HttpRequest, benchmark: Benchmark, label: str, default: str) -> None:
    """Let the user choose among the benchmark's sources, if it has several."""
    form.fields.pop("source", None)
    if len(sources := sources_of(benchmark)) > 1:
        choices = [("", default), *((source.name, f"{source.name} ({source.file_name})") for source in sources)]
        form.fields["source"] = forms.ChoiceField(
            label=label, choices=choices, required=False, initial=request.GET.get("source")
        )
