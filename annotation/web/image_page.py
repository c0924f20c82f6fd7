"""The page that shows one item's images, with reviewers' marks and proposals, and takes the decision on them."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.domain.facets import ILLUSTRATIONS
from annotation.domain.marks import MAX_NOTE_LENGTH
from annotation.http.actors import actor_of
from annotation.models import Role
from annotation.services.accounts.access import item_for
from annotation.services.images import image_rulings
from annotation.services.images.image_rulings import ImageReviews, Orders
from annotation.services.items import decisions, history, votes
from annotation.services.items.assets import assets_of
from annotation.services.items.editing import require_unchanged
from annotation.web.disputes import onward
from annotation.web.forms import PlainForm
from annotation.web.pages import benchmark_page, refusals_into

KEEP, UPLOAD, SEND_BACK = "keep", "upload", "send-back"


class ImagesRulingForm(PlainForm):
    base = forms.IntegerField(widget=forms.HiddenInput)
    after = forms.IntegerField(widget=forms.HiddenInput, required=False)
    answers_seen = forms.IntegerField(required=False)
    reason = forms.CharField(required=False, widget=forms.TextInput({"required": True}))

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
                help_text="Reviewers' reasons and notes go on the list too.",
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


def image_page(request: HttpRequest, item_id: int) -> HttpResponse:
    actor = actor_of(request)
    item = item_for(actor, item_id, Role.ADJUDICATOR)
    # Read before the votes, so that one which lands in between counts as not seen.
    answers_seen = decisions.last_answer_id(item, ILLUSTRATIONS)
    cast = votes.votes_on(item, ILLUSTRATIONS)
    disputes = list(decisions.open_disputes(actor, item.benchmark).filter(item=item, **ILLUSTRATIONS.fields))
    initial = {"base": item.current.number, "after": decisions.last_decision_id(item, ILLUSTRATIONS)}
    form = ImagesRulingForm(request.POST or None, request.FILES or None, initial, image_rulings.cases_of(item, cast))
    if form.is_valid():
        given = form.cleaned_data
        with refusals_into(form):
            verdict = decisions.DecisionRequest(
                "", *(given[name] for name in ("reason", "base", "after", "answers_seen"))
            )
            decision = image_rulings.rule(actor, item, verdict, form.orders())
            done = decision.get_ruling_display() if decision else "Replaced, to be reviewed"
            messages.success(request, f"{done}: the images of {item.source_id}.")
            return onward(actor, item, ILLUSTRATIONS) if disputes else redirect("item-images", item.pk)
    elif "base" in getattr(form, "cleaned_data", {}):
        # A choice that is no longer on offer has this cause.
        with refusals_into(form):
            require_unchanged(item, form.cleaned_data["base"])
    return benchmark_page(
        request,
        "item_images.html",
        item.benchmark,
        "disputes" if disputes else "images",
        item=item,
        content=item.current.content,
        assets=assets_of([item.current.content]),
        votes=cast,
        disputes=disputes,
        following=decisions.next_dispute(actor, item, ILLUSTRATIONS) if disputes else None,
        can_be_accepted=decisions.can_be_accepted(item, ILLUSTRATIONS),
        history=history.history_of(item),
        form=form,
        answers_seen=answers_seen,
    )
