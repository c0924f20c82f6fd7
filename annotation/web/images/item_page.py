"""The page that shows one item's images, with reviewers' marks and proposals, and takes the decision on them."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.domain.facets import ILLUSTRATIONS
from annotation.http.actors import actor_and_item
from annotation.models import Role
from annotation.services.images import image_rulings
from annotation.services.items import decisions, history, votes
from annotation.services.items.assets import assets_of
from annotation.services.items.editing import require_unchanged
from annotation.web.common.pages import benchmark_page, refusals_into
from annotation.web.disputes.views import onward
from annotation.web.images.forms import ImagesRulingForm


def image_page(request: HttpRequest, item_id: int) -> HttpResponse:
    actor, item = actor_and_item(request, item_id, Role.ADJUDICATOR)
    # Read before the votes, so that one which lands in between counts as not seen.
    answers_seen = decisions.last_answer_id(item, ILLUSTRATIONS)
    cast = votes.votes_on(item, ILLUSTRATIONS)
    disputes = list(decisions.open_disputes(actor, item.benchmark).filter(item=item, **ILLUSTRATIONS.fields))
    initial = {"base": item.current.number, "after": decisions.last_decision_id(item, ILLUSTRATIONS)}
    form = ImagesRulingForm(request.POST or None, request.FILES or None, initial, image_rulings.cases_of(item, cast))
    if form.is_valid():
        with refusals_into(form):
            decision = image_rulings.rule(actor, item, form.verdict(ruling=""), form.orders())
            done = decision.get_ruling_display() if decision else "Replaced, and waiting for a review"
            messages.success(request, f"{done}: the images of {item.source_id}.")
            return onward(actor, item, ILLUSTRATIONS) if disputes else redirect("item-images", item.pk)
    elif "base" in getattr(form, "cleaned_data", {}):
        # A choice that is no longer on offer has this cause.
        with refusals_into(form):
            require_unchanged(item, form.cleaned_data["base"])
    return benchmark_page(
        request,
        "images/item.html",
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
