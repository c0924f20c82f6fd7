"""The download for a paper, with its methods paragraph to read first."""

from django.http import FileResponse, HttpRequest, HttpResponseBase
from django.views.decorators.http import require_safe

from annotation.http.actors import actor_of
from annotation.http.downloads import attachment_headers
from annotation.models import Benchmark, Role, Study
from annotation.services import paper
from annotation.services.accounts import log
from annotation.services.accounts.access import benchmark_for, study_for
from annotation.web.common.deferred_reports import reads_every_answer
from annotation.web.common.pages import benchmark_page


@require_safe
@reads_every_answer(study_for, Role.OWNER, "paper/page.html", section="paper")
def study_paper(request: HttpRequest, study: Study) -> HttpResponseBase:
    return _reply(request, study.benchmark, study)


@require_safe
@reads_every_answer(benchmark_for, Role.OWNER, "paper/page.html", "export")
def benchmark_paper(request: HttpRequest, benchmark: Benchmark) -> HttpResponseBase:
    return _reply(request, benchmark, None)


def _reply(request: HttpRequest, benchmark: Benchmark, study: Study | None) -> HttpResponseBase:
    actor, with_names = actor_of(request), request.GET.get("names") == "yes"
    found = paper.paper_on(actor, study or benchmark, with_names=with_names)
    if "download" not in request.GET:
        tab = "studies" if study else "export"
        return benchmark_page(request, "paper/page.html", benchmark, tab, study=study, section="paper", paper=found)
    log.record_paper_export(actor, study or benchmark, with_names=with_names)
    headers = attachment_headers(found.name)
    return FileResponse(paper.zipped(found.files()), content_type="application/zip", headers=headers)
