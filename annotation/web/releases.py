"""Make a release, and read what it holds and what changed."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_safe

from annotation.domain.languages import language_name
from annotation.http.actors import actor_of
from annotation.models import Role, Status
from annotation.services.accounts.access import benchmark_for
from annotation.services.exports import exporting, release_changes, releases
from annotation.services.items import browsing
from annotation.targets import harnesses
from annotation.web.forms import PlainForm
from annotation.web.pages import benchmark_page, page_of, refusals_into


class ReleaseForm(PlainForm):
    kinds = forms.MultipleChoiceField(
        label="Only items that passed", required=False, widget=forms.CheckboxSelectMultiple
    )
    languages = forms.MultipleChoiceField(
        label="Only items validated in", required=False, widget=forms.CheckboxSelectMultiple
    )
    licence = forms.CharField(required=False, help_text="Such as cc-by-4.0. The source's own terms still apply.")
    credit = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 2}), help_text="Who made it, and what to cite."
    )
    note = forms.CharField(
        required=False,
        help_text="A sentence for its card. The note and the credit are published as you write them, "
        "so name an annotator only with their consent.",
    )

    def __init__(self, data: Any, initial: dict[str, str], languages: list[str]) -> None:
        super().__init__(data, initial=initial)
        self.fields["kinds"].choices = list(releases.requirable_kinds().items())  # type: ignore[attr-defined]
        self.fields["languages"].choices = [(code, language_name(code)) for code in languages]  # type: ignore[attr-defined]


def release_list(request: HttpRequest, name: str) -> HttpResponse:
    actor = actor_of(request)
    benchmark = benchmark_for(actor, name, Role.OWNER)
    made = list(releases.releases_of(benchmark))
    initial = {"licence": made[0].licence, "credit": made[0].credit} if made else {}
    form = ReleaseForm(request.POST or None, initial, browsing.translated_languages(benchmark))
    if form.is_valid():
        with refusals_into(form):
            return redirect(
                "job", releases.start_release(actor, benchmark, releases.ReleasePlan(**form.cleaned_data)).pk
            )
    validated = browsing.benchmark_statuses(benchmark).get(Status.VALIDATED, 0)
    return benchmark_page(request, "releases.html", benchmark, "export", form=form, releases=made, validated=validated)


@require_safe
def release_page(request: HttpRequest, name: str, release: str) -> HttpResponse:
    benchmark = benchmark_for(actor_of(request), name, Role.OWNER)
    shown, kind = exporting.release_named(benchmark, release), request.GET.get("kind", "")
    earlier, entries = releases.compared(shown, request.GET.get("since", ""))
    wanted = [each for each in entries if kind in ("", each.kind, "rekeyed" * each.is_rekeyed)]
    if why := request.GET.get("why"):
        wanted = [each for each in wanted if each.kind == release_changes.REMOVED and each.reasons[0] == why]
    return benchmark_page(
        request,
        "release.html",
        benchmark,
        "export",
        release=shown,
        harnesses=harnesses(),
        earlier=earlier,
        numbers=range((shown.number or 1) - 1, 0, -1),
        left_out={release_changes.status_in_words(status): items for status, items in sorted(shown.left_out.items())},
        counts=release_changes.counts_of(entries),
        is_filtered=bool(kind or why),
        page=page_of(request, wanted),
    )


urlpatterns = [
    path("benchmarks/<str:name>/releases/", release_list, name="releases"),
    path("benchmarks/<str:name>/releases/<slug:release>/", release_page, name="release"),
]
