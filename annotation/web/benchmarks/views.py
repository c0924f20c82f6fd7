"""A benchmark's overview, and its list of studies."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from annotation.checks import all_checks
from annotation.domain.item import Aspect
from annotation.formats import format_named
from annotation.http.actors import actor_of
from annotation.kinds import kinds_reviewing
from annotation.models import Role, Status
from annotation.services.accounts.access import benchmark_for
from annotation.services.imports.version_conflicts import count_clashes
from annotation.services.items import browsing, findings
from annotation.services.items.decisions import disputed_count
from annotation.services.translations import translation_browsing
from annotation.web.benchmarks.remaining import RemainingWork
from annotation.web.benchmarks.steps import Standing, study_rows
from annotation.web.common.pages import benchmark_page
from annotation.web.runs.no_audio import overview_context

_MOST_CLASHES = 1_000


@require_safe
def overview(request: HttpRequest, name: str) -> HttpResponse:
    benchmark = benchmark_for(actor_of(request), name, Role.ADJUDICATOR)
    statuses = browsing.status_counts(benchmark.items.all())
    counts = [(all_checks()[code], items) for code, items in findings.item_finding_counts(benchmark).items()]
    studies = study_rows(benchmark)
    image_kinds = kinds_reviewing(Aspect.ILLUSTRATIONS)
    is_reviewing_images = any(row.study.kind_name in image_kinds and row.is_unfinished for row in studies)
    return benchmark_page(
        request,
        "benchmarks/overview.html",
        benchmark,
        "overview",
        format_title=format_named(benchmark.format).title,
        statuses=statuses,
        validated=statuses.get(Status.VALIDATED, 0),
        images_wait=Status.IMAGES_NOT_REVIEWED in statuses and not is_reviewing_images,
        standing=Standing(benchmark, statuses, studies, disputed_count(actor_of(request), benchmark)),
        item_count=sum(statuses.values()),
        findings=sorted(counts, key=lambda pair: -pair[0].severity),
        clashes=count_clashes(benchmark, _MOST_CLASHES + 1)
        if actor_of(request).has_role(benchmark.pk, Role.OWNER)
        else 0,
        most_clashes=_MOST_CLASHES,
        translation_findings=translation_browsing.finding_counts(benchmark),
        skews=findings.skews_of(benchmark),
        probe=browsing.unfinished_probe(benchmark),
        remaining=RemainingWork(benchmark, statuses).tasks() if studies or benchmark.source_is_sound else [],
        studies=studies,
        understaffed=[row for row in studies if row.people_needed],
        **overview_context(request, benchmark),
    )


@require_safe
def study_list(request: HttpRequest, name: str) -> HttpResponse:
    benchmark = benchmark_for(actor_of(request), name, Role.ADJUDICATOR)
    return benchmark_page(request, "benchmarks/studies.html", benchmark, "studies", studies=study_rows(benchmark))
