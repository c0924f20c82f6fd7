from django.http import HttpRequest

from annotation.models import Benchmark, Item, Person, Role, Study
from annotation.services.accounts import credentials, rate_limits
from annotation.services.accounts.access import Actor, benchmark_for, item_for, study_for

_LINKS = "links"


def bearer_token(request: HttpRequest) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def address_of(request: HttpRequest) -> str:
    """Return the client's IP address, also behind a trusted proxy."""
    return str(request.META.get("REMOTE_ADDR", ""))


def actor_of(request: HttpRequest) -> Actor:
    """Return who is making the request, from its bearer token if it has one, or else from its session."""
    if "actor" not in vars(request):
        token = bearer_token(request)
        vars(request)["actor"] = (
            credentials.actor_of_session(request.user, request.session.get(_LINKS, {}).values())
            if token is None
            else _actor_of_token(token, address_of(request))
        )
    actor: Actor = vars(request)["actor"]
    return actor


def actor_and_benchmark(request: HttpRequest, name: str, role: Role) -> tuple[Actor, Benchmark]:
    """Return who is asking and the benchmark that they name. They are refused unless they have this role in it."""
    return actor_of(request), benchmark_for(actor_of(request), name, role)


def actor_and_study(request: HttpRequest, name: str, role: Role) -> tuple[Actor, Study]:
    return actor_of(request), study_for(actor_of(request), name, role)


def actor_and_item(request: HttpRequest, item_id: int, role: Role) -> tuple[Actor, Item]:
    return actor_of(request), item_for(actor_of(request), item_id, role)


def remember_link(request: HttpRequest, link_id: int, person: Person) -> None:
    """Sign the browser in as the person, in place of anyone with the same role in that benchmark.

    Its other roles stay, so an owner or admin who tries an annotator's link loses nothing.
    """
    people = credentials.people_of_links(request.session.get(_LINKS, {}).values())
    request.session.cycle_key()
    request.session[_LINKS] = {f"{p.benchmark_id} {p.role}": pk for pk, p in [*people.items(), (link_id, person)]}
    vars(request).pop("actor", None)


def _actor_of_token(token: str, address: str) -> Actor:
    actor = credentials.actor_of_token(token)
    if not actor.is_known:
        rate_limits.note_wrong_secret(address, token)
    return actor
