from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin
from django.utils.functional import SimpleLazyObject

from annotation.domain.errors import Refusal
from annotation.http.actors import actor_of
from annotation.http.long_requests import NeedsAJob, may_become_a_job
from annotation.services.db.consistent_reads import HalfWritten, read_one_moment
from annotation.services.reporting.settled_reads import has_long_work_due
from annotation.web.common.errors import refusal_page
from annotation.web.common.long_requests import MADE_BY, hand_over, stored_page

_STAFF_PATHS = ("/benchmarks/", "/studies/", "/items/", "/runs/")
# An export stores what it builds, and takes its own moment to read. A clip has nothing to be consistent with.
_FILE_ROUTES = ("api-export", "api-built-export", "asset")


class RefusalMiddleware(MiddlewareMixin):
    """Shows a refusal as a page, queues a long request, and keeps pages, which may hold keys, out of caches."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.setdefault("Cache-Control", "no-store")
        return response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, NeedsAJob):
            return hand_over(request, exception)
        return refusal_page(request, exception) if isinstance(exception, Refusal) else None


class OneMomentMiddleware(MiddlewareMixin):
    """Has each staff page and report read one moment of the data, so that its figures fit each other."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., HttpResponseBase], args: Any, kwargs: dict[str, Any]
    ) -> HttpResponseBase | None:
        is_page = request.path_info.removeprefix("/api/v1").startswith(_STAFF_PATHS)
        route = request.resolver_match and request.resolver_match.url_name
        is_stored = MADE_BY in request.GET
        if request.method not in ("GET", "HEAD") or not (is_page or is_stored) or route in _FILE_ROUTES:
            return None

        def read() -> HttpResponseBase:
            try:
                return view(request, *args, **kwargs)
            except HalfWritten as found:
                if may_become_a_job(request) and has_long_work_due(found.benchmark):
                    raise NeedsAJob(found.benchmark, "Updating the figures after a change") from found
                raise

        try:
            # First, since a wrong token is written down.
            actor_of(request)
            return stored_page(request) if is_stored else read_one_moment(read)
        except NeedsAJob as needed:
            return hand_over(request, needed)
        except Refusal as refusal:
            # Django gives process_exception only what a view raises when Django itself calls it.
            return refusal_page(request, refusal)


def actor_context(request: HttpRequest) -> dict[str, Any]:
    return {"actor": SimpleLazyObject(lambda: actor_of(request))}
