from typing import Any

from django import forms

from annotation.models import Role
from annotation.web.common.forms import PlainForm


class InviteForm(PlainForm):
    name = forms.CharField(label="Names", widget=forms.Textarea({"rows": 3}), help_text="One on each line.")
    role = forms.ChoiceField(choices=Role.choices)
    study = forms.ChoiceField(required=False, help_text="For annotators.")
    language = forms.CharField(
        label="Languages", required=False, help_text="Each with “native” or years of fluency, as in de:native, ms:7."
    )

    def __init__(self, data: Any, studies: list[str], chosen: str) -> None:
        super().__init__(data, initial={"study": chosen if chosen in studies else next(iter(studies), "")})
        self.fields["study"].choices = [*zip(studies, studies, strict=True), ("", "None yet")]  # type: ignore[attr-defined]

    def names(self) -> list[str]:
        return [line for line in self.cleaned_data["name"].splitlines() if line.strip()]
