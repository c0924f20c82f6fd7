from typing import Any

from django import forms

from annotation.services.items.decisions import DecisionRequest
from annotation.web.common.forms import PlainForm


class DecisionForm(PlainForm):
    """A ruling and its reason, with what the adjudicator had seen when they made it."""

    base = forms.IntegerField(widget=forms.HiddenInput)
    after = forms.IntegerField(widget=forms.HiddenInput, required=False)
    answers_seen = forms.IntegerField(required=False)
    ruling = forms.CharField(required=False)
    reason = forms.CharField(
        required=False,
        widget=forms.TextInput({"required": True}),
        help_text="Required. It is kept in the item's history.",
    )

    def verdict(self, **changes: Any) -> DecisionRequest:
        given = {name: self.cleaned_data[name] for name in DecisionForm.base_fields}
        return DecisionRequest(**given | changes)
