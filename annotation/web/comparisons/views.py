"""Import and show judges' preferences, and read the pairs behind a comparison's figures."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST, require_safe

from annotation.domain.text import counted
from annotation.http.actors import actor_and_benchmark, actor_of
from annotation.http.long_requests import use_a_job_if_long
from annotation.models import Benchmark, Job, Role, Study
from annotation.services.accounts.access import study_for
from annotation.services.comparisons import judge_summaries, preference_imports, preferences
from annotation.services.comparisons.pair_lists import LISTS, PairFilter, pair_list
from annotation.services.reporting import workload
from annotation.web.common.deferred_reports import reads_every_answer
from annotation.web.common.pages import benchmark_page, page_of, refusals_into, study_frame
from annotation.web.comparisons.forms import PreferencesForm

_SECONDS_PER_PREFERENCE = 50e-6


@require_safe
def preferences_page(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.ADJUDICATOR)
    use_a_job_if_long(request, benchmark, "Computing the figures", _seconds_for(benchmark))
    judges = judge_summaries.judges_of(actor, benchmark)
    judge = request.GET.get("judge") or next(iter(judges), "")
    summary = judge_summaries.summary_of(actor, benchmark, judge) if judge else None
    return benchmark_page(request, "comparisons/preferences.html", benchmark, "models", judges=judges, summary=summary)


def add_preferences(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    form = PreferencesForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_into(form):
            given, choices = form.cleaned_data, preference_imports.read_choices(form.cleaned_data)
            job = preference_imports.start_import(actor, benchmark, given["judge"], choices, given["file"])
            return redirect("job", job.pk)
    return benchmark_page(request, "comparisons/add.html", benchmark, "models", form=form)


def after_preferences(request: HttpRequest, job: Job) -> HttpResponse:
    assert job.benchmark is not None
    outcome, *notes = preference_imports.outcome_in_words(job.result)
    messages.success(request, outcome)
    for note in notes:
        messages.info(request, note)
    return redirect(
        f"{reverse('preferences', args=[job.benchmark.name])}?{urlencode({'judge': job.result['judges'][0]})}"
    )


@require_POST
def delete_preferences(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    use_a_job_if_long(request, benchmark, "Deleting a judge's preferences", _seconds_for(benchmark))
    deleted = preferences.delete_judge(actor, benchmark, request.POST.get("judge", ""))
    messages.success(request, f"Deleted {counted(deleted, 'preference')}.")
    return redirect("preferences", benchmark.name)


def _seconds_for(benchmark: Benchmark) -> float:
    stored = preferences.preferences_between(list(benchmark.runs.all())).count()
    return stored * _SECONDS_PER_PREFERENCE + (workload.seconds_to_report(benchmark) if stored else 0)


@require_safe
@reads_every_answer(study_for, Role.ADJUDICATOR, "comparisons/pairs.html")
def compared_pairs(request: HttpRequest, study: Study) -> HttpResponse:
    wanted = PairFilter(*(request.GET.get(field, "") for field in PairFilter._fields))
    listed = pair_list(actor_of(request), study, wanted)
    page = page_of(request, listed.units)
    context = {"listed": listed, "wanted": wanted, "lists": LISTS, "page": page, "rows": listed.rows(list(page))}
    return study_frame(request, "comparisons/pairs.html", study, **context)
