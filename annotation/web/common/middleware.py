from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from django.utils.functional import SimpleLazyObject

from annotation.domain.errors import Refusal
from annotation.http.actors import actor_of
from annotation.services.db.consistent_reads import read_one_moment
from annotation.web.common.errors import refusal_page

_STAFF_PATHS = ("/benchmarks/", "/studies/", "/items/", "/runs/")
# An export stores what it builds, and takes its own moment to read. A clip has nothing to be consistent with.
_FILE_ROUTES = ("api-export", "api-built-export", "asset")


class RefusalMiddleware(MiddlewareMixin):
    """Shows a service's refusal as a page, and keeps pages, which may hold keys, out of caches."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.setdefault("Cache-Control", "no-store")
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return refusal_page(request, exception) if isinstance(exception, Refusal) else None


class OneMomentMiddleware(MiddlewareMixin):
    """Has each staff page and report read one moment of the data, so that its figures fit each other."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., HttpResponseBase], args: Any, kwargs: dict[str, Any]
    ) -> HttpResponseBase | None:
        is_page = request.path_info.removeprefix("/api/v1").startswith(_STAFF_PATHS)
        route = request.resolver_match and request.resolver_match.url_name
        if request.method not in ("GET", "HEAD") or not is_page or route in _FILE_ROUTES:
            return None
        try:
            # First, since a wrong token is written down.
            actor_of(request)
            return read_one_moment(lambda: view(request, *args, **kwargs))
        except Refusal as refusal:
            # Django gives process_exception only what a view raises when Django itself calls it.
            return refusal_page(request, refusal)


def actor_context(request: HttpRequest) -> dict[str, Any]:
    return {"actor": SimpleLazyObject(lambda: actor_of(request))}
