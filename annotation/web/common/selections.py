"""What a page that works on selected items shows of them, with parts/selection.html."""

from dataclasses import dataclass

from django.http import HttpRequest

from annotation.domain.selection import Selection
from annotation.http.actors import actor_of
from annotation.http.selections import query_of, selection_in
from annotation.models import Benchmark
from annotation.models.items import ItemQuerySet
from annotation.services.items.selecting import listed_items


@dataclass(frozen=True)
class PageSelection:
    selection: Selection
    items: ItemQuerySet
    query: str


def page_selection(request: HttpRequest, benchmark: Benchmark) -> PageSelection:
    selection = selection_in(request)
    return PageSelection(selection, listed_items(actor_of(request), benchmark, selection), query_of(request, selection))
