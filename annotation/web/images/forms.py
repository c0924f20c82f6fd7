from collections.abc import Sequence
from typing import Any

from django import forms

from annotation.domain.marks import MAX_NOTE_LENGTH
from annotation.services.images.image_rulings import ImageReviews, Orders
from annotation.web.common.decision_forms import DecisionForm
from annotation.web.common.forms import PlainForm

KEEP, UPLOAD, SEND_BACK = "keep", "upload", "send-back"


class ImagesRulingForm(DecisionForm):
    def __init__(self, data: Any, files: Any, initial: dict[str, Any], cases: Sequence[ImageReviews]) -> None:
        super().__init__(data, files, initial=initial)
        self._cases = {case.standing.image.label: case for case in cases}
        for label, case in self._cases.items():
            standing, values = case.standing, [KEEP, UPLOAD, SEND_BACK, *(c.media.identity for c in case.candidates)]
            self.fields[f"image-{label}"] = forms.ChoiceField(
                choices=list(zip(values, values, strict=True)),
                # An objection is never overruled by default.
                initial=SEND_BACK if standing.sent_back else None if standing.marks else KEEP,
                error_messages=dict.fromkeys(("required", "invalid_choice"), "Choose what to do with this image."),
            )
            self.fields[f"file-{label}"] = forms.FileField(label=f"File for image {label}", required=False)
            self.fields[f"note-{label}"] = forms.CharField(
                label=f"Note on image {label}",
                required=False,
                max_length=MAX_NOTE_LENGTH,
                help_text="The list of images to regenerate shows this note, with the reviewers' reasons and notes.",
            )

    def rows(self) -> list[tuple[ImageReviews, forms.BoundField, forms.BoundField, forms.BoundField]]:
        return [(case, self[f"image-{n}"], self[f"file-{n}"], self[f"note-{n}"]) for n, case in self._cases.items()]

    def clean(self) -> None:
        for label in self._cases:
            if self.cleaned_data.get(f"image-{label}") == UPLOAD and not self.cleaned_data.get(f"file-{label}"):
                self.add_error(f"file-{label}", "Choose the file.")

    def orders(self) -> Orders:
        given, taken, uploaded, sent_back = self.cleaned_data, {}, {}, {}
        for label, case in self._cases.items():
            chosen, spot = given[f"image-{label}"], case.standing.image.spot
            if media := next((each.media for each in case.candidates if each.media.identity == chosen), None):
                taken[spot] = media
            elif chosen == UPLOAD:
                uploaded[spot] = given[f"file-{label}"]
            elif chosen == SEND_BACK:
                sent_back[spot] = given[f"note-{label}"]
        return Orders(taken, uploaded, sent_back)


class ImagesForm(PlainForm):
    archive = forms.FileField(label="Zip of new images", help_text="The images can be PNG, JPEG or WebP files.")
