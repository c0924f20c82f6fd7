"""Queue the job for a request that would take too long, and show a page that such a job has made."""

import re

from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect, QueryDict
from django.middleware.csrf import get_token
from django.urls import reverse
from django.utils.encoding import escape_uri_path
from django_htmx.http import HttpResponseClientRedirect

from annotation.domain.errors import Forbidden, NotFound
from annotation.http.actors import actor_of
from annotation.http.job_replies import accepted
from annotation.http.long_requests import NeedsAJob
from annotation.http.selections import id_lists_in
from annotation.models import Job
from annotation.services.jobs import overview, request_jobs

MADE_BY = "from_job"
"""The parameter that names the job whose page to show. The page keeps its own address, on which its links rely."""
_FORM_TOKEN = re.compile(rb'(?<=<input type="hidden" name="csrfmiddlewaretoken" value=")\w+')


def hand_over(request: HttpRequest, needed: NeedsAJob) -> HttpResponse:
    """Queue the request, and send the client to its job."""
    if "X-Earmark-Seen" in request.headers:
        # A page that only asks whether it is still current must not be taken away from its reader.
        return HttpResponse(status=204)
    method, form = "POST" if request.method == "POST" else "GET", _without(request.POST, "csrfmiddlewaretoken")
    saved = request_jobs.SavedRequest(method, request.path, _without(request.GET, MADE_BY), form, id_lists_in(request))
    benchmark_id = needed.benchmark.pk if needed.benchmark else None
    job = request_jobs.start(actor_of(request), benchmark_id, needed.title, saved, request.FILES.dict())  # type: ignore[arg-type]
    if request.path.startswith("/api/"):
        return accepted(job)
    redirect = HttpResponseClientRedirect if "HX-Request" in request.headers else HttpResponseRedirect
    return redirect(reverse("job", args=[job.pk]))


def address_of(job: Job, *, with_reply: bool = False) -> str:
    """Return the address that a job's request was sent to, or the one that shows the job's page there."""
    saved = request_jobs.request_of(job)
    query = "&".join(filter(None, [saved.query, f"{MADE_BY}={job.pk}" * with_reply]))
    return f"{escape_uri_path(saved.path)}?{query}".rstrip("?")


def is_a_page(job: Job) -> bool:
    return "headers" in job.result and job.result["headers"]["Content-Type"].startswith("text/html")


def stored_page(request: HttpRequest) -> HttpResponseBase:
    """Show the page that a job made. If it is gone, or was made for someone else, ask for the page anew."""
    actor = actor_of(request)
    try:
        job = overview.job_named(actor, request.GET[MADE_BY])
        if not is_a_page(job) or request_jobs.request_of(job).path != request.path:
            raise NotFound("That job made no such page.")
        page = b"".join(request_jobs.body_of(actor, job))
    except (Forbidden, NotFound):
        return HttpResponseRedirect(f"{escape_uri_path(request.path)}?{_without(request.GET, MADE_BY)}".rstrip("?"))
    # The worker did not know this browser's token.
    return HttpResponse(_FORM_TOKEN.sub(get_token(request).encode(), page), status=job.result["status"])


def _without(given: QueryDict, name: str) -> str:
    rest = given.copy()
    rest.pop(name, None)
    return rest.urlencode()
