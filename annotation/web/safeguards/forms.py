from typing import Any

from django import forms

from annotation.models import Purpose, Study
from annotation.services.studies.quality import safeguards
from annotation.web.common.forms import PlainForm


class OpenLinkForm(PlainForm):
    completion_code = forms.CharField(
        required=False,
        help_text="Participants get this code when they finish. Paste the code from your platform, or leave it empty "
        "and Earmark makes one.",
    )
    screened_out_code = forms.CharField(
        label="Code for participants who are screened out",
        required=False,
        help_text="They get it after failing the headphone check or the practice. If it is empty, they are asked to "
        "return the study.",
    )
    limit = forms.IntegerField(
        label="Participant limit",
        initial=0,
        min_value=0,
        help_text="The most participants that the link lets in. Excluded people do not count. Use 0 for no limit.",
    )
    is_prolific = forms.BooleanField(
        label="Show a link back to Prolific on the last page", required=False, initial=True
    )


_NEED_A_KEY = ("pass_mark", "gold_every", "gold_threshold", "gold_minimum")


class SafeguardsForm(PlainForm):
    consent = forms.CharField(
        label="Consent text",
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text="Each person must accept this text before they start. You can use Markdown. Leave it empty to ask "
        "for no consent. If you change it, everyone must accept it again.",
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


class KnownItemsForm(PlainForm):
    purpose = forms.ChoiceField(label="Use as", choices=[(p.value, p.label) for p in (Purpose.PRACTICE, Purpose.GOLD)])
    ids = forms.CharField(
        label="Item ids",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Write one id on each line. An item's id is under the heading of its page.",
    )
    draw = forms.IntegerField(
        label="Or choose this many at random",
        required=False,
        min_value=1,
        help_text="Items outside the study's sample are chosen first. Check their keys afterwards.",
    )
