"""An owner's pages for the open link, and for paying people."""

from django.contrib import messages
from django.forms.models import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from annotation.http.actors import actor_and_study, actor_of
from annotation.http.downloads import csv_response
from annotation.http.links import link_path
from annotation.models import Role, Study
from annotation.services.accounts import log
from annotation.services.accounts.access import study_for
from annotation.services.studies.quality import crowds, safeguards, timesheets
from annotation.web.common.deferred_reports import reads_every_answer
from annotation.web.common.pages import absolute, page_of, refusals_into
from annotation.web.common.shown_once import ignores_reloads
from annotation.web.safeguards.forms import OpenLinkForm
from annotation.web.safeguards.views import study_section


@ignores_reloads
def crowd_page(request: HttpRequest, name: str) -> HttpResponse:
    actor, study = actor_and_study(request, name, Role.OWNER)
    if "revoke" in request.POST:
        crowds.revoke(actor, study)
        messages.success(
            request, "The link is revoked, so nobody new can join. Participants who have joined can continue."
        )
        return redirect("crowd", study.name)
    link, address = crowds.link_of(study), None
    form = OpenLinkForm(request.POST or None, initial=model_to_dict(link) if link else {})
    if form.is_valid():
        with refusals_into(form):
            # An old tab may still offer to make the link, and must not replace one that was made meanwhile.
            renew = "renew" in request.POST or ("make" in request.POST and not (link and link.digest))
            link, secret = crowds.set_link(actor, study, renew=renew, **form.cleaned_data)
            if secret is None:
                messages.success(request, "The settings are saved. The link has not changed.")
                return redirect("crowd", study.name)
            form = OpenLinkForm(initial=model_to_dict(link))
            address = absolute(request, link_path("crowd", secret)) + crowds.query_of(link)
    context = {"link": link, "address": address, "participants": crowds.participants_in(study)}
    context["limit_warning"] = crowds.limit_warning(study)
    return study_section(request, study, "crowd", form=form, cap=safeguards.settings_of(study).cap, **context)


@require_safe
@reads_every_answer(study_for, Role.OWNER, "safeguards/time.html", section="time")
def time_page(request: HttpRequest, study: Study) -> HttpResponse:
    actor, given = actor_of(request), request.GET.get("idle", str(timesheets.IDLE_MINUTES))
    idle = int(given[:9]) if given.isdecimal() else 0
    rows = timesheets.timesheets(actor, study, idle)
    if request.GET.get("as") == "csv":
        log.record_export(actor, study, "The timesheet")
        return csv_response(timesheets.as_csv(rows), f"{study.name}-time.csv")
    context = {"idle": idle, "most": timesheets.MAX_IDLE_MINUTES, "total": sum(row["active_minutes"] for row in rows)}
    rate, paid = request.GET.get("rate", ""), request.GET.get("paid", "")
    pay = {"rate": rate, "paid": paid, "has_crowd": any(row["participant_id"] for row in rows)}
    bonuses = timesheets.bonus_lines(rows, rate, paid) if rate else []
    return study_section(request, study, "time", page=page_of(request, rows), bonuses=bonuses, **context, **pay)
