"""Uploads, and the pages that follow their jobs."""

from pathlib import PurePosixPath
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import HttpResponseClientRefresh

from annotation.domain.text import MAX_NAME_LENGTH
from annotation.http.actors import actor_of
from annotation.models import Job, Role
from annotation.services import browsing, importing, jobs, restocking
from annotation.services.access import benchmark_for, require_admin
from annotation.web.import_forms import AddMediaForm, ImportForm
from annotation.web.pages import benchmark_page, form_status, refusals_into


def import_benchmark(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    require_admin(actor)
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        given = form.cleaned_data
        name = given["name"] or PurePosixPath(given["data_file"].name).stem[:MAX_NAME_LENGTH]
        choices = importing.ImportChoices(name, given["format"], given["language"], given["dry_run"])
        with refusals_into(form):
            return redirect("job", importing.start_import(actor, choices, given["data_file"], given["media_file"]).pk)
    return render(request, "import.html", {"form": form}, status=form_status(form))


def add_media(request: HttpRequest, name: str) -> HttpResponse:
    actor = actor_of(request)
    benchmark = benchmark_for(actor, name, Role.OWNER)
    form = AddMediaForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_into(form):
            return redirect("job", restocking.start_adding_media(actor, benchmark, form.cleaned_data["archive"]).pk)
    return benchmark_page(request, "add_media.html", benchmark, "overview", form=form)


@require_safe
def job_page(request: HttpRequest, job_id: UUID) -> HttpResponse:
    job = jobs.job_for(actor_of(request), job_id)
    if "HX-Request" in request.headers:
        return HttpResponseClientRefresh() if job.is_over else render(request, "parts/job.html", {"job": job})
    if job.state == Job.State.DONE and job.benchmark and job.kind != Job.Kind.ADD_MEDIA:
        return redirect("benchmark", job.benchmark.name)
    return render(request, "job.html", {"job": job, "findings": browsing.described(job.result.get("findings", {}))})


@require_POST
def check_media_again(request: HttpRequest, name: str) -> HttpResponse:
    actor = actor_of(request)
    jobs.probe_again(actor, benchmark_for(actor, name, Role.OWNER))
    return redirect("benchmark", name)
