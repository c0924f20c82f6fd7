from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from annotation.http.actors import actor_of
from annotation.models import Benchmark, Role, Study
from annotation.services.accounts.access import benchmark_for, study_for
from annotation.services.operations import deleting
from annotation.web.common.pages import benchmark_page, refusals_into

# What files are left after this go with the sweep.
_SECONDS_FOR_FILES = 3


class ConfirmationForm(forms.Form):
    name = forms.CharField(
        required=False,
        label="To confirm, type its name",
        widget=forms.TextInput({"autocomplete": "off", "dir": "auto"}),
    )


def delete_study(request: HttpRequest, name: str) -> HttpResponse:
    study = study_for(actor_of(request), name, Role.OWNER)
    return _page(request, study, study.benchmark, reverse("benchmark", args=[study.benchmark.name]))


def delete_benchmark(request: HttpRequest, name: str) -> HttpResponse:
    benchmark = benchmark_for(actor_of(request), name, Role.OWNER)
    return _page(request, benchmark, benchmark, reverse("home"))


def _page(request: HttpRequest, target: Benchmark | Study, benchmark: Benchmark, afterwards: str) -> HttpResponse:
    actor, noun = actor_of(request), deleting.noun_for(target)
    form = ConfirmationForm(request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_valid():
        with refusals_into(form):
            deleting.delete(actor, target, form.cleaned_data["name"])
            deleting.clear_files(_SECONDS_FOR_FILES)
            messages.success(request, f"The {noun} {target.name} is deleted.")
            return redirect(afterwards)
    context = {"target": target, "noun": noun, "loss": deleting.loss_of(actor, target)}
    tab = "overview" if target is benchmark else "studies"
    return benchmark_page(request, "deletion/page.html", benchmark, tab, form=form, **context)
