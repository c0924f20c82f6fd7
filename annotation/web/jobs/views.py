"""The page that follows a job, and asks what a paused import wants to know."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_safe
from django_htmx.http import HttpResponseClientRefresh

from annotation.domain.errors import NotFound
from annotation.domain.text import letter
from annotation.formats.parts.column_maps import ColumnMap
from annotation.http.actors import actor_of
from annotation.http.job_replies import stored_reply
from annotation.http.media import media_response
from annotation.models import Job
from annotation.services.accounts.access import Actor
from annotation.services.images import image_uploads
from annotation.services.imports import building, import_jobs
from annotation.services.items import assets, browsing
from annotation.services.jobs import cancelling, jobs, request_jobs, uploads
from annotation.web.building.views import sample_page
from annotation.web.common.encoding_forms import encoding_page
from annotation.web.common.long_requests import address_of, is_a_page
from annotation.web.common.pages import form_status
from annotation.web.comparisons.views import after_preferences
from annotation.web.images.views import preview_page
from annotation.web.imports.mapping_form import MappingForm
from annotation.web.model_tasks.job_pages import task_job_page
from annotation.web.runs.views import after_import
from annotation.web.translations.files import upload_page


@require_http_methods(["GET", "HEAD", "POST"])
def job_page(request: HttpRequest, job_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    job = jobs.job_for(actor, job_id)
    if job.kind == Job.Kind.REQUEST and "HX-Request" not in request.headers and request.method != "POST":
        return _request_page(request, actor, job)
    step = job.result.get("step", "") if job.is_paused else ""
    if step == uploads.ENCODING and "HX-Request" not in request.headers and "cancel" not in request.POST:
        return encoding_page(request, job)
    if "encoding" in request.POST and "cancel" not in request.POST:
        # A second click on that page must not answer the job's next question.
        return redirect("job", job.pk)
    if job.kind == Job.Kind.MODEL_TASK and "HX-Request" not in request.headers:
        return task_job_page(request, job)
    if job.kind == Job.Kind.TRANSLATIONS and "HX-Request" not in request.headers:
        return upload_page(request, job)
    if step == image_uploads.PREVIEW and "HX-Request" not in request.headers:
        return preview_page(request, job)
    if step == building.PREVIEW and "HX-Request" not in request.headers and "cancel" not in request.POST:
        return sample_page(request, job, _sample(job))
    form = _mapping_form(request, job) if step == import_jobs.MAPPING else None
    if request.method == "POST" and _steered(request, actor, job, form):
        return _after_cancelling(job) if "cancel" in request.POST else redirect("job", job.pk)
    if "HX-Request" in request.headers:
        return (
            HttpResponseClientRefresh()
            if job.is_over or job.is_paused
            else render(request, "parts/job.html", {"job": job})
        )
    if job.state == Job.State.DONE and job.kind == Job.Kind.OUTPUTS:
        return after_import(request, job)
    if job.state == Job.State.DONE and job.kind == Job.Kind.PREFERENCES:
        return after_preferences(request, job)
    if job.state == Job.State.DONE and job.kind == Job.Kind.RELEASE and job.benchmark:
        return redirect("release", job.benchmark.name, job.result["release"])
    if job.state == Job.State.DONE and job.kind == Job.Kind.DUPLICATES and job.benchmark:
        query = {"against": job.result["against"]} if job.result["against"] else None
        return redirect(reverse("duplicates", args=[job.benchmark.name], query=query))
    if job.state == Job.State.DONE and job.kind in (Job.Kind.STUDY, Job.Kind.STUDY_CHANGE):
        return redirect("study", job.result["study"])
    if job.state == Job.State.DONE and job.kind == Job.Kind.BULK_CHANGE and job.benchmark:
        messages.success(request, job.result["summary"])
        return redirect("items", job.benchmark.name)
    is_plain = job.kind in (Job.Kind.PROBE, Job.Kind.REBUILD, Job.Kind.IMPORT, Job.Kind.BUILD) and not job.result.get(
        "notes"
    )
    if job.state == Job.State.DONE and job.benchmark and is_plain:
        return redirect("benchmark", job.benchmark.name)
    context = {
        "job": job,
        "findings": browsing.described(job.result.get("findings", {})),
        "may_steer": import_jobs.may_steer(actor, job),
    }
    if form:
        return render(request, "jobs/mapping.html", context | _sample(job) | {"form": form}, status=form_status(form))
    return render(request, "jobs/version.html" if step else "jobs/job.html", context)


@require_safe
def sample_media(request: HttpRequest, job_id: UUID, sha256: str) -> HttpResponseBase:
    return media_response(request, import_jobs.sampled_asset(jobs.job_for(actor_of(request), job_id), sha256))


@require_safe
def job_file(request: HttpRequest, job_id: UUID) -> HttpResponseBase:
    job = jobs.job_for(actor := actor_of(request), job_id)
    if is_a_page(job):
        raise NotFound("This job made a page, and no file.")
    return stored_reply(actor, job)


def _request_page(request: HttpRequest, actor: Actor, job: Job) -> HttpResponse:
    """Show the progress of a long request. Then go where its view leads, or offer its file."""
    if "location" in job.result:
        for level, message in job.result["messages"] if request_jobs.is_by(actor, job) else ():
            messages.add_message(request, level, message)
        return HttpResponseRedirect(job.result["location"])
    if is_a_page(job):
        return HttpResponseRedirect(address_of(job, with_reply=True))
    context = {"job": job, "is_theirs": request_jobs.is_by(actor, job), "may_steer": import_jobs.may_steer(actor, job)}
    return render(request, "jobs/request.html", context)


def _mapping_form(request: HttpRequest, job: Job) -> MappingForm:
    return MappingForm(request.POST or None, job.result["columns"], ColumnMap(**job.result["mapping"]))


def _steered(request: HttpRequest, actor: Actor, job: Job, form: MappingForm | None) -> bool:
    """Cancel, map or approve a job as the user asked. Return False if the form has errors.

    A second click finds that the job has moved on, and does nothing.
    """
    if "cancel" in request.POST:
        cancelling.cancel(actor, job)
    elif form:
        if not form.is_valid():
            return False
        # What has not been previewed is shown first, whichever button was pressed.
        is_final = "confirm" in request.POST and not form.has_changed() and "sample" in job.result
        import_jobs.set_mapping(actor, job, form.mapping(), is_final=is_final)
    elif job.is_paused and "digest" in request.POST:
        import_jobs.approve(actor, job, request.POST["digest"], request.POST.get("name", ""))
    return True


def _after_cancelling(job: Job) -> HttpResponse:
    form = "build" if job.kind == Job.Kind.BUILD else "import"
    return redirect("benchmark", job.benchmark.name) if job.benchmark else redirect(form)


def _sample(job: Job) -> dict[str, Any]:
    contents = import_jobs.sampled_contents(job)
    sample = [
        item | {"content": content, "options": [(letter(n), option) for n, option in enumerate(content.options)]}
        for item, content in zip(job.result.get("sample", []), contents, strict=True)
    ]
    return {"sample": sample, "assets": assets.assets_of(contents)}
