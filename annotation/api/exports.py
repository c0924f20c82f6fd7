"""The routes from which an evaluation harness fetches exports and releases."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.http import HttpResponseBase, QueryDict
from django.shortcuts import redirect, render
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.api import export_shapes as shapes
from annotation.api.parameters import validated
from annotation.api.views import PROBLEMS
from annotation.domain.errors import Refusal
from annotation.domain.selection import Selection, tag_conditions
from annotation.http.actors import actor_of
from annotation.http.exports import export_response, why_empty
from annotation.http.long_requests import may_become_a_job, use_a_job_if_long
from annotation.http.selections import selection_in
from annotation.models import Job, Role
from annotation.services.exports import exporting, release_changes, releases
from annotation.services.exports.bundles import Export
from annotation.services.exports.choices import ExportChoices

_DOWNLOADS: dict[Any, Any] = {
    (200, "*/*"): OpenApiResponse(OpenApiTypes.BINARY, "The data file, or a zip"),
    202: OpenApiResponse(
        shapes.Building, "A job is building the export. Request the Location address after Retry-After seconds"
    ),
    (206, "*/*"): OpenApiResponse(OpenApiTypes.BINARY, "The bytes that the Range header asks for"),
    304: OpenApiResponse(description="The export has not changed since the version in If-None-Match"),
    412: OpenApiResponse(description="The export is not the version in If-Match"),
    416: OpenApiResponse(description="The Range header asks for bytes beyond the end of the file"),
    **PROBLEMS,
}


class _AnyAccept(DefaultContentNegotiation):
    """Ignores the Accept header, because the reply is a file whatever the client asks for."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> Any:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


class ExportBenchmark(APIView):
    content_negotiation_class = _AnyAccept

    def handle_exception(self, exc: Exception) -> Any:
        # The export page's form comes here too, and its user is owed a page.
        reply = super().handle_exception(exc)
        if _is_from_a_page(self.request) and reply.status_code in (400, 404):
            back = reverse("export", args=[self.kwargs["benchmark"]]) if reply.status_code == 400 else ""
            context = {
                "title": "The items cannot be exported with these options",
                "message": reply.data["detail"],
                "back": back,
            }
            return render(self.request._request, "common/problem.html", context, status=reply.status_code)
        return reply

    @extend_schema(operation_id="export", parameters=[shapes.ExportQuery], responses=_DOWNLOADS)
    def get(self, request: Request, benchmark: str) -> HttpResponseBase:
        """Download a benchmark's validated items.

        The header X-Earmark-Items counts them, and X-Earmark-Left-Out counts the other items by reason.
        """
        asked = validated(shapes.ExportQuery, request.query_params)
        choices = ExportChoices.from_arguments(asked, _selection(request, asked))
        actor, follows_jobs = actor_of(request._request), _is_from_a_page(request) or may_become_a_job(request._request)
        result = exporting.request_export(
            actor, benchmark, choices, with_media=asked["media"], follows_jobs=follows_jobs
        )
        return _reply(request, benchmark, result, asked["media"])


class BuiltExport(APIView):
    content_negotiation_class = _AnyAccept

    @extend_schema(operation_id="built_export", parameters=[shapes.MediaQuery], responses=_DOWNLOADS)
    def get(self, request: Request, benchmark: str, job_id: UUID) -> HttpResponseBase:
        """Download the export that a background job builds. The status is 202 until it is ready."""
        result = exporting.built_by(actor_of(request._request), benchmark, job_id)
        return _reply(request, benchmark, result, validated(shapes.MediaQuery, request.query_params)["media"])


class Releases(APIView):
    @extend_schema(operation_id="releases", responses={200: shapes.ReleaseList, **PROBLEMS})
    def get(self, request: Request, benchmark: str) -> Response:
        """List a benchmark's releases, newest first."""
        listed = releases.releases_of(exporting.exportable(actor_of(request._request), benchmark))
        return Response({"releases": list(map(releases.summary_of, listed))})


class ReleaseChanges(APIView):
    @extend_schema(
        operation_id="changes",
        parameters=[shapes.ChangesQuery],
        responses={200: shapes.ChangesReply, 202: shapes.Building, **PROBLEMS},
    )
    def get(self, request: Request, benchmark: str, release: str) -> Response:
        """List how a release differs from the import or from an earlier release, and why."""
        found = exporting.exportable(actor := actor_of(request._request), benchmark)
        shown = exporting.release_named(found, release)
        earlier = releases.earlier_than(shown, validated(shapes.ChangesQuery, request.query_params)["since"])
        # A job has an author, which an export token is not.
        if may_become_a_job(request._request) and actor.has_role(found.pk, Role.OWNER):
            seconds = release_changes.seconds_to_compare(shown, earlier)
            use_a_job_if_long(request._request, found, "Listing the changes", seconds)
        return Response(release_changes.as_json(release_changes.changes_since(shown, earlier)))


def _selection(request: Request, asked: Mapping[str, Any]) -> Selection:
    page = selection_in(request._request, QueryDict(asked["selection"]))
    return replace(
        page,
        tags=page.tags + tag_conditions(asked["only"]),
        ids=(*(page.ids or ()), *asked["id"]) or None,
        statuses=(*page.statuses, *asked["status"]),
        findings=(*page.findings, *asked["finding"]),
    )


def _is_from_a_page(request: Request) -> bool:
    return "text/html" in request.headers.get("Accept", "") and "Authorization" not in request.headers


def _reply(request: Request, benchmark: str, result: Export | Job, with_media: bool) -> HttpResponseBase:
    if isinstance(result, Export):
        # A script reads the counts in the headers. A person would just get an empty file.
        if not result.items and _is_from_a_page(request):
            raise Refusal(why_empty(result))
        reply = export_response(request._request, result, with_media=with_media)
        if request.method == "GET" and reply.status_code in (200, 206):
            exporting.record_handover(actor_of(request._request), result)
        return reply
    if result.has_ended_early:
        raise Refusal(result.error)
    if _is_from_a_page(request):
        return redirect("job", result.pk)
    location = reverse("api-built-export", args=[benchmark, result.pk]) + "?media=1" * with_media
    said = {"detail": "This export is being built. Request it again at its location.", "location": location}
    return Response(
        said | {"done": result.done, "total": result.total}, 202, headers={"Location": location, "Retry-After": "2"}
    )


urlpatterns = [
    path("benchmarks/<str:benchmark>/export/", ExportBenchmark.as_view(), name="api-export"),
    path("benchmarks/<str:benchmark>/export/<uuid:job_id>/", BuiltExport.as_view(), name="api-built-export"),
    path("benchmarks/<str:benchmark>/releases/", Releases.as_view(), name="api-releases"),
    path("benchmarks/<str:benchmark>/releases/<slug:release>/changes/", ReleaseChanges.as_view(), name="api-changes"),
]
