from typing import Any

from django import forms

from annotation.models import Role
from annotation.web.common.forms import PlainForm


class InviteForm(PlainForm):
    name = forms.CharField(
        label="Names",
        widget=forms.Textarea({"rows": 3}),
        help_text="Write one name on each line. A pseudonym such as “Rater 1” is fine.",
    )
    role = forms.ChoiceField(
        choices=Role.choices,
        help_text="An annotator answers in their own studies. An adjudicator sees the answer keys and decides "
        "disputes. An owner can also edit items, invite people and export.",
    )
    study = forms.ChoiceField(
        required=False, help_text="The study that annotators join. Adjudicators and owners work on the whole benchmark."
    )
    language = forms.CharField(
        label="Languages",
        required=False,
        help_text="Needed only if a study asks for a language. Write each language's code with “native” or the years "
        "of fluency, as in de:native, ms:7.",
    )

    def __init__(self, data: Any, studies: list[str], chosen: str) -> None:
        super().__init__(data, initial={"study": chosen if chosen in studies else next(iter(studies), "")})
        self.fields["study"].choices = [*zip(studies, studies, strict=True), ("", "No study yet")]  # type: ignore[attr-defined]

    def names(self) -> list[str]:
        return [line for line in self.cleaned_data["name"].splitlines() if line.strip()]
