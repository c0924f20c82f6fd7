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
        help_text="A filled-in worklist, a translated copy of the benchmark's file, "
        "or a table with the columns id, question and choices.",
    )
    language = forms.CharField(
        max_length=35,
        required=False,
        help_text="A language code, such as de or zh-Hans. Leave it empty if the file names its language, "
        "as a worklist or a column called question_de does.",
    )
    dry_run = forms.BooleanField(label="Show what would change before applying it", required=False, initial=True)
    overwrite_edits = forms.BooleanField(label="Overwrite reviewers' edits", required=False)
    replace_accepted = forms.BooleanField(label="Replace accepted translations", required=False)
    as_current = forms.BooleanField(
        label="Treat every row as up to date, even if its source text has changed", required=False
    )


class WorklistForm(PlainForm):
    language = forms.CharField(
        max_length=35,
        widget=forms.TextInput({"list": "languages"}),
        help_text="A language code, such as de. The language does not need to have translations yet.",
    )
    state = forms.MultipleChoiceField(
        label="Include items whose translation is", choices=list(STATES.items()), widget=forms.CheckboxSelectMultiple
    )
    kind = forms.ChoiceField(
        label="File format", choices=[("csv", "CSV, for a spreadsheet"), ("jsonl", "JSON Lines, for a script")]
    )


RULES = {
    TermRule.REQUIRED.value: "Required",
    TermRule.FORBIDDEN.value: "Forbidden",
    TermRule.KEEP.value: "Keep as it is",
}


class TermForm(PlainForm):
    rule = forms.ChoiceField(choices=list(RULES.items()))
    source = forms.CharField(
        label="Term in the source language",
        max_length=MAX_TERM_LENGTH,
        required=False,
        help_text="For a forbidden term, leave this empty to forbid it in every item.",
    )
    target = forms.CharField(
        label="Term in the translation",
        max_length=MAX_TERM_LENGTH,
        required=False,
        help_text="Leave this empty if the rule is “Keep as it is”.",
    )
    note = forms.CharField(
        max_length=MAX_NOTE_LENGTH, required=False, help_text="Optional. Reviewers see it beside the term."
    )


class TableForm(ReadingForm):
    file = forms.FileField(
        label="Table", help_text="It needs the columns source and target. The columns rule and note are optional."
    )
    replace = forms.BooleanField(label="Remove all terms that are not in this table", required=False)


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
