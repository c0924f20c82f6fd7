from collections.abc import Sequence
from typing import Any

from django import forms

from annotation.domain.languages import direction_of
from annotation.domain.translations import TermRule
from annotation.formats.glossaries import MAX_NOTE_LENGTH, MAX_TERM_LENGTH
from annotation.services.translations.translation_worklists import STATES
from annotation.web.common.decision_forms import DecisionForm
from annotation.web.common.encoding_forms import ReadingForm
from annotation.web.common.forms import PlainForm


class UploadForm(ReadingForm):
    file = forms.FileField(
        label="File of translations",
        help_text="In the benchmark's own layout, or any table with id, question and choices.",
    )
    language = forms.CharField(
        max_length=35,
        required=False,
        help_text="Such as de or zh-Hans. Leave it empty only if the file says, as a column named question_de does.",
    )
    dry_run = forms.BooleanField(label="Show what would change before applying it", required=False, initial=True)
    overwrite_edits = forms.BooleanField(label="Overwrite reviewers' edits", required=False)
    replace_accepted = forms.BooleanField(label="Replace accepted translations", required=False)
    as_current = forms.BooleanField(label="Take every row as a translation of the source as it is now", required=False)


class WorklistForm(PlainForm):
    language = forms.CharField(
        max_length=35, widget=forms.TextInput({"list": "languages"}), help_text="Such as de. It may be a new one."
    )
    state = forms.MultipleChoiceField(
        label="Translations that are", choices=list(STATES.items()), widget=forms.CheckboxSelectMultiple
    )
    kind = forms.ChoiceField(
        label="File", choices=[("csv", "CSV, for a spreadsheet"), ("jsonl", "JSON Lines, for a script")]
    )


RULES = {
    TermRule.REQUIRED.value: "Required",
    TermRule.FORBIDDEN.value: "Forbidden",
    TermRule.KEEP.value: "Keep as it is",
}


class TermForm(PlainForm):
    rule = forms.ChoiceField(choices=list(RULES.items()))
    source = forms.CharField(
        label="In the source", max_length=MAX_TERM_LENGTH, required=False, help_text="Empty forbids a term everywhere."
    )
    target = forms.CharField(
        label="In the translation",
        max_length=MAX_TERM_LENGTH,
        required=False,
        help_text="Empty for a term that is kept.",
    )
    note = forms.CharField(max_length=MAX_NOTE_LENGTH, required=False, help_text="Reviewers see it.")


class TableForm(ReadingForm):
    file = forms.FileField(label="Table", help_text="With the columns source and target, and perhaps rule and note.")
    replace = forms.BooleanField(label="Remove the terms that it lacks", required=False)


class TranslationForm(DecisionForm):
    seen = forms.IntegerField(widget=forms.HiddenInput)
    overrule = forms.BooleanField(required=False)

    def __init__(
        self, data: Any, initial: dict[str, Any], labels: Sequence[str], rows: Sequence[str], language: str
    ) -> None:
        super().__init__(data, initial=initial)
        self._names = [f"row-{number}" for number in range(len(rows))]
        for name, label, text in zip(self._names, labels, rows, strict=True):
            widget = forms.Textarea({"rows": 1, "dir": direction_of(language), "lang": language})
            self.fields[name] = forms.CharField(label=label, initial=text, required=False, strip=False, widget=widget)

    def row_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self._names]

    def rows(self) -> list[str]:
        # A field that was not sent is unchanged, not emptied.
        return [self.cleaned_data[name] if name in self.data else self.fields[name].initial for name in self._names]
