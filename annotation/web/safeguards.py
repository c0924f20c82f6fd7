"""An owner's pages for consent, the headphone check, practice, gold and the cap."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.domain.text import counted
from annotation.http.actors import actor_of
from annotation.models import Intervention, Purpose, Role, Study
from annotation.services.accounts.access import study_for
from annotation.services.studies.quality import practice_and_gold, safeguards, standing
from annotation.web.forms import PlainForm
from annotation.web.pages import benchmark_page, page_of, refusals_into

_NEED_A_KEY = ("pass_mark", "gold_every", "gold_threshold", "gold_minimum")


class SafeguardsForm(PlainForm):
    consent = forms.CharField(
        label="Consent text",
        required=False,
        widget=forms.Textarea({"rows": 6}),
        help_text="In Markdown. Empty asks for none. A change makes a new version, which everyone must accept again.",
    )

    def __init__(self, data: Any, study: Study) -> None:
        present = safeguards.settings_of(study)
        super().__init__(data, initial={"consent": present.consent.markdown if present.consent else ""})
        for name, limit in safeguards.LIMITS.items():
            if study.kind.right_answer or name not in _NEED_A_KEY:
                self.fields[name] = forms.IntegerField(
                    label=limit.label,
                    min_value=limit.least,
                    max_value=limit.most,
                    help_text=limit.help,
                    initial=getattr(present, name),
                )

    def number_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name != "consent"]


class KnownItemsForm(PlainForm):
    purpose = forms.ChoiceField(label="Use as", choices=[(p.value, p.label) for p in (Purpose.PRACTICE, Purpose.GOLD)])
    ids = forms.CharField(
        label="Item ids", required=False, widget=forms.Textarea({"rows": 3}), help_text="One on each line."
    )
    draw = forms.IntegerField(
        label="Or draw so many", required=False, min_value=1, help_text="By seed, from outside the study first."
    )


def study_section(request: HttpRequest, study: Study, section: str, **context: Any) -> HttpResponse:
    template = f"safeguards/{section}.html"
    return benchmark_page(request, template, study.benchmark, "overview", study=study, section=section, **context)


def safeguards_page(request: HttpRequest, name: str) -> HttpResponse:
    actor = actor_of(request)
    study = study_for(actor, name, Role.OWNER)
    form = SafeguardsForm(request.POST or None, study)
    if form.is_valid():
        with refusals_into(form):
            numbers = dict(form.cleaned_data)
            safeguards.configure(actor, study, consent=numbers.pop("consent"), numbers=numbers)
            messages.success(request, "The safeguards are saved.")
            return redirect("safeguards", study.name)
    history = Intervention.objects.filter(enrolment__study=study).order_by("-pk")
    return study_section(
        request,
        study,
        "safeguards",
        form=form,
        gaps=standing.gaps(study),
        page=page_of(request, standing.standings(actor, study)),
        versions=study.consent_texts.select_related("by_person", "by_admin").order_by("-version"),
        history=history.select_related("enrolment__person", "by_person", "by_admin"),
    )


def known_items_page(request: HttpRequest, name: str) -> HttpResponse:
    actor, posted = actor_of(request), request.POST
    study = study_for(actor, name, Role.OWNER)
    form = KnownItemsForm(posted if "purpose" in posted else None)
    if "explain" in posted:
        practice_and_gold.explain(actor, study, posted.get("explain", ""), posted.get("explanation", ""))
        messages.success(request, "The explanation is saved.")
    elif "remove" in posted:
        is_gone = practice_and_gold.remove(actor, study, posted.get("remove", ""))
        retired = "People have seen it, so it is retired: it is no longer asked or scored."
        messages.success(request, "It is an ordinary item again." if is_gone else retired)
    elif form.is_valid():
        with refusals_into(form):
            given = form.cleaned_data
            added = practice_and_gold.add(actor, study, given["purpose"], given["ids"].splitlines(), given["draw"] or 0)
            messages.success(request, f"{counted(len(added), given['purpose'] + ' item')} added.")
    if posted and not form.errors:
        return redirect("known-items", study.name)
    rows = standing.known_rows(actor, study)
    lists = {purpose: [row for row in rows if row.known.purpose == purpose] for purpose in ("practice", "gold")}
    context = {"lists": lists, "gaps": standing.gaps(study), "aside": practice_and_gold.set_aside(study)}
    return study_section(request, study, "known-items", form=form, **context)
