"""An owner's pages for consent, the headphone check, practice, gold and the cap."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.domain.text import counted
from annotation.http.actors import actor_and_study, actor_of
from annotation.http.long_requests import use_a_job_if_long
from annotation.models import Intervention, Role, Study
from annotation.services.accounts.access import study_for
from annotation.services.studies.quality import practice_and_gold, safeguards, standing
from annotation.web.common.pages import page_of, refusals_into, study_frame
from annotation.web.safeguards.forms import KnownItemsForm, SafeguardsForm
from annotation.web.safeguards.known_answers import KnownChoiceForm
from annotation.web.writing.known_clips import known_clips_page

_SECONDS_PER_KNOWN_ITEM, _SECONDS_PER_ITEM_DRAWN_FROM = 10e-3, 50e-6


def study_section(request: HttpRequest, study: Study, section: str, **context: Any) -> HttpResponse:
    return study_frame(request, f"safeguards/{section}.html", study, section=section, **context)


def safeguards_page(request: HttpRequest, name: str) -> HttpResponse:
    actor, study = actor_and_study(request, name, Role.OWNER)
    form = SafeguardsForm(request.POST or None, study)
    if form.is_valid():
        with refusals_into(form):
            numbers = dict(form.cleaned_data)
            safeguards.configure(actor, study, consent=numbers.pop("consent"), numbers=numbers)
            messages.success(request, "The quality control settings are saved.")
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
    if not study.kind.has_units:
        return known_clips_page(request, actor, study)
    form = KnownItemsForm(posted if "purpose" in posted else None)
    if "explain" in posted:
        practice_and_gold.explain(actor, study, posted.get("explain", ""), posted.get("explanation", ""))
        messages.success(request, "The explanation is saved.")
    elif "remove" in posted:
        is_gone = practice_and_gold.remove(actor, study, posted.get("remove", ""))
        retired = "People have already seen the item, so it is retired: it is no longer asked or scored."
        messages.success(request, "The item is an ordinary item again." if is_gone else retired)
    elif form.is_valid():
        with refusals_into(form):
            given = form.cleaned_data
            count = len(given["ids"].splitlines()) + (given["draw"] or 0)
            seconds = count * _SECONDS_PER_KNOWN_ITEM + study.benchmark.items.count() * _SECONDS_PER_ITEM_DRAWN_FROM
            use_a_job_if_long(request, study.benchmark, "Adding practice or gold items", seconds)
            added = practice_and_gold.add(actor, study, given["purpose"], given["ids"].splitlines(), given["draw"] or 0)
            messages.success(request, f"{counted(len(added), given['purpose'] + ' item')} added.")
    if posted and not form.errors:
        return redirect("known-items", study.name)
    rows = standing.known_rows(actor, study)
    lists = {purpose: [row for row in rows if row.known.purpose == purpose] for purpose in ("practice", "gold")}
    context = {"lists": lists, "gaps": standing.gaps(study), "aside": practice_and_gold.set_aside(study)}
    return study_section(request, study, "known-items", form=form, chooser=KnownChoiceForm(None, study), **context)
