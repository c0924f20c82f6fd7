"""Personal links, signing out, and the first page."""

from contextlib import nullcontext

from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from annotation.http.actors import actor_of, remember_link
from annotation.http.links import rate_limited
from annotation.models import Benchmark, Person, Role, Study
from annotation.services import demo
from annotation.services.accounts import credentials
from annotation.services.accounts.access import benchmark_for
from annotation.services.items import browsing
from annotation.services.jobs import jobs
from annotation.services.studies import people
from annotation.web.common.locales import in_their_language
from annotation.web.onboarding import returning


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    if not actor.is_admin and not actor.people:
        return render(request, "accounts/signed_out.html")
    # The user's own benchmarks come newest first. The demo's follow in the order of their making, the main one first.
    benchmarks = sorted(browsing.benchmarks_of(actor), key=lambda each: each.pk if each.is_demo else -each.pk)
    statuses = {each: browsing.status_counts(each.items.all()) for each in benchmarks}
    rows = [(benchmark, counts, sum(counts.values())) for benchmark, counts in statuses.items()]
    context = {"rows": rows, "enrolments": people.enrolments_of(actor), "imports": jobs.imports_under_way(actor)}
    with nullcontext() if actor.is_admin else in_their_language(request, actor.people):
        return render(request, "accounts/home.html", context)


@rate_limited
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Sign a person in by their personal link. Only a POST does so, because a chat app's preview sends a GET."""
    link_id, person = credentials.personal_link(secret)
    if request.method != "POST":
        present = actor_of(request).person_in(person.benchmark_id)
        with in_their_language(request, [person]):
            return render(request, "accounts/join.html", {"person": person, "present": present != person and present})
    remember_link(request, link_id, person)
    return _landing(person)


@require_POST
def visit_demo(request: HttpRequest, name: str) -> HttpResponse:
    actor = actor_of(request)
    return join(request, demo.visitor_link(actor, benchmark_for(actor, name, Role.OWNER)))


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    response = redirect("home")
    returning.keep_missing_links(request, response)
    auth.logout(request)
    return response


def token_context(request: HttpRequest, benchmark: Benchmark | None) -> dict[str, object]:
    """Issue or revoke a token if the form asks for that, and return the form's template context."""
    actor, token = actor_of(request), None
    if "new-token" in request.POST:
        token = credentials.issue_token(actor, benchmark)
    elif (token_id := request.POST.get("revoke-token", "")).isdecimal():
        credentials.revoke_token(actor, benchmark, int(token_id[:18]))
        messages.success(request, "The token is revoked.")
    return {"token": token, "tokens": credentials.tokens(actor, benchmark)}


def _landing(person: Person) -> HttpResponse:
    if person.role != Role.ANNOTATOR:
        return redirect("benchmark", person.benchmark.name)
    studies = list(person.enrolments.exclude(study__state=Study.State.CLOSED).values_list("study__name", flat=True))
    return redirect("annotate", studies[0]) if len(studies) == 1 else redirect("home")
