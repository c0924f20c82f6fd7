"""The download for a paper, with its methods paragraph to read first."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from annotation.http.actors import actor_of
from annotation.http.downloads import attachment_headers
from annotation.models import Benchmark, Role, Study
from annotation.services import log, paper
from annotation.services.access import benchmark_for, study_for
from annotation.web.pages import benchmark_page


@require_safe
def study_paper(request: HttpRequest, name: str) -> HttpResponse:
    study = study_for(actor_of(request), name, Role.OWNER)
    return _reply(request, study.benchmark, study)


@require_safe
def benchmark_paper(request: HttpRequest, name: str) -> HttpResponse:
    return _reply(request, benchmark_for(actor_of(request), name, Role.OWNER), None)


def _reply(request: HttpRequest, benchmark: Benchmark, study: Study | None) -> HttpResponse:
    actor, with_names = actor_of(request), request.GET.get("names") == "yes"
    found = paper.paper_on(actor, study or benchmark, with_names=with_names)
    if "download" not in request.GET:
        tab = "overview" if study else "export"
        return benchmark_page(
            request, "agreement/paper.html", benchmark, tab, study=study, section="paper", paper=found
        )
    log.record_paper_export(actor, study or benchmark, with_names=with_names)
    headers = attachment_headers(found.name)
    return HttpResponse(paper.zipped(found.files()), "application/zip", headers=headers)
