"""A benchmark's illustrations: the contact sheet, the list to regenerate, and the upload of new ones."""

from itertools import islice
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from annotation.http.actors import actor_and_benchmark, actor_of
from annotation.http.downloads import csv_response
from annotation.http.long_requests import use_a_job_if_long
from annotation.http.media import media_response
from annotation.http.selections import selection_in
from annotation.models import Job, Role
from annotation.services.accounts import log
from annotation.services.accounts.access import benchmark_for
from annotation.services.images import first_images, image_states, image_uploads, regenerating
from annotation.services.items import browsing
from annotation.services.items.selecting import listed_items
from annotation.services.jobs import cancelling
from annotation.services.studies.seats import attachments
from annotation.web.common.pages import benchmark_page, refusals_into
from annotation.web.images.forms import ImagesForm

ITEMS_PER_SHEET = 80
_SECONDS_PER_ITEM = 500e-6
_MOST_COUNTED = 10_000


@require_safe
def contact_sheet(request: HttpRequest, name: str) -> HttpResponse:
    actor, state = actor_of(request), request.GET.get("state", "")
    benchmark = benchmark_for(actor, name, Role.ADJUDICATOR)
    wanted = selection_in(request)
    items = image_states.in_state(listed_items(actor, benchmark, wanted), state)
    page = Paginator(items, ITEMS_PER_SHEET).get_page(request.GET.get("page"))
    return benchmark_page(
        request,
        "images/contact_sheet.html",
        benchmark,
        "images",
        page=page,
        standings=image_states.narrowed(image_states.standings_of(list(page)), state, request.GET.get("finding", "")),
        wanted=wanted,
        state=state,
        counts=image_states.state_counts(benchmark),
        findings=browsing.described(image_states.finding_counts(benchmark)),
    )


@require_safe
def download_list(request: HttpRequest, name: str) -> HttpResponseBase:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    also = {"with_findings": "findings" in request.GET, "with_missing": "no_image" in request.GET}
    use_a_job_if_long(request, benchmark, "Making the list of images", benchmark.items.count() * _SECONDS_PER_ITEM)
    rows = regenerating.rows_to_regenerate(actor, benchmark, **also)
    log.record_export(actor, benchmark, "The list of images to regenerate")
    return csv_response(regenerating.as_csv(rows), f"{benchmark.name}-regenerate.csv")


def upload_images(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    form = ImagesForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_into(form):
            return redirect("job", image_uploads.start_upload(actor, benchmark, form.cleaned_data["archive"]).pk)
    # Counting means reading each item.
    waiting, bare = (
        sum(1 for _ in islice(found, _MOST_COUNTED + 1))
        for found in (
            regenerating.to_regenerate(actor, benchmark),
            first_images.all_empty_places(benchmark.items.all()),
        )
    )
    counts = {"waiting": waiting, "bare": bare, "most": _MOST_COUNTED}
    return benchmark_page(request, "images/upload.html", benchmark, "images", form=form, **counts)


def preview_page(request: HttpRequest, job: Job) -> HttpResponse:
    """Show what an upload would change, and apply or cancel it."""
    actor = actor_of(request)
    assert job.benchmark is not None
    if request.method != "POST":
        return benchmark_page(request, "images/preview.html", job.benchmark, "images", job=job)
    if "cancel" in request.POST:
        cancelling.cancel(actor, job)
        return redirect("images", job.benchmark.name)
    leave = image_uploads.ImagePermissions("replace_accepted" in request.POST, "close_proposals" in request.POST)
    image_uploads.go_on(actor, job, leave)
    return redirect("job", job.pk)


@require_safe
def attachment(request: HttpRequest, seat: UUID, sha256: str) -> HttpResponseBase:
    return media_response(request, attachments.attached(actor_of(request), seat, sha256))
