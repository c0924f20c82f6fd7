"""The page of a model task's job: its results, its trial, its failed replies, and how to go on."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotation.domain.errors import NotFound, Refusal
from annotation.domain.selection import Selection
from annotation.http.actors import actor_of
from annotation.http.long_requests import use_a_job_if_long
from annotation.http.media import media_response
from annotation.http.selections import query_pairs
from annotation.models import Benchmark, Job, ModelCall, Output, Role
from annotation.services.accounts.access import row_for
from annotation.services.items.selecting import selected
from annotation.services.jobs import jobs
from annotation.services.model_calls import plans, task_jobs
from annotation.services.model_tasks import task_named
from annotation.web.common.pages import benchmark_page

_SECONDS_PER_ROW = 3e-3
"""This allows for a dozen calls for each, as in several languages or option orders."""


def task_job_page(request: HttpRequest, job: Job) -> HttpResponse:
    assert job.benchmark is not None
    task_class, order, result = task_named(job.arguments["task"]), task_jobs.order_of(job), job.result
    query = urlencode([("like", job.pk), *query_pairs(request, order.selection)])
    context: dict[str, Any] = {
        "job": job,
        "order": order,
        "task": task_class.facts(),
        "form_url": f"{reverse('model-task', args=[job.benchmark.name, task_class.name])}?{query}",
        "calls": list(task_jobs.call_sentences(result)) if result and job.is_over else [],
    }
    if job.is_over and result.get("is_stored"):
        links = task_class.links(job.benchmark, result)
        context["sentences"] = list(task_class.describe(result))
        context["links"] = [(label, reverse(route, args=arguments)) for label, route, arguments in links]
    if order.is_trial and job.state == Job.State.DONE:
        # The endpoint may have been withdrawn since, or the reader may be an adjudicator.
        with suppress(Refusal):
            context["plan"] = plans.plan_of(_task_again(request, job, is_whole=True))
    return benchmark_page(request, "model_tasks/job.html", job.benchmark, task_class.tab, **context)


@require_POST
def repeat(request: HttpRequest, job_id: UUID) -> HttpResponse:
    """Start a job's order again, or after its trial on all items. Only what has no stored reply is asked."""
    actor = actor_of(request)
    job = jobs.job_for(actor, job_id)
    jobs.require_steering(actor, job)
    if job.kind != Job.Kind.MODEL_TASK:
        raise Refusal("This job makes no calls to a model.")
    return redirect("job", task_jobs.start(_task_again(request, job, is_whole="whole" in request.POST)).pk)


def plan_by_job_if_long(request: HttpRequest, benchmark: Benchmark, selection: Selection) -> None:
    """Leave the planning of many calls to a job. A plan writes out each request, for an item or for a run's output."""
    rows = selected(benchmark, selection).count() + Output.objects.filter(run__benchmark=benchmark).count()
    use_a_job_if_long(request, benchmark, "Planning the calls", rows * _SECONDS_PER_ROW)


def _task_again(request: HttpRequest, job: Job, *, is_whole: bool) -> task_jobs.AnyTask:
    assert job.benchmark is not None
    actor, order = actor_of(request), task_jobs.order_of(job)
    jobs.require_steering(actor, job)
    plan_by_job_if_long(request, job.benchmark, order.selection)
    order = replace(order, is_trial=order.is_trial and not is_whole)
    return task_jobs.prepare(actor, job.benchmark, task_named(job.arguments["task"]), order)


@require_safe
def call_image(request: HttpRequest, call_id: int) -> HttpResponseBase:
    call = row_for(actor_of(request), ModelCall.objects.select_related("image").filter(pk=call_id), Role.ADJUDICATOR)
    if call.image is None:
        raise NotFound("There is no such file.")
    return media_response(request, call.image, thumbnail=True)
