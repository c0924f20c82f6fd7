from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.functional import SimpleLazyObject

from annotation.domain.errors import Refusal
from annotation.http.actors import actor_of
from annotation.web.errors import refusal_page


class RefusalMiddleware:
    """Shows a service's refusal as a page, and keeps pages, which may hold keys, out of caches."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        response = self.get_response(request)
        response.setdefault("Cache-Control", "no-store")
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return refusal_page(request, exception) if isinstance(exception, Refusal) else None


def actor_context(request: HttpRequest) -> dict[str, Any]:
    return {"actor": SimpleLazyObject(lambda: actor_of(request))}
