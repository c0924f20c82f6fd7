"""Pages whose figures need every answer. A large one opens first and then fetches them, and a huge one is a job."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from annotation.domain.errors import Busy
from annotation.http.actors import actor_of
from annotation.http.long_requests import is_in_a_job, report_by_job_if_long
from annotation.models import Benchmark, Role, Study
from annotation.services.accounts.access import Actor
from annotation.services.reporting import workload
from annotation.web.common.pages import benchmark_page

Scope = TypeVar("Scope", Study, Benchmark)
Reply = TypeVar("Reply", bound=HttpResponseBase)
_SECONDS_FOR_HTMX = 1
# The second asks for a file.
_AT_ONCE = {"whole", "as"}


def reads_every_answer(
    find: Callable[[Actor, str, Role], Scope], role: Role, template: str, tab: str = "studies", **frame: Any
) -> Callable[[Callable[[HttpRequest, Scope], HttpResponseBase]], Callable[..., HttpResponseBase]]:
    """Decorate a view whose figures need every answer, so that a large page opens first and loads them later.

    The view gets what `find` returns. Given `pending`, `template` must show its heading and parts/pending.html.
    """

    def decorate(view: Callable[[HttpRequest, Scope], HttpResponseBase]) -> Callable[..., HttpResponseBase]:
        @wraps(view)
        def page(request: HttpRequest, name: str) -> HttpResponseBase:
            scope = find(actor_of(request), name, role)
            is_at_once = _is_htmx(request) or is_in_a_job(request) or request.GET.keys() & _AT_ONCE
            if is_at_once or not workload.is_large(scope):
                return one_at_a_time(request, scope, lambda: view(request, scope))
            report_by_job_if_long(request, scope)
            benchmark, study = (scope.benchmark, scope) if isinstance(scope, Study) else (scope, None)
            pending = workload.answers_in(scope)
            return benchmark_page(request, template, benchmark, tab, study=study, pending=pending, **frame)

        return page

    return decorate


def one_at_a_time(request: HttpRequest, scope: Study | Benchmark, reply: Callable[[], Reply]) -> Reply | HttpResponse:
    """Compute a report: at once if it is small, after any other if it is large, and in a job if it is huge."""
    report_by_job_if_long(request, scope)
    if is_in_a_job(request) or not workload.is_large(scope):
        return reply()
    try:
        with workload.one_large_report(_SECONDS_FOR_HTMX if _is_htmx(request) else workload.SECONDS_TO_WAIT):
            return reply()
    except Busy:
        if _is_htmx(request):
            return HttpResponse(status=204, headers={"HX-Trigger": "busy"})
        raise


def _is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers
