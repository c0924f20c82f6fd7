"""The annotator's page, and media for annotators and staff."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_safe

from annotation.http.actors import actor_of
from annotation.http.downloads import media_response
from annotation.models import Role
from annotation.services import answering, assets
from annotation.services.access import benchmark_for


@require_safe
@ensure_csrf_cookie
def annotate(request: HttpRequest, name: str) -> HttpResponse:
    """An empty frame. Its script fills it from the API, so that there is one allow-list."""
    enrolment = answering.enrolment_for(actor_of(request), name)
    context = {
        "study_name": enrolment.study.name,
        "person_name": enrolment.person.name,
        "must_listen": enrolment.study.must_listen,
        "desk": enrolment.pk,
    }
    return render(request, f"kinds/{enrolment.study.kind_name}/annotate.html", context)


@require_safe
def seat_media(request: HttpRequest, seat: UUID, slot: int) -> HttpResponseBase:
    return media_response(request, answering.media_of(actor_of(request), seat, slot))


@require_safe
def asset_media(request: HttpRequest, name: str, sha256: str) -> HttpResponseBase:
    actor = actor_of(request)
    return media_response(request, assets.asset_for(actor, benchmark_for(actor, name, Role.ADJUDICATOR), sha256))
