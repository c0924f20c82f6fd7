"""A run: its upload, its scores and its outputs."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from annotation.domain.changes import changes_between
from annotation.domain.errors import Refusal
from annotation.domain.text import counted, letter
from annotation.http.actors import actor_and_benchmark, actor_of
from annotation.http.long_requests import report_by_job_if_long
from annotation.models import Job, Output, Role
from annotation.services.runs import output_imports, run_reports, runs
from annotation.services.runs.run_methods import methods_of_run
from annotation.services.runs.run_reports import RunReport
from annotation.web.common.pages import benchmark_page, page_of, refusals_into
from annotation.web.imports.source_forms import ask_for_source
from annotation.web.runs.forms import OutputsForm, RunForm


def add_run(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    initial = {"name": request.GET.get("run", ""), "inputs": request.GET.get("inputs", "")}
    form = OutputsForm(request.POST or None, request.FILES or None, initial=initial)
    ask_for_source(form, request, benchmark, "Source that the model was run on", "Detect it from the file")
    if form.is_valid():
        with refusals_into(form):
            wishes = output_imports.read_wishes(form.cleaned_data)
            return redirect("job", output_imports.start_import(actor, benchmark, *wishes, form.cleaned_data["file"]).pk)
    return benchmark_page(request, "runs/add.html", benchmark, "models", form=form)


def after_import(request: HttpRequest, job: Job) -> HttpResponse:
    done = job.result
    judges = f" It holds verdicts or scores by {', '.join(done['judged_by'])}." if done["judged_by"] else ""
    messages.success(request, f"Read {counted(done['read'], 'output')}, of which {done['added']:,} were added.{judges}")
    for note in done["notes"][:10]:
        messages.info(request, note)
    return redirect("run", done["run_id"])


@require_safe
def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    report = _report(request, run_id)
    run = report.run
    return _page(
        request,
        "runs/run.html",
        report,
        methods=methods_of_run(report, run.benchmark.name),
        job=run.benchmark.jobs.filter(pk=run.asked_with["job"]).only("pk").first() if run.asked_with else None,
        form=RunForm(initial={"scorer": run.scorer, "model": run.model}),
    )


@require_safe
def output_list(request: HttpRequest, run_id: int) -> HttpResponse:
    report = _report(request, run_id)
    shown, grader, mark = (request.GET.get(name, "") for name in ("show", "by", "mark"))
    page = page_of(request, report.listed(shown, grader, mark))
    rows = [_row(report, output) for output in run_reports.outputs_with(page)]
    wanted = {"shown": shown, "grader": grader, "mark": mark}
    return _page(request, "runs/outputs.html", report, page=page, rows=rows, lists=run_reports.LISTS, **wanted)


@require_safe
def missing_items(request: HttpRequest, run_id: int) -> HttpResponse:
    report = _report(request, run_id)
    language = request.GET.get("language") or next(iter(report.missing))
    if language not in report.missing:
        raise Refusal(f"The run's languages are: {', '.join(report.missing)}.")
    page = page_of(request, report.missing[language])
    return _page(request, "runs/missing.html", report, page=page, items=run_reports.items_with(page), language=language)


@require_POST
def change_run(request: HttpRequest, run_id: int) -> HttpResponse:
    actor = actor_of(request)
    run, form = runs.run_for(actor, run_id, Role.OWNER), RunForm(request.POST)
    if "delete" in request.POST:
        runs.delete_run(actor, run)
        messages.success(request, f"Deleted {run.label}.")
        return redirect("models", run.benchmark.name)
    if not form.is_valid():
        raise Refusal("Choose a scorer, and give the model a name of at most 80 characters.")
    runs.change_run(actor, run, form.cleaned_data["scorer"], form.cleaned_data["model"])
    messages.success(request, "Saved.")
    return redirect("run", run.pk)


def _report(request: HttpRequest, run_id: int) -> RunReport:
    actor = actor_of(request)
    run = runs.run_for(actor, run_id, Role.ADJUDICATOR)
    report_by_job_if_long(request, run)
    return run_reports.report_on_run(actor, run)


def _page(request: HttpRequest, template: str, report: RunReport, **context: Any) -> HttpResponse:
    return benchmark_page(request, template, report.run.benchmark, "models", run=report.run, report=report, **context)


def _row(report: RunReport, output: Output) -> dict[str, Any]:
    reasoning = {verdict.judge: verdict.reasoning for verdict in output.verdicts.all()}
    marks = [
        (grader, grader.marks[output.pk], reasoning.get(grader.name, ""))
        for grader in report.graders
        if output.pk in grader.marks
    ]
    asked = output.asked if output.item else None
    options = enumerate(asked.options if asked else ())
    names = {option.id: option.text or f"option {letter(n)} above" for n, option in options}
    ballots = [(ballot, names.get(ballot.choice)) for ballot in output.ballots.all()]
    then, item = output.revision, output.item
    changes = list(changes_between(then.content, item.current.content)) if then and item else []
    return {"output": output, "asked": asked, "marks": marks, "ballots": ballots, "changes": changes}
