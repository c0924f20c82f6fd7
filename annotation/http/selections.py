"""Carry a selection of items in a page's address."""

import hashlib
from typing import Any
from urllib.parse import urlencode

from django.http import HttpRequest, QueryDict

from annotation.domain.errors import Refusal
from annotation.domain.selection import Selection
from annotation.http.tags import parse_tag, tag_pair

_MAX_CHARACTERS_OF_IDS = 1200
"""Servers refuse long addresses. So a longer list of ids is kept in the session, and the address only names it."""
_LISTS_KEPT = 3
_SESSION_KEY = "id_lists"


def selection_in(request: HttpRequest, query: QueryDict | None = None) -> Selection:
    given = request.GET if query is None else query

    def listed(name: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, given.getlist(name))))

    ids = listed("id")
    for name in listed("id_list"):
        if (kept := dict(request.session.get(_SESSION_KEY, ())).get(name)) is None:
            raise Refusal("This list of items is no longer kept. Choose the items again on the Items page.")
        ids += tuple(kept)
    return Selection(
        tags=tuple(pair for pair in map(parse_tag, listed("tag")) if pair[0]),
        ids=ids or None,
        statuses=listed("status"),
        findings=listed("finding"),
        sources=listed("source"),
        search=given.get("q", "").strip(),
        group=given.get("group", ""),
        accepted_in=given.get("accepted_in", ""),
    )


def id_lists_in(request: HttpRequest) -> dict[str, Any]:
    """Return the part of the session that `selection_in` needs for this address."""
    named = request.GET.getlist("id_list")
    return {_SESSION_KEY: [[name, list(ids)] for name, ids in request.session.get(_SESSION_KEY, ()) if name in named]}


def query_pairs(request: HttpRequest, selection: Selection) -> list[tuple[str, str]]:
    """Return the parameters from which `selection_in` reads the selection back."""
    pairs = [
        *(("tag", tag_pair(*pair)) for pair in selection.tags),
        *(("source", name) for name in selection.sources),
        *(("status", status) for status in selection.statuses),
        *(("finding", code) for code in selection.findings),
        *{"q": selection.search, "group": selection.group, "accepted_in": selection.accepted_in}.items(),
    ]
    ids = [("id", each) for each in selection.ids or ()]
    if len(spelled := urlencode(ids)) > _MAX_CHARACTERS_OF_IDS:
        name, kept = hashlib.sha256(spelled.encode()).hexdigest()[:16], request.session.get(_SESSION_KEY, [])
        if name not in dict(kept):
            request.session[_SESSION_KEY] = [*kept, (name, selection.ids)][-_LISTS_KEPT:]
        ids = [("id_list", name)]
    return [(name, value) for name, value in pairs + ids if value]


def query_of(request: HttpRequest, selection: Selection) -> str:
    return urlencode(query_pairs(request, selection))
