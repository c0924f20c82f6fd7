from django import forms

from annotation.domain.replies.scorers import SCORERS
from annotation.formats.outputs import all_layouts
from annotation.formats.outputs.columns import FIELDS
from annotation.kinds.baseline import INPUTS, OPTIONS
from annotation.services.studies.planning.studies import MAX_ANSWERS
from annotation.web.common.encoding_forms import ReadingForm
from annotation.web.common.forms import PlainForm

_AS_BEFORE = ("", "As before, or all")


class OutputsForm(ReadingForm):
    file = forms.FileField(
        label="Outputs or verdicts",
        help_text="A log of Inspect or lmms-eval, what MMAU, MMAR, XModBench, MUGEN or AudioBench write, or any table. "
        "A folder comes as a zip.",
    )
    name = forms.CharField(
        label="Run", max_length=80, help_text="Usually the model. A name in use adds outputs or a judge to that run."
    )
    judge = forms.CharField(max_length=80, required=False, help_text="A name, if the file holds a judge's verdicts.")
    scorer = forms.ChoiceField(required=False, choices=[("", "The benchmark's own"), *SCORERS.items()])
    language = forms.CharField(max_length=35, required=False, help_text="If it was asked a translation: de, zh.")
    inputs = forms.ChoiceField(required=False, choices=[_AS_BEFORE, *INPUTS.choices.items()])
    options = forms.ChoiceField(required=False, choices=[_AS_BEFORE, *OPTIONS.choices.items()])
    model = forms.CharField(
        label="Same model as", max_length=80, required=False, help_text="The run that was asked in full."
    )
    release = forms.CharField(max_length=20, required=False, help_text="The number of the one that it was asked.")
    bundle = forms.CharField(
        max_length=40, required=False, help_text="From manifest.json. A harness's log or a hidden split's ids name it."
    )
    simulated = forms.BooleanField(label="No real model gave these replies: mark the run as simulated", required=False)
    layout = forms.ChoiceField(
        required=False,
        choices=lambda: [("", "Detect it"), *((each.name, each.title) for each in all_layouts().values())],
    )
    field = forms.CharField(label="Replies' column", max_length=200, required=False, help_text="Empty detects it.")
    part = forms.CharField(max_length=200, required=False, help_text="The task that a lone file answers.")
    pass_mark = forms.FloatField(required=False, help_text="Where the judge gave scores.")
    map = forms.CharField(
        label="Other columns",
        required=False,
        max_length=4000,
        widget=forms.Textarea({"rows": 3}),
        help_text=f"One FIELD=COLUMN on each line. The fields are {', '.join(FIELDS)}.",
    )

    def clean_map(self) -> list[str]:
        return [line for line in self.cleaned_data["map"].splitlines() if line.strip()]


class RunForm(PlainForm):
    scorer = forms.ChoiceField(label="Score it by", choices=list(SCORERS.items()))
    model = forms.CharField(
        label="Same model as", max_length=80, required=False, help_text="The run of this model that was asked in full."
    )


class ReviewForm(PlainForm):
    top = forms.IntegerField(label="How many items", min_value=1, max_value=10**6)
    answers = forms.IntegerField(label="Reviewers for each", min_value=1, max_value=MAX_ANSWERS, initial=1)
