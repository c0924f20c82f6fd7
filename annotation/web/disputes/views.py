"""The queue of disputed items, and the page where one is decided."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from annotation.domain.facets import QUESTION, Facet
from annotation.http.actors import actor_and_benchmark, actor_and_item
from annotation.models import Item, Role
from annotation.services.accounts.access import Actor
from annotation.services.items import browsing, decisions, votes
from annotation.web.common.pages import benchmark_page, page_of, refusals_into
from annotation.web.items.forms import ItemForm
from annotation.web.items.views import item_context


@require_safe
def queue(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.ADJUDICATOR)
    page = page_of(request, decisions.open_disputes(actor, benchmark))
    cast = votes.votes_by_unit([dispute.unit for dispute in page])
    rows = [(dispute, votes.tally(dispute.item, cast[dispute.unit_id])) for dispute in page]
    return benchmark_page(request, "disputes/queue.html", benchmark, "disputes", page=page, rows=rows)


def onward(actor: Actor, item: Item, facet: Facet) -> HttpResponse:
    """Redirect from a settled dispute to the next one, or to the queue if there is none."""
    following = decisions.next_dispute(actor, item, facet)
    return redirect(following) if following else redirect("disputes", item.benchmark.name)


def decide(request: HttpRequest, item_id: int) -> HttpResponse:
    actor, item = actor_and_item(request, item_id, Role.ADJUDICATOR)
    disputes = list(decisions.open_disputes(actor, item.benchmark).filter(item=item, **QUESTION.fields))
    form = ItemForm(item, request.POST or None, request.FILES or None)
    context = item_context(item)
    proposals = {str(vote.answer.pk): vote for vote in context["votes"] if vote.can_be_applied}
    if starting := proposals.get(request.GET.get("proposal", "")):
        form.start_from(starting.edit)
    if form.is_valid():
        with refusals_into(form):
            verdict = form.verdict(edit=form.edit(), files=form.replacements())
            if "apply" in request.POST:
                verdict = decisions.applying(proposals.get(request.POST["apply"]), verdict)
            decision = decisions.decide(actor, item, verdict)
            ruling, status = decision.get_ruling_display(), browsing.status_of(item).label
            outcome = f"Item {item.source_id} is now {status.lower()}."
            messages.success(request, outcome if ruling == status else f"{ruling}. {outcome}")
            if not disputes:
                return redirect("item", item.pk)
            return onward(actor, item, QUESTION)
    return benchmark_page(
        request,
        "disputes/decide.html",
        item.benchmark,
        "disputes" if disputes else "items",
        form=form,
        disputes=disputes,
        following=decisions.next_dispute(actor, item) if disputes else None,
        **context,
    )
