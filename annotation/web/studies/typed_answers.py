"""Collect a baseline's typed answers, and go on to one of the ways to have them marked."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.http.actors import actor_and_study
from annotation.http.downloads import attachment_headers
from annotation.http.long_requests import progress_of, use_a_job_if_long
from annotation.kinds.marking import Marking
from annotation.models import Role
from annotation.services.reporting.workload import answers_in
from annotation.services.runs import typed_runs

_SECONDS_PER_ANSWER = 2e-3


@require_POST
def collect(request: HttpRequest, name: str) -> HttpResponse:
    actor, study = actor_and_study(request, name, Role.OWNER)
    use_a_job_if_long(request, study.benchmark, "Collecting the typed answers", answers_in(study) * _SECONDS_PER_ANSWER)
    run = typed_runs.collect(actor, study, progress_of(request)).run
    then, benchmark = request.POST.get("then"), study.benchmark.name
    if then == "download":
        headers = attachment_headers(f"{run.name}.jsonl")
        return HttpResponse(typed_runs.as_file(actor, run), "application/jsonl; charset=utf-8", headers=headers)
    if then == "people":
        return redirect(
            f"{reverse('new-study', args=[benchmark])}?{urlencode({'kind': Marking.name, 'run': run.name})}"
        )
    if then == "judge":
        return redirect(f"{reverse('model-task', args=[benchmark, 'judge'])}?{urlencode({'run': run.name})}")
    return redirect("run", run.pk)
