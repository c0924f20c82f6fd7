from django import forms

from annotation.formats import all_formats
from annotation.web.forms import PlainForm


class ImportForm(PlainForm):
    data_file = forms.FileField(
        label="Benchmark file", help_text="JSON or JSON Lines, as its authors wrote it, or a zip of it with its media."
    )
    media_file = forms.FileField(
        label="Media", required=False, help_text="A zip, if the media is not with the file. You can also add it later."
    )
    name = forms.CharField(max_length=80, required=False, help_text="Leave it empty to use the file's name.")
    format = forms.ChoiceField(
        required=False, choices=lambda: [("", "Detect it"), *((f.name, f.title) for f in all_formats().values())]
    )
    language = forms.CharField(initial="en", max_length=35, help_text="Of the questions, as a code: en, de, zh-Hans.")
    dry_run = forms.BooleanField(label="Only check the file, and import nothing", required=False)


class AddMediaForm(PlainForm):
    archive = forms.FileField(
        label="Zip of media files", help_text="Only files that are missing or broken are taken from it."
    )
