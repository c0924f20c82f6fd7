from typing import Any

from django import forms

from annotation.models import Purpose, Study
from annotation.services.studies.quality import safeguards
from annotation.web.common.forms import PlainForm


class OpenLinkForm(PlainForm):
    completion_code = forms.CharField(
        required=False, help_text="The platform's own, for those who finish. Left empty, one is made up."
    )
    screened_out_code = forms.CharField(
        label="Code for those screened out",
        required=False,
        help_text="After a failed headphone check or practice. Without one they are asked to return the study.",
    )
    limit = forms.IntegerField(
        label="Limit on participants",
        initial=0,
        min_value=0,
        help_text="Excluded people do not count. 0 means no limit.",
    )
    is_prolific = forms.BooleanField(label="End with a link back to Prolific", required=False, initial=True)


_NEED_A_KEY = ("pass_mark", "gold_every", "gold_threshold", "gold_minimum")


class SafeguardsForm(PlainForm):
    consent = forms.CharField(
        label="Consent text",
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text="In Markdown. Empty asks for none. A change makes a new version, which everyone must accept again.",
    )

    def __init__(self, data: Any, study: Study) -> None:
        present = safeguards.settings_of(study)
        super().__init__(data, initial={"consent": present.consent.markdown if present.consent else ""})
        for name, limit in safeguards.LIMITS.items():
            if study.kind.right_answer or name not in _NEED_A_KEY:
                self.fields[name] = forms.IntegerField(
                    label=limit.label,
                    min_value=limit.least,
                    max_value=limit.most,
                    help_text=limit.help,
                    initial=getattr(present, name),
                )

    def number_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name != "consent"]


class KnownItemsForm(PlainForm):
    purpose = forms.ChoiceField(label="Use as", choices=[(p.value, p.label) for p in (Purpose.PRACTICE, Purpose.GOLD)])
    ids = forms.CharField(
        label="Item ids", required=False, widget=forms.Textarea({"rows": 3}), help_text="One on each line."
    )
    draw = forms.IntegerField(
        label="Or draw so many", required=False, min_value=1, help_text="By seed, from outside the study first."
    )
