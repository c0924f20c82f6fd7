"""The views by which an owner excludes, reinstates or resumes a person, or erases their name."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from annotation.domain.errors import Refusal
from annotation.domain.text import counted
from annotation.http.actors import actor_and_benchmark, actor_and_study
from annotation.http.long_requests import use_a_job_if_long
from annotation.models import Role, Study
from annotation.services.operations import erasure
from annotation.services.reporting.workload import answers_in
from annotation.services.studies import study_jobs
from annotation.services.studies.quality import exclusion, safeguards

_SECONDS_TO_SEARCH_A_ROW = 10e-6


@require_POST
def exclude(request: HttpRequest, name: str) -> HttpResponse:
    actor, study = actor_and_study(request, name, Role.OWNER)
    reason = request.POST.get("reason", "")
    enrolment, job = study_jobs.start_recount(actor, study, exclusion.exclude, _person_id(request), reason)
    messages.success(request, f"{enrolment.person.name} is excluded. Their answers are kept, and no longer count.")
    if decided := exclusion.decided_with(enrolment).count():
        messages.warning(request, f"Decisions on {counted(decided, 'item')} that they had answered still stand.")
    return redirect("job", job.pk) if job else _back(request, study)


@require_POST
def reinstate(request: HttpRequest, name: str) -> HttpResponse:
    actor, study = actor_and_study(request, name, Role.OWNER)
    reason = request.POST.get("reason", "")
    enrolment, job = study_jobs.start_recount(actor, study, exclusion.reinstate, _person_id(request), reason)
    messages.success(
        request,
        f"{enrolment.person.name} is reinstated. Their answers count again, except on items that already have "
        "enough answers from other people.",
    )
    return redirect("job", job.pk) if job else _back(request, study)


@require_POST
def resume(request: HttpRequest, name: str) -> HttpResponse:
    actor, study = actor_and_study(request, name, Role.OWNER)
    enrolment = safeguards.resume(actor, study, _person_id(request))
    messages.success(request, f"{enrolment.person.name} can continue.")
    return _back(request, study)


@require_POST
def erase_name(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    person_id, rows = _person_id(request), answers_in(benchmark) + benchmark.items.count()
    use_a_job_if_long(request, benchmark, "Erasing a name", rows * _SECONDS_TO_SEARCH_A_ROW)
    person = erasure.erase_name(actor, benchmark, person_id)
    messages.success(request, f"The name is erased. Their answers stay, under the name {person.name}.")
    return redirect("people", benchmark.name)


def _person_id(request: HttpRequest) -> int:
    if not (given := request.POST.get("person", "")).isdecimal():
        raise Refusal("Choose a person.", field="person")
    return int(given[:18])


def _back(request: HttpRequest, study: Study) -> HttpResponse:
    """Redirect to the page that sent the form, since several pages have these forms."""
    page = request.POST.get("next") or request.headers.get("Referer", "")
    is_here = url_has_allowed_host_and_scheme(page, {request.get_host()}) and "/" in page
    return redirect(page) if is_here else redirect("study", study.name)
