"""The views that upload translations, and download what is left to translate."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from annotation.domain.errors import Refusal
from annotation.http.actors import actor_and_benchmark, actor_of
from annotation.http.downloads import attachment_headers
from annotation.http.long_requests import progress_of, use_a_job_if_long
from annotation.models import Job, Role
from annotation.services.accounts import log
from annotation.services.items import browsing
from annotation.services.jobs import cancelling
from annotation.services.translations import translation_uploads, translation_worklists
from annotation.services.translations.translation_uploads import UploadChoices
from annotation.services.translations.translation_worklists import USUAL_STATES
from annotation.web.common.pages import benchmark_page, refusals_into
from annotation.web.imports.source_forms import ask_for_source
from annotation.web.translations.forms import UploadForm, WorklistForm

_CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/x-ndjson"}
_SECONDS_PER_ROW = 400e-6


def upload(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    form = UploadForm(request.POST or None, request.FILES or None)
    ask_for_source(form, request, benchmark, "Source that the file translates", "Detect it from the file")
    if form.is_valid():
        choices = UploadChoices(**{name: value for name, value in form.cleaned_data.items() if name != "file"})
        with refusals_into(form):
            return redirect(
                "job", translation_uploads.start_upload(actor, benchmark, form.cleaned_data["file"], choices).pk
            )
    return benchmark_page(request, "translations/upload.html", benchmark, "translations", form=form)


def upload_page(request: HttpRequest, job: Job) -> HttpResponse:
    """Show a translation upload's progress, preview or report, and apply or cancel the upload."""
    actor = actor_of(request)
    assert job.benchmark is not None
    if request.method != "POST":
        findings = browsing.described(job.result.get("findings", {}))
        return benchmark_page(
            request, "translations/job.html", job.benchmark, "translations", job=job, findings=findings
        )
    if "cancel" in request.POST:
        cancelling.cancel(actor, job)
        return redirect("translations", job.benchmark.name)
    ticked = {name: name in request.POST for name in ("overwrite_edits", "replace_accepted")}
    translation_uploads.go_on(actor, job, **ticked, typed_name=request.POST.get("name", ""))
    return redirect("job", job.pk)


@require_safe
def download(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    initial = {"state": USUAL_STATES, "language": request.GET.get("language", "")}
    form = WorklistForm(request.GET if "kind" in request.GET else None, initial=initial)
    if form.is_valid():
        given = form.cleaned_data
        use_a_job_if_long(
            request, benchmark, "Making the list to translate", benchmark.items.count() * _SECONDS_PER_ROW
        )
        with refusals_into(form):
            wanted = given["language"], given["state"], given["kind"]
            listed = translation_worklists.worklist(actor, benchmark, *wanted, progress_of(request))
            if not listed.states:
                raise Refusal("No translation into that language is in these states, so there is nothing to download.")
            log.record_export(actor, benchmark, f"The list to translate, {listed.name}")
            headers = attachment_headers(listed.name)
            return HttpResponse(listed.data, _CONTENT_TYPES[given["kind"]], headers=headers)
    languages = browsing.translated_languages(benchmark)
    return benchmark_page(
        request, "translations/download.html", benchmark, "translations", form=form, languages=languages
    )
