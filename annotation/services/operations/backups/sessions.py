"""Annotators' sessions go into a backup, since a crowd's participants have no other link.

Staff's stay out: a session's key is its cookie, and would let whoever reads a backup act on the live site.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore

TABLE, DATA = "django_session", "session_data"


def of_annotators(rows: Iterable[Sequence[Any]], staff_links: Set[int]) -> Iterator[Sequence[Any]]:
    """Yield annotators' sessions, unsigned, since the installation that restores them has another secret key."""
    for key, signed_data, expiry in rows:
        data = SessionStore().decode(signed_data)
        links = data.get("links", {})
        if links and SESSION_KEY not in data and staff_links.isdisjoint(links.values()):
            yield key, {"links": links}, expiry


def signed(data: Any) -> str:
    return SessionStore().encode({"links": data["links"]})
