"""Make a study, read its results and steer it."""

from pkgutil import resolve_name

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from annotation.http.actors import actor_and_benchmark, actor_and_study, actor_of
from annotation.http.long_requests import use_a_job_if_long
from annotation.http.tags import parse_tag
from annotation.kinds import all_kinds, kind_named
from annotation.models import Job, Role, Study
from annotation.models.outcomes import page_about
from annotation.services.accounts.access import study_for
from annotation.services.items import browsing, votes
from annotation.services.reporting import reports
from annotation.services.reporting.settled_reads import read_settled
from annotation.services.studies import study_jobs
from annotation.services.studies.planning import studies
from annotation.services.studies.planning.joining import can_be_enlarged
from annotation.services.studies.planning.progress import Stage, UnitFilter, filter_units, staged_units
from annotation.services.studies.planning.queues import nothing_to_review
from annotation.services.studies.planning.staffing import people_needed
from annotation.services.studies.quality import crowds
from annotation.web.common.deferred_reports import one_at_a_time, reads_every_answer
from annotation.web.common.pages import benchmark_page, page_by_ids, refusals_into, study_frame
from annotation.web.common.selections import page_selection
from annotation.web.studies.forms import RouteForm, StudyForm, StudySettingsForm
from annotation.web.studies.outlooks import PlanTermsForm


def new_study(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    kind = kind_named(request.GET.get("kind", "baseline"))
    form: StudyForm = resolve_name(kind.form_class)(request.POST or None, kind, benchmark, request.GET)
    chosen = page_selection(request, benchmark)
    form.limit_to(chosen.selection)
    if form.is_valid():
        with refusals_into(form):
            plan = form.plan()
            use_a_job_if_long(request, benchmark, "Choosing the items", study_jobs.seconds_to_draw(benchmark, plan))
            made = study_jobs.start_study(actor, benchmark, plan)
            return redirect("job", made.pk) if isinstance(made, Job) else redirect("study", made.name)
    context = {"kind": kind, "kinds": all_kinds().values(), "lacks": nothing_to_review(benchmark, kind)}
    context["terms"] = PlanTermsForm(None, kind)
    templates = [f"kinds/{kind.name}/new.html", "studies/new.html"]
    return benchmark_page(request, templates, benchmark, "studies", form=form, chosen=chosen, **context)


@require_safe
@reads_every_answer(study_for, Role.ADJUDICATOR, "studies/study.html")
def study_page(request: HttpRequest, study: Study) -> HttpResponse:
    actor, tags = actor_of(request), browsing.tag_names(study.benchmark)
    report = reports.report_on(actor, study, request.GET.get("by", browsing.default_tag(tags, study.stratified_by)))
    warning = crowds.limit_warning(study)
    return study_frame(request, "studies/study.html", study, report=report, tags=tags, limit_warning=warning)


@require_safe
def study_items(request: HttpRequest, name: str) -> HttpResponse:
    study = study_for(actor_of(request), name, Role.ADJUDICATOR)
    if not study.kind.has_units:
        return redirect("written-questions", study.name)
    if request.GET.get("listing"):
        return one_at_a_time(request, study, lambda: _units_page(request, study))
    return _units_page(request, study)


def _units_page(request: HttpRequest, study: Study) -> HttpResponse:
    actor, query = actor_of(request), request.GET
    wanted = UnitFilter(
        query.get("stage", ""),
        query.get("person", ""),
        query.get("listing", ""),
        query.get("said", ""),
        *parse_tag(query.get("tag", "")),
        query.get("language", ""),
    )
    units = read_settled(study.benchmark, lambda: filter_units(actor, study, wanted))
    page = page_by_ids(request, units, staged_units(study).select_related("item__revision"))
    cast = votes.votes_by_unit(list(page))
    rows = [
        (
            unit,
            Stage(unit.stage),
            votes.tally(unit.item, cast[unit.pk]),
            page_about(unit.item_id, unit.facet_in(study)),
            [vote for vote in cast[unit.pk] if vote.answer.note],
        )
        for unit in page
    ]
    return study_frame(
        request,
        "studies/items.html",
        study,
        page=page,
        has_rounds=study.units.filter(is_superseded=True).exists(),
        rows=rows,
        wanted=wanted,
        stages=list(Stage),
    )


def study_settings(request: HttpRequest, name: str) -> HttpResponse:
    actor, study = actor_and_study(request, name, Role.OWNER)
    versions = list(study.instructions.select_related("by_person", "by_admin").order_by("-version"))
    initial = {"answers": study.answers_wanted, "instructions": versions[0].markdown, "sample": study.sample_size}
    form = StudySettingsForm(request.POST or None, initial=initial)
    if not study.kind.has_units:
        form.fields["answers"].label = f"{study.kind.answer_noun.capitalize()}s per {study.unit_noun}"
        form.fields["answers"].help_text = "If you lower this, whatever has been written is kept."
    if not can_be_enlarged(study):
        del form.fields["sample"]
    if form.is_valid():
        with refusals_into(form):
            if job := study_jobs.start_change(actor, study, **form.cleaned_data):
                return redirect("job", job.pk)
            messages.success(request, "The study is saved.")
            return redirect("study", study.name)
    protocol = [(setting.label, setting.title_of(study.settings[setting.name])) for setting in study.kind.settings]
    return study_frame(request, "studies/settings.html", study, form=form, versions=versions, protocol=protocol)


def routes(request: HttpRequest, name: str) -> HttpResponse:
    actor, study = actor_and_study(request, name, Role.OWNER)
    names = sorted(study.enrolments.values_list("person__name", flat=True))
    form = RouteForm(request.POST if "tag" in request.POST else None, browsing.tag_values(study.benchmark), names)
    tag, value = parse_tag(request.POST.get("remove") or request.POST.get("tag", ""))
    if value is not None and ("remove" in request.POST or form.is_valid()):
        with refusals_into(form):
            studies.set_route(actor, study, tag, value, form.cleaned_data["people"] if form.is_bound else [])
            return redirect("study-routes", study.name)
    context = {"routes": studies.routes_of(study), "needed": people_needed(study), "names": names}
    return study_frame(request, "studies/routes.html", study, form=form, **context)


@require_POST
def set_state(request: HttpRequest, name: str) -> HttpResponse:
    actor, study = actor_and_study(request, name, Role.OWNER)
    if job := study_jobs.start_change(actor, study, state=request.POST.get("state", "")):
        return redirect("job", job.pk)
    messages.success(request, f"The study is {study.state}.")
    return redirect("study", study.name)
