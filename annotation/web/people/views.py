from ipaddress import ip_address
from urllib.parse import urlsplit

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.domain.errors import Refusal
from annotation.domain.fluency import languages_in_words, read_languages
from annotation.http.actors import actor_and_benchmark, remember_link
from annotation.http.links import link_path
from annotation.models import Person, Role
from annotation.services.accounts import credentials, revoking
from annotation.services.studies import people
from annotation.web.common.pages import absolute, benchmark_page, refusals_into
from annotation.web.common.shown_once import ignores_reloads
from annotation.web.people.forms import InviteForm

_STILL_WORKING = (
    "The links and tokens that this owner made still work. If somebody else may have used the old link, "
    "press Revoke, which ends those too, and then make a new link."
)


@ignores_reloads
def people_page(request: HttpRequest, name: str) -> HttpResponse:
    actor, benchmark = actor_and_benchmark(request, name, Role.OWNER)
    studies = {study.name: study for study in benchmark.studies.order_by("-pk")}
    chosen = request.GET.get("study", "")
    form = InviteForm(request.POST if "name" in request.POST else None, list(studies), chosen)
    invited: list[tuple[Person, str]] = []
    if (person_id := request.POST.get("revoke") or request.POST.get("change_role", "")).isdecimal():
        if (role := request.POST.get("new_role")) in Role.values:
            person, ended, invited = people.change_role(actor, benchmark, int(person_id[:18]), Role(role))
            said = f"{person.name} is now an {role}."
        elif "revoke" in request.POST:
            person, ended, invited = people.revoke_links(actor, benchmark, int(person_id[:18]))
            said = f"{person.name} can no longer sign in."
        else:
            raise Refusal("Choose the person's new role.")
        also = revoking.in_words(each.words for each in ended)
        messages.success(request, f"{said} Their answers stay. {also}")
        if not invited:
            return redirect("people", benchmark.name)
        messages.warning(request, f"{person.name} had made your own link, so it was replaced. Keep the new one below.")
    if (person_id := request.POST.get("speaker", "")).isdecimal():
        languages = read_languages([request.POST.get("languages", "")])
        person = people.set_languages(actor, benchmark, int(person_id[:18]), languages)
        messages.success(request, f"{person.name} has {languages_in_words(languages) or 'no stated language'}.")
        return redirect("people", benchmark.name)
    if (person_id := request.POST.get("replace", "")).isdecimal():
        invited = [people.replace_link(actor, benchmark, int(person_id[:18]))]
        if invited[0][0].role == Role.OWNER:
            messages.warning(request, _STILL_WORKING)
    elif form.is_valid():
        with refusals_into(form):
            given = form.cleaned_data
            study, languages = studies.get(given["study"]), read_languages([given["language"]])
            added = people.invite(
                actor, benchmark, form.names(), Role(given["role"]), study, languages, keep_links=True
            )
            invited = [(person, secret) for person, secret in added if secret]
            if known := ", ".join(person.name for person, secret in added if not secret):
                messages.success(request, f"No new link is needed for {known}: one link opens all their studies.")
            for person, _ in added:
                if study and (warning := people.lack_of_language(study, person)):
                    messages.warning(request, warning)
            form = InviteForm(None, list(studies), given["study"])
    for person, secret in invited:
        if person in actor.people:
            remember_link(request, *credentials.personal_link(secret))
    links = [(person, absolute(request, link_path("join", secret))) for person, secret in invited]
    everyone = people.people_of(actor, benchmark)
    study = studies.get(chosen)
    return benchmark_page(
        request,
        "people/page.html",
        benchmark,
        "people",
        form=form,
        links=links,
        links_are_local=any(_is_local(link) for _, link in links),
        people=everyone,
        roles=Role.choices,
        study=study,
        enrolled=set(study.enrolments.values_list("person", flat=True)) if study else (),
    )


def _is_local(link: str) -> bool:
    host = urlsplit(link).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified
