"""Make a release, and read what it holds and what changed."""

from dataclasses import replace

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from annotation.http.actors import actor_and_benchmark, actor_of
from annotation.http.long_requests import use_a_job_if_long
from annotation.http.selections import query_of
from annotation.models import Role, Status
from annotation.services.accounts.access import benchmark_for
from annotation.services.exports import datasheet, datasheet_editing, exporting, release_changes, releases
from annotation.services.exports.datasheet_questions import ORIGIN, SECTIONS
from annotation.services.items import browsing
from annotation.targets import harnesses
from annotation.web.common.pages import benchmark_page, page_of, refusals_into
from annotation.web.common.selections import page_selection
from annotation.web.exports.forms import DatasheetForm, ReleaseForm


def release_list(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    made = list(releases.releases_of(benchmark))
    initial = {"licence": made[0].licence, "credit": made[0].credit} if made else {}
    form = ReleaseForm(request.POST or None, initial, browsing.translated_languages(benchmark))
    chosen = page_selection(request, benchmark)
    if form.is_valid():
        with refusals_into(form):
            plan = releases.ReleasePlan(**form.cleaned_data, selection=chosen.selection)
            return redirect("job", releases.start_release(actor, benchmark, plan).pk)
    validated = chosen.items.in_status(Status.VALIDATED).count()
    return benchmark_page(
        request,
        "exports/releases.html",
        benchmark,
        "export",
        form=form,
        releases=made,
        validated=validated,
        chosen=chosen,
        validated_query=query_of(request, replace(chosen.selection, statuses=(Status.VALIDATED,))),
    )


@require_safe
def release_page(request: HttpRequest, name: str, release: str) -> HttpResponse:
    benchmark = benchmark_for(actor_of(request), name, Role.OWNER)
    shown, kind = exporting.release_named(benchmark, release), request.GET.get("kind", "")
    earlier = releases.earlier_than(shown, request.GET.get("since", ""))
    use_a_job_if_long(request, benchmark, "Listing the changes", release_changes.seconds_to_compare(shown, earlier))
    entries = release_changes.changes_since(shown, earlier)
    wanted = [each for each in entries if kind in ("", each.kind, "rekeyed" * each.is_rekeyed)]
    if why := request.GET.get("why"):
        wanted = [each for each in wanted if each.kind == release_changes.REMOVED and each.reasons[0] == why]
    return benchmark_page(
        request,
        "exports/release.html",
        benchmark,
        "export",
        release=shown,
        harnesses=harnesses(),
        unanswered=datasheet.unanswered(shown),
        earlier=earlier,
        numbers=range((shown.number or 1) - 1, 0, -1),
        left_out={release_changes.status_in_words(status): items for status, items in sorted(shown.left_out.items())},
        counts=release_changes.counts_of(entries),
        is_filtered=bool(kind or why),
        page=page_of(request, wanted),
    )


def datasheet_page(request: HttpRequest, name: str, release: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    shown = exporting.release_named(benchmark, release)
    form = DatasheetForm(request.POST or None, shown)
    if form.is_valid():
        with refusals_into(form):
            given = form.cleaned_data
            datasheet_editing.save_answers(actor, shown, given, tells_no_key=given["tells_no_key"])
            messages.success(request, "The datasheet is saved. Download the release again to get it.")
            return redirect("release", benchmark.name, shown.number)
    known = datasheet_editing.preview(shown)
    sections = [
        (title, [(form[each.name], each.needs_owner, (known or {}).get(each.name)) for each in questions])
        for title, questions in SECTIONS.items()
    ]
    return benchmark_page(
        request,
        "exports/datasheet.html",
        benchmark,
        "export",
        release=shown,
        form=form,
        sections=sections,
        is_previewed=known is not None,
        origin=ORIGIN,
    )
