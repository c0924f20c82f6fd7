"""The page that starts any model task. Nothing is sent until the person has seen the plan of this very order."""

import hashlib
import json
from dataclasses import replace
from pkgutil import resolve_name

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from annotation.domain.errors import NotFound
from annotation.domain.selection import ALL_ITEMS
from annotation.http.actors import actor_and_benchmark
from annotation.models import Benchmark, Job, Role
from annotation.services.accounts.access import Actor
from annotation.services.items import selecting
from annotation.services.jobs import overview
from annotation.services.model_calls import plans, task_jobs
from annotation.services.model_calls.tasks import TaskOrder
from annotation.services.model_tasks import all_tasks, task_named
from annotation.web.common.pages import benchmark_page, refusals_into
from annotation.web.common.selections import page_selection
from annotation.web.model_tasks.forms import TaskForm
from annotation.web.model_tasks.job_pages import plan_by_job_if_long

_JOBS_LISTED = 5


@require_http_methods(["GET", "HEAD", "POST"])
def start_page(request: HttpRequest, name: str, task: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    task_class = task_named(task)
    earlier = _earlier_order(actor, benchmark, task, request.GET.get("like", ""))
    form_class: type[TaskForm] = resolve_name(task_class.form_class)
    form = form_class(request.POST or None, actor, benchmark, task_class, request.GET, earlier)
    chosen = page_selection(request, benchmark) if task_class.takes_selection else None
    plan, mark = None, ""
    if form.is_valid():
        plan_by_job_if_long(request, benchmark, chosen.selection if chosen else ALL_ITEMS)
        with refusals_into(form):
            order = form.order(chosen.selection if chosen else ALL_ITEMS)
            prepared = task_jobs.prepare(actor, benchmark, task_class, order)
            mark = _mark_of(prepared)
            if request.POST.get("planned") == mark and {"start", "trial"} & set(request.POST):
                order = replace(order, is_trial="trial" in request.POST)
                return redirect("job", task_jobs.start(task_jobs.prepare(actor, benchmark, task_class, order)).pk)
            selecting.require_known(benchmark, order.selection)
            plan = plans.plan_of(prepared)
    jobs = benchmark.jobs.filter(kind=Job.Kind.MODEL_TASK, arguments__task=task).defer("result")
    context = {
        "task": task_class.facts(),
        "modes": [each.facts() for each in all_tasks().values() if each.family and each.family == task_class.family],
        "chosen": chosen,
        "plan": plan,
        "mark": mark,
        "has_changed": plan and {"start", "trial"} & set(request.POST),
        "jobs": jobs.order_by("-created_at")[:_JOBS_LISTED],
    }
    return benchmark_page(request, "model_tasks/start.html", benchmark, task_class.tab, form=form, **context)


def _earlier_order(actor: Actor, benchmark: Benchmark, task: str, job_id: str) -> TaskOrder | None:
    if not job_id:
        return None
    job = overview.job_named(actor, job_id)
    if job.benchmark_id != benchmark.pk or job.kind != Job.Kind.MODEL_TASK or job.arguments["task"] != task:
        raise NotFound("There is no such job of this task.")
    return task_jobs.order_of(job)


def _mark_of(task: task_jobs.AnyTask) -> str:
    """Return a hash of the order and of where it goes, which changes whenever its plan must be read again."""
    where = [(each.url, each.model) for each in task.endpoints.values()]
    return hashlib.sha256(json.dumps([task.order.to_json(), where]).encode()).hexdigest()
