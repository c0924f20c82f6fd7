"""The plan beside the form for a new study, which follows the form's fields as they change."""

from pkgutil import resolve_name
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_POST

from annotation.http import long_requests
from annotation.http.actors import actor_and_benchmark
from annotation.http.selections import selection_in
from annotation.kinds import kind_named
from annotation.kinds.base import Kind
from annotation.models import Role
from annotation.services.studies.outlook.outlooks import PlanTerms, outlook_of, planner_class_of
from annotation.services.studies.study_jobs import seconds_to_draw
from annotation.web.common.forms import PlainForm
from annotation.web.common.pages import benchmark_page, refusals_into
from annotation.web.studies.forms import StudyForm


class PlanTermsForm(PlainForm):
    rate = forms.FloatField(label="Hourly rate", required=False, min_value=0, help_text="In any currency.")
    hours_each = forms.FloatField(
        label="Hours per person", required=False, min_value=0, help_text="The most that one person will work."
    )
    expected = forms.FloatField(
        label="Expected result (%)", required=False, min_value=0, help_text="Your best guess, as from a pilot study."
    )

    def __init__(self, data: Any, kind: Kind) -> None:
        super().__init__(data)
        if usual := planner_class_of(kind).usual_share:
            self.fields["expected"].widget.attrs["placeholder"] = f"{100 * usual:g}"
        else:
            del self.fields["expected"]


# A POST, though it changes nothing: a form with its own scales or tags can be too long for an address.
@require_POST
def study_outlook(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    kind = kind_named(request.GET.get("kind", "baseline"))
    given = QueryDict(request.POST["fields"], mutable=True) if "fields" in request.POST else request.POST.copy()
    # The plan does not depend on the name, which may be half typed.
    given["name"] = "planned"
    form: StudyForm = resolve_name(kind.form_class)(given, kind, benchmark, request.GET)
    form.limit_to(selection_in(request))
    terms, outlook = PlanTermsForm(given, kind), None
    if form.is_valid() and terms.is_valid():
        with refusals_into(form):
            plan = form.plan()
            seconds = seconds_to_draw(benchmark, plan)
            if "HX-Request" in request.headers and seconds > long_requests.MAX_SECONDS:
                # A job at each keystroke would take the owner away from the form.
                given.pop("csrfmiddlewaretoken", None)
                return render(request, "studies/outlook.html", {"fields_for_a_job": given.urlencode()})
            long_requests.use_a_job_if_long(request, benchmark, "Planning the study", seconds)
            outlook = outlook_of(actor, benchmark, plan, PlanTerms(**terms.cleaned_data))
    problems = [
        *form.non_field_errors(),
        *(f"{field.label}: {' '.join(map(str, field.errors))}" for field in (*form, *terms) if field.errors),
    ]
    if long_requests.is_in_a_job(request):
        return benchmark_page(
            request, "studies/outlook_page.html", benchmark, "studies", outlook=outlook, problems=problems
        )
    return render(request, "studies/outlook.html", {"outlook": outlook, "problems": problems})
