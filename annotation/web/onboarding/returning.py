"""Let crowd participants come back. Nobody sent them a personal link, so their browser keeps one in a cookie."""

from collections.abc import Iterator
from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from annotation.domain.errors import NotFound
from annotation.http.actors import actor_of, remember_link
from annotation.http.links import link_path
from annotation.models import Person
from annotation.services.accounts import credentials
from annotation.services.studies.quality.standing import platform_id_of
from annotation.web.common.pages import absolute

_COOKIE = "earmark_return_"


def keep_link(response: HttpResponse, person: Person, secret: str) -> None:
    """Leave the participant's personal link in their browser, where it outlasts signing out."""
    age, is_secure = settings.SESSION_COOKIE_AGE, settings.SESSION_COOKIE_SECURE
    response.set_cookie(f"{_COOKIE}{person.pk}", secret, age, secure=is_secure, httponly=True, samesite="Lax")


def keep_missing_links(request: HttpRequest, response: HttpResponse) -> None:
    """Give each participant who is signed in here, and whose browser keeps no working link, a new one."""
    kept = {person for _, _, person in _kept_links(request)}
    for person in actor_of(request).people:
        if platform_id_of(person) and person not in kept:
            keep_link(response, person, credentials.issue_personal(person))


def sign_back_in(request: HttpRequest, platform_id: str) -> bool:
    """Sign in the participant with this id, if this browser keeps their link. Return whether they are signed in."""

    def has_the_id(person: Person) -> bool:
        return bool(platform_id) and platform_id_of(person).lower() == platform_id.lower()

    for _, link_id, person in _kept_links(request):
        if has_the_id(person) and actor_of(request).person_in(person.benchmark_id) is None:
            remember_link(request, link_id, person)
    return any(map(has_the_id, actor_of(request).people))


def has_been_here(request: HttpRequest, benchmark_id: int) -> bool:
    return any(person.benchmark_id == benchmark_id for _, _, person in _kept_links(request))


def return_link(request: HttpRequest, person: Person) -> str:
    """Return the link by which a participant can continue in any browser, or "" if this browser keeps none."""
    secret = next((secret for secret, _, holder in _kept_links(request) if holder == person), None)
    return absolute(request, link_path("join", secret)) if secret else ""


def _kept_links(request: HttpRequest) -> Iterator[tuple[str, int, Person]]:
    for name, secret in request.COOKIES.items():
        if name.startswith(_COOKIE):
            with suppress(NotFound):
                yield secret, *credentials.personal_link(secret)
