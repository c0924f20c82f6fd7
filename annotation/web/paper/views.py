"""The download for a paper, with its methods paragraph to read first."""

from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.views.decorators.http import require_safe

from annotation.http.actors import actor_of
from annotation.http.downloads import attachment_headers
from annotation.http.long_requests import progress_of, use_a_job_if_long
from annotation.models import Benchmark, Role, Study
from annotation.services import paper
from annotation.services.accounts import log
from annotation.services.accounts.access import benchmark_for, study_for
from annotation.services.reporting import workload
from annotation.web.common.deferred_reports import reads_every_answer
from annotation.web.common.pages import benchmark_page

_SECONDS_PER_ROW = 1.4e-3


@require_safe
def study_paper(request: HttpRequest, name: str) -> HttpResponseBase:
    if "download" in request.GET:
        return _download(request, study_for(actor_of(request), name, Role.OWNER))
    return _study_page(request, name)


@require_safe
def benchmark_paper(request: HttpRequest, name: str) -> HttpResponseBase:
    if "download" in request.GET:
        return _download(request, benchmark_for(actor_of(request), name, Role.OWNER))
    return _benchmark_page(request, name)


@reads_every_answer(study_for, Role.OWNER, "paper/page.html", section="paper")
def _study_page(request: HttpRequest, study: Study) -> HttpResponseBase:
    found = paper.paper_on(actor_of(request), study, with_names=_with_names(request))
    context = {"study": study, "section": "paper", "paper": found}
    return benchmark_page(request, "paper/page.html", study.benchmark, "studies", **context)


@reads_every_answer(benchmark_for, Role.OWNER, "paper/page.html", "export")
def _benchmark_page(request: HttpRequest, benchmark: Benchmark) -> HttpResponseBase:
    found = paper.paper_on(actor_of(request), benchmark, with_names=_with_names(request))
    return benchmark_page(request, "paper/page.html", benchmark, "export", paper=found)


def _download(request: HttpRequest, subject: Study | Benchmark) -> HttpResponseBase:
    actor, with_names = actor_of(request), _with_names(request)
    benchmark, items = (subject.benchmark, 0) if isinstance(subject, Study) else (subject, subject.items.count())
    seconds = (items + workload.answers_in(subject)) * _SECONDS_PER_ROW + workload.seconds_to_report(subject)
    use_a_job_if_long(request, benchmark, "Making the files for a paper", seconds)
    found = paper.paper_on(actor, subject, with_names=with_names, progress=progress_of(request))
    log.record_paper_export(actor, subject, with_names=with_names)
    headers = attachment_headers(found.name)
    return FileResponse(paper.zipped(found.files()), content_type="application/zip", headers=headers)


def _with_names(request: HttpRequest) -> bool:
    return request.GET.get("names") == "yes"
