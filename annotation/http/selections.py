"""Read a selection of items from a page's address."""

from django.http import QueryDict

from annotation.domain.selection import Selection
from annotation.http.tags import parse_tag


def selection_in(query: QueryDict) -> Selection:
    def listed(name: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, query.getlist(name))))

    return Selection(
        tags=tuple(pair for pair in map(parse_tag, listed("tag")) if pair[0]),
        statuses=listed("status"),
        findings=listed("finding"),
        search=query.get("q", "").strip(),
        group=query.get("group", ""),
        accepted_in=query.get("accepted_in", ""),
    )
