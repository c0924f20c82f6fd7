from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.domain.errors import Refusal
from annotation.files.text import NotText
from annotation.http.actors import actor_of
from annotation.http.remedies import for_a_page
from annotation.http.statuses import status_of
from annotation.models import Benchmark, Role, Study
from annotation.services.items.decisions import disputed_count

ROWS_PER_PAGE = 50


def benchmark_page(
    request: HttpRequest, template: str | list[str], benchmark: Benchmark, tab: str, **context: Any
) -> HttpResponse:
    """Render a page under the benchmark's tabs. The status is 400 if its form has errors."""
    actor = actor_of(request)
    frame = {
        "benchmark": benchmark,
        "tab": tab,
        "is_owner": actor.has_role(benchmark.pk, Role.OWNER),
        "dispute_count": disputed_count(actor, benchmark),
    }
    return render(request, template, frame | context, status=form_status(context.get("form")))


def study_frame(request: HttpRequest, template: str, study: Study, **context: Any) -> HttpResponse:
    """Render one of a study's pages under its benchmark's tabs."""
    return benchmark_page(request, template, study.benchmark, "studies", study=study, **context)


def form_status(form: Form | None) -> int:
    return 400 if form is not None and form.is_bound and form.errors else 200


def page_of(request: HttpRequest, rows: Any) -> Page[Any]:
    return Paginator(rows, ROWS_PER_PAGE).get_page(request.GET.get("page"))


def page_by_ids(request: HttpRequest, rows: QuerySet[Any], shown: QuerySet[Any]) -> Page[Any]:
    """Paginate `rows` by id and load the page from `shown`, so that a costly filter runs once, not also to count."""
    page = page_of(request, list(rows.values_list("pk", flat=True)))
    found = shown.in_bulk(page.object_list)
    page.object_list = [found[pk] for pk in page.object_list if pk in found]
    return page


@contextmanager
def refusals_into(form: Form) -> Iterator[None]:
    """Show a refusal on the form, with all that was typed still in it."""
    try:
        yield
    except Refusal as refusal:
        if status_of(refusal) != 400:
            raise
        field = form.fields.get(refusal.field or "")
        if isinstance(refusal, NotText):
            # parts/form_errors.html offers these below the message.
            form.encoding_previews, field = refusal.previews(), None  # type: ignore[attr-defined]
        # A field that offers no choice is left off the page, and its error would be too.
        is_shown = field is not None and getattr(field, "choices", None) != []
        form.add_error(refusal.field if is_shown else None, for_a_page(str(refusal)))


def absolute(request: HttpRequest, path: str) -> str:
    return settings.EARMARK_URL + path if settings.EARMARK_URL else request.build_absolute_uri(path)
