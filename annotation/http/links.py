"""Helpers for links whose path contains a secret."""

from collections.abc import Callable
from functools import wraps
from typing import Literal

from django.http import HttpRequest, HttpResponse

from annotation.domain.errors import NotFound
from annotation.http.actors import address_of
from annotation.services.accounts import rate_limits

TO_PASSWORD = "password"

_View = Callable[[HttpRequest, str], HttpResponse]


def link_path(route: Literal["sign-in", "join", "crowd"], secret: str) -> str:
    """Return a link's path. `reverse` would load every page's code, which takes longer than most commands do."""
    return f"/{route}/{secret}/"


def reset_path(secret: str) -> str:
    """Return the path of a sign-in link that leads on to the page for choosing a password."""
    return f"{link_path('sign-in', secret)}?{TO_PASSWORD}"


def rate_limited(view: _View) -> _View:
    @wraps(view)
    def limited(request: HttpRequest, secret: str) -> HttpResponse:
        try:
            response = view(request, secret)
        except NotFound:
            rate_limits.note_wrong_secret(address_of(request), secret)
            raise
        if response.status_code == 404:
            rate_limits.note_wrong_secret(address_of(request), secret)
        # Not even requests to this site, which a proxy may log, are to name the link.
        response["Referrer-Policy"] = "strict-origin"
        return response

    return limited
