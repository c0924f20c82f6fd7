from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotation.checks import all_checks
from annotation.domain.errors import Refusal
from annotation.domain.text import counted
from annotation.http.actors import actor_and_item, actor_of
from annotation.http.selections import selection_in
from annotation.models import Item, Role, Status
from annotation.services.accounts.access import benchmark_for, item_for
from annotation.services.items import browsing, decisions, editing, findings, history, instances, votes
from annotation.services.items.assets import assets_of
from annotation.services.items.selecting import listed_items
from annotation.web.common.pages import benchmark_page, page_by_ids, refusals_into
from annotation.web.items.forms import ItemForm


@require_safe
def item_list(request: HttpRequest, name: str) -> HttpResponse:
    actor, wanted = actor_of(request), selection_in(request.GET)
    benchmark = benchmark_for(actor, name, Role.ADJUDICATOR)
    shown = Item.objects.with_status().select_related("revision").prefetch_related("findings").defer("source")
    page = page_by_ids(request, listed_items(actor, benchmark, wanted), shown)
    return benchmark_page(
        request,
        "items/list.html",
        benchmark,
        "items",
        page=page,
        wanted=wanted,
        check=all_checks().get(request.GET.get("finding", "")),
        is_filtered=bool(wanted),
        assets=assets_of(item.current.content for item in page),
        statuses=reversed(Status),
        findings=browsing.described(browsing.finding_counts(benchmark)),
        tags=browsing.tag_values(benchmark),
    )


@require_POST
def change_many(request: HttpRequest, name: str) -> HttpResponse:
    """Drop, restore or dismiss a warning on the ticked items, or on all items that the list's filter matches."""
    actor, wanted, action = actor_of(request), selection_in(request.GET), request.POST.get("action", "")
    benchmark = benchmark_for(actor, name, Role.OWNER)
    items = listed_items(actor, benchmark, wanted)
    if "everything" not in request.POST:
        items = items.filter(pk__in=[pk for pk in request.POST.getlist("item") if pk.isdecimal() and len(pk) < 18])
    elif request.POST["everything"] != str(items.count()):
        raise Refusal("The list has changed since you saw it, so nothing was done. Look at it again.")
    if action == "dismiss":
        done = findings.set_dismissed(actor, benchmark, items, request.GET.get("finding", ""), True)
        messages.success(request, f"Dismissed the warning on {counted(done, 'item')}.")
    else:
        done = decisions.drop_or_restore_many(actor, benchmark, items, action, request.POST.get("reason", ""))
        messages.success(request, f"{'Dropped' if action == 'drop' else 'Restored'} {counted(done, 'item')}.")
    return redirect(f"{reverse('items', args=[benchmark.name])}?{request.GET.urlencode()}")


@require_POST
def dismiss(request: HttpRequest, item_id: int) -> HttpResponse:
    actor, item = actor_and_item(request, item_id, Role.OWNER)
    code = request.POST.get("dismiss") or request.POST.get("bring-back", "")
    findings.set_dismissed(actor, item.benchmark, Item.objects.filter(pk=item.pk), code, "dismiss" in request.POST)
    return redirect("item", item.pk)


@require_safe
def item_page(request: HttpRequest, item_id: int) -> HttpResponse:
    item = item_for(actor_of(request), item_id, Role.ADJUDICATOR)
    return benchmark_page(
        request,
        "items/item.html",
        item.benchmark,
        "items",
        translations=history.present_translations(item),
        **item_context(item),
    )


def edit_item(request: HttpRequest, item_id: int) -> HttpResponse:
    actor, item = actor_and_item(request, item_id, Role.OWNER)
    form = ItemForm(item, request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_into(form):
            revision = editing.edit_item(
                actor, item, form.cleaned_data["base"], form.edit(), form.replacements(), form.cleaned_data["reason"]
            )
            messages.success(request, f"Saved as revision {revision.number}.")
            return redirect("item", item.pk)
    return benchmark_page(request, "items/edit.html", item.benchmark, "items", form=form, **item_context(item))


def item_context(item: Item) -> dict[str, Any]:
    # Read before the votes, so that one which lands in between counts as not seen.
    answers_seen = decisions.last_answer_id(item)
    cast = votes.votes_on(item)
    return {
        "answers_seen": answers_seen,
        "last_decision": decisions.last_decision_id(item),
        "item": item,
        "content": item.current.content,
        "assets": assets_of([item.current.content, *(vote.content for vote in cast)]),
        "directions": instances.other_directions(item),
        "votes": cast,
        "tally": votes.tally(item, cast),
        "history": history.history_of(item),
        "can_be_accepted": decisions.can_be_accepted(item),
    }
