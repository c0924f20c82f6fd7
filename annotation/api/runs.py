"""The routes for runs, the leaderboard and suspects. They reply as the commands do with --json."""

import json
from uuid import UUID

from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import fields
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.api.export_shapes import Building
from annotation.api.parameters import validated
from annotation.api.serializers import ErrorReply, Shape
from annotation.domain.errors import NotFound, Refusal
from annotation.domain.progress import no_progress
from annotation.domain.replies.scorers import SCORERS
from annotation.http.actors import actor_and_benchmark, actor_of
from annotation.http.job_replies import accepted, stored_reply
from annotation.http.long_requests import may_become_a_job, report_by_job_if_long, use_a_job_if_long
from annotation.models import Job, Role
from annotation.services.accounts.access import named
from annotation.services.jobs import jobs, request_jobs, uploads
from annotation.services.reporting import workload
from annotation.services.runs import output_imports, run_reports, runs, suspects
from annotation.services.runs.leaderboard import BoardChoices, board_of
from annotation.services.runs.leaderboard_json import board_json

_REPLIES = {
    200: OpenApiTypes.OBJECT,
    202: OpenApiResponse(
        Building, "Only with the header Prefer: respond-async. Request the Location address after Retry-After seconds"
    ),
    **dict.fromkeys((400, 401, 403, 404, 413, 415, 429), ErrorReply),
}
_SECONDS_PER_SUSPECT = 60e-6


def _optional(help_text: str) -> fields.CharField:
    return fields.CharField(default="", allow_blank=True, max_length=200, help_text=help_text)


class OutputsRequest(Shape):
    name = fields.CharField(
        help_text="The run's name. If a run has this name, the outputs or verdicts are added to it."
    )
    file = fields.FileField(
        required=False, help_text="A file of outputs in any supported layout, or a zip of a folder of such files."
    )
    outputs = fields.JSONField(
        required=False, help_text="The outputs as rows, such as {id, reply, verdict}. Send these instead of a file."
    )
    scorer = _optional(", ".join(SCORERS))
    field = _optional("The column that holds the model's replies.")
    map = fields.ListField(
        child=fields.CharField(max_length=400),
        default=list,
        help_text="Which column holds which field, each written as FIELD=COLUMN.",
    )
    layout = _optional("The file's layout. Leave it empty, and Earmark detects it.")
    judge = _optional("A name for the judge whose verdicts these are.")
    scale = _optional("If the judge gave scores, their scales, such as correctness:1-5.")
    pass_mark = fields.FloatField(required=False, help_text="The lowest score from the judge that counts as correct.")
    language = _optional("The language in which the model was asked.")
    part = _optional("The task or file of the benchmark that the outputs answer.")
    source = _optional("The source that the outputs answer, if their ids fit several sources.")  # type: ignore[assignment]
    inputs = _optional("What the model was given: both, audio, images, none, silence or noise.")
    options = _optional("How many options the model was offered.")
    repeats = fields.IntegerField(required=False, help_text="The number of replies to each item. The majority counts.")
    step_by_step = fields.BooleanField(default=False, help_text="The model was told to reason before it answered.")
    transcriber = _optional("In a cascade, the model whose transcripts were given in place of the clips.")
    model = _optional("The plain run of the same model, for comparison.")
    release = _optional("The number of the release that the model was run on, or latest.")
    bundle = _optional(
        "The id of the export that the model was run on, from manifest.json. A harness's log includes it."
    )
    simulated = fields.BooleanField(default=False)
    encoding = _optional("The encoding of a text file that is not UTF-8, such as cp1252.")
    zip_encoding = _optional("The encoding of the file names in a zip, if they are not UTF-8, such as cp850.")
    sheet = _optional("The sheet to read, if a workbook has several.")


class BoardQuery(Shape):
    by = _optional("Also give the figures for each value of this tag.")
    language = _optional("Count only what was asked in this language.")
    scorer = _optional("Use this scorer for every run, instead of each run's own.")
    against = _optional("The row that the others are compared with, for the paired differences.")
    without = fields.ListField(child=fields.CharField(), default=list)
    keys = fields.ChoiceField(["as-asked", "present"], default="as-asked")


class AddOutputs(APIView):
    parser_classes = [MultiPartParser, JSONParser]

    @extend_schema(operation_id="add_outputs", request=OutputsRequest, responses=_REPLIES)
    def post(self, request: Request, benchmark: str) -> HttpResponseBase:
        """Import and score a model's outputs, or add a judge's verdicts. Repeating the request stores nothing new."""
        actor, target = actor_and_benchmark(request._request, benchmark, Role.OWNER)
        given = validated(OutputsRequest, request.data)
        if ("file" in given) == ("outputs" in given):
            raise Refusal("Send either a 'file', or its rows as 'outputs'.", field="file")
        upload = given.get("file") or SimpleUploadedFile("outputs.json", json.dumps(given["outputs"]).encode())
        plan, choices = output_imports.read_wishes(given)
        if may_become_a_job(request._request):
            return accepted(output_imports.start_import(actor, target, plan, choices, upload))
        with uploads.saved(upload) as path:
            return Response(output_imports.import_outputs(actor, target, plan, choices, path, no_progress))


class RunScores(APIView):
    @extend_schema(operation_id="run", responses=_REPLIES)
    def get(self, request: Request, benchmark: str, run: str) -> Response:
        """Get a run's scores, and the outputs that could not be matched to an item."""
        actor, target = actor_and_benchmark(request._request, benchmark, Role.ADJUDICATOR)
        found = named(runs.runs_of(target), run)
        if found is None:
            raise NotFound("There is no such run.")
        report_by_job_if_long(request._request, found)
        return Response(run_reports.report_on_run(actor, found).to_json())


class Leaderboard(APIView):
    @extend_schema(operation_id="leaderboard", parameters=[BoardQuery], responses=_REPLIES)
    def get(self, request: Request, benchmark: str) -> Response:
        """Get the leaderboard, which compares people and models on the same items."""
        actor, target = actor_and_benchmark(request._request, benchmark, Role.ADJUDICATOR)
        asked = validated(BoardQuery, request.query_params)
        choices = BoardChoices(by_present_keys=asked.pop("keys") == "present", tag=asked.pop("by"), **asked)
        report_by_job_if_long(request._request, target)
        return Response(board_json(board_of(actor, target, choices)))


class SuspectsView(APIView):
    @extend_schema(operation_id="suspects", responses=_REPLIES)
    def get(self, request: Request, benchmark: str) -> Response:
        """List items with their margins, starting with the item whose key is most likely to be wrong."""
        actor, target = actor_and_benchmark(request._request, benchmark, Role.ADJUDICATOR)
        seconds = workload.seconds_to_report(target) + target.items.count() * _SECONDS_PER_SUSPECT
        use_a_job_if_long(request._request, target, "Listing the suspects", seconds)
        found = suspects.suspects_of(actor, target)
        return Response({"items": [suspect.to_json() for suspect in found]})


class JobReply(APIView):
    @extend_schema(operation_id="job", responses=_REPLIES)
    def get(self, request: Request, job_id: UUID) -> HttpResponseBase:
        """Get the reply to a request that a job has taken over. The status is 202 until it is ready."""
        job = jobs.job_for(actor := actor_of(request._request), job_id)
        if job.kind != Job.Kind.OUTPUTS:
            request_jobs.require_author(actor, job)
        if job.has_ended_early or job.is_paused:
            raise Refusal(job.error or job.result["doubt"], field=job.result.get("setting"))
        if not job.is_over:
            return accepted(job)
        return Response(job.result) if job.kind == Job.Kind.OUTPUTS else stored_reply(actor, job)


urlpatterns = [
    path("jobs/<uuid:job_id>/", JobReply.as_view(), name="api-job"),
    path("benchmarks/<str:benchmark>/runs/", AddOutputs.as_view(), name="api-add-outputs"),
    path("benchmarks/<str:benchmark>/runs/<str:run>/", RunScores.as_view(), name="api-run"),
    path("benchmarks/<str:benchmark>/leaderboard/", Leaderboard.as_view(), name="api-leaderboard"),
    path("benchmarks/<str:benchmark>/suspects/", SuspectsView.as_view(), name="api-suspects"),
]
