"""Browse, read and edit items."""

import json
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from annotation.http.actors import actor_of
from annotation.models import Item, Role, Status
from annotation.services import browsing, decisions, editing, history, votes
from annotation.services.access import benchmark_for, item_for
from annotation.services.assets import assets_of
from annotation.web.item_form import ItemForm
from annotation.web.pages import benchmark_page, page_of, refusals_into


@require_safe
def item_list(request: HttpRequest, name: str) -> HttpResponse:
    actor, query = actor_of(request), request.GET
    benchmark = benchmark_for(actor, name, Role.ADJUDICATOR)
    tag, value = parse_tag(query.get("tag", ""))
    wanted = browsing.ItemFilter(
        query.get("q", ""), query.get("status", ""), query.get("finding", ""), tag, value, query.get("group", "")
    )
    items = browsing.filter_items(actor, benchmark, wanted)
    page = page_of(request, items.select_related("revision").prefetch_related("findings").defer("source"))
    return benchmark_page(
        request,
        "items.html",
        benchmark,
        "items",
        page=page,
        wanted=wanted,
        is_filtered=wanted != browsing.ItemFilter(),
        assets=assets_of(item.current.content for item in page),
        statuses=reversed(Status),
        findings=browsing.described(browsing.finding_counts(benchmark)),
        tags=browsing.tag_values(benchmark),
    )


@require_safe
def item_page(request: HttpRequest, item_id: int) -> HttpResponse:
    item = item_for(actor_of(request), item_id, Role.ADJUDICATOR)
    return benchmark_page(
        request,
        "item.html",
        item.benchmark,
        "items",
        translations=history.present_translations(item),
        **item_context(item),
    )


def edit_item(request: HttpRequest, item_id: int) -> HttpResponse:
    actor = actor_of(request)
    item = item_for(actor, item_id, Role.OWNER)
    form = ItemForm(item, request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_into(form):
            revision = editing.edit_item(
                actor, item, form.cleaned_data["base"], form.edit(), form.cleaned_data["reason"]
            )
            messages.success(request, f"Saved as revision {revision.number}.")
            return redirect("item", item.pk)
    return benchmark_page(request, "item_edit.html", item.benchmark, "items", form=form, **item_context(item))


def item_context(item: Item) -> dict[str, Any]:
    cast = votes.votes_on([item])[item.pk]
    return {
        "item": item,
        "content": item.current.content,
        "assets": assets_of([item.current.content]),
        "votes": cast,
        "tally": votes.tally(item, cast),
        "history": history.history_of(item),
        "can_be_accepted": decisions.can_be_accepted(item),
    }


def parse_tag(text: str) -> tuple[str, str | None]:
    """From the JSON pair that the `tag_pair` filter writes. JSON, because names and values may hold any character."""
    try:
        name, value = json.loads(text)
    except (ValueError, TypeError, RecursionError):
        return "", None
    return (name, value) if isinstance(name, str) and isinstance(value, str | None) else ("", None)
