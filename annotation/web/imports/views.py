"""Uploads: a benchmark, a new version of it, another source, and its media."""

from pathlib import PurePosixPath

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.domain.errors import Refusal
from annotation.domain.text import MAX_NAME_LENGTH, counted
from annotation.http.actors import actor_and_benchmark, actor_of
from annotation.http.long_requests import progress_of, use_a_job_if_long
from annotation.models import Benchmark, Job, Role
from annotation.services.accounts.access import Actor, benchmark_for, item_for, require_admin
from annotation.services.imports import add_media, import_jobs, version_conflicts
from annotation.services.items.sources import sources_of
from annotation.services.jobs import jobs
from annotation.web.common.pages import benchmark_page, form_status, page_of, refusals_into
from annotation.web.imports.forms import ClashForm, VersionForm
from annotation.web.imports.source_forms import AddSourceForm, FirstImportForm, NextVersionForm, SourceMediaForm

# For each conflict.
_SECONDS_TO_LIST, _SECONDS_TO_SETTLE = 500e-6, 30e-3


def import_benchmark(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    require_admin(actor)
    form = FirstImportForm(request)
    if form.is_valid():
        given = form.cleaned_data
        with refusals_into(form):
            return _started(actor, form, given["name"] or PurePosixPath(given["data_file"].name).stem[:MAX_NAME_LENGTH])
    return render(request, "imports/import.html", {"form": form}, status=form_status(form))


def new_version(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    waiting = version_conflicts.possible_clashes(benchmark).count()
    if (take := request.POST.get("take-all")) in ("edit", "file"):
        use_a_job_if_long(request, benchmark, "Settling the conflicts", waiting * _SECONDS_TO_SETTLE)
        digest, progress = request.POST.get("digest", ""), progress_of(request)
        settled = version_conflicts.settle_all(
            actor, benchmark, take_file=take == "file", digest=digest, progress=progress
        )
        messages.success(request, f"Settled {counted(settled, 'conflict')}.")
        return redirect("new-version", benchmark.name)
    form = NextVersionForm(request, benchmark)
    if form.is_valid():
        with refusals_into(form):
            return _started(actor, form, benchmark.name)
    use_a_job_if_long(request, benchmark, "Listing the conflicts", waiting * _SECONDS_TO_LIST)
    clashes = version_conflicts.open_clashes(benchmark)
    conflicts = {"page": page_of(request, clashes), "digest": version_conflicts.digest_of(clashes)}
    return benchmark_page(
        request, "imports/new_version.html", benchmark, "overview", form=form, waiting=_waiting(benchmark), **conflicts
    )


def sources_page(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    form = AddSourceForm(request)
    if form.is_valid():
        with refusals_into(form):
            return _started(actor, form, benchmark.name)
    counts = dict(benchmark.items.present().values_list("source_number").annotate(Count("pk")))
    sources = [(source, counts.get(source.number, 0)) for source in sources_of(benchmark)]
    return benchmark_page(
        request, "imports/sources.html", benchmark, "overview", form=form, sources=sources, waiting=_waiting(benchmark)
    )


def _waiting(benchmark: Benchmark) -> QuerySet[Job]:
    return benchmark.jobs.filter(kind=Job.Kind.NEW_VERSION, state=Job.State.PAUSED).order_by("-created_at")


@require_POST
def settle_clash(request: HttpRequest, item_id: int) -> HttpResponse:
    actor = actor_of(request)
    item, form = item_for(actor, item_id, Role.OWNER), ClashForm(request.POST)
    if not form.is_valid():
        raise Refusal("Choose the edit or the file.")
    take_file = form.cleaned_data["take"] == "file"
    version_conflicts.settle(actor, item, form.cleaned_data["base"], take_file=take_file)
    messages.success(request, f"{item.source_id} {'now follows the file' if take_file else 'keeps its edit'}.")
    return redirect("new-version", item.benchmark.name)


def add_media_page(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    form = SourceMediaForm(request, benchmark)
    if form.is_valid():
        with refusals_into(form):
            archive, source = form.cleaned_data["archive"], form.cleaned_data.get("source", "")
            return redirect("job", add_media.start_adding_media(actor, benchmark, archive, source).pk)
    return benchmark_page(request, "imports/add_media.html", benchmark, "overview", form=form)


@require_POST
def check_media_again(request: HttpRequest, name: str) -> HttpResponse:
    actor = actor_of(request)
    jobs.probe_again(actor, benchmark_for(actor, name, Role.OWNER))
    return redirect("benchmark", name)


def _started(actor: Actor, form: VersionForm, name: str) -> HttpResponse:
    given = form.cleaned_data
    return redirect(
        "job", import_jobs.start_import(actor, form.choices(name), given["data_file"], given["media_file"]).pk
    )
