"""End the links and tokens that someone made, when their own access ends.

Whoever makes a link is shown its secret, so they could use it themselves, even if it was meant for another person.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models import Q
from django.utils import timezone

from annotation.domain.text import counted
from annotation.models import Benchmark, Credential, OpenLink, Person, Role
from annotation.services.accounts import credentials, log
from annotation.services.accounts.access import Actor
from annotation.services.db.batches import lists_by
from annotation.services.db.columns import among

LET_IN_BY = "let-in-by"
"""In an admin's session, the id of the admin who made the sign-in link that opened it."""


@dataclass(frozen=True)
class Ended:
    """One thing that no longer gives access."""

    words: str
    """The words that name what was ended, such as "the link of Rater 1"."""
    benchmark: Benchmark | None = None
    person: Person | None = None


def end_what_was_made_by(actor: Actor, maker: Person | User) -> list[Ended]:
    """Revoke and log what the maker made, and what was made with an owner's link while the maker could use it.

    Call it inside the transaction that ends the maker's own access.
    """
    links, open_links = _known_to(maker, trusted=actor.people)
    if isinstance(maker, User):
        # A command makes these in an admin's name.
        links += Credential.objects.filter(user=maker)
    working = credentials.live().filter(pk__in=among(link.pk for link in links))
    ids = set(working.values_list("pk", flat=True))
    live = [link for link in links if link.pk in ids]
    working.update(revoked_at=timezone.now())
    OpenLink.objects.filter(pk__in=[link.pk for link in open_links]).update(digest="")
    # That their own ways in have ended goes without saying.
    others = [link for link in live if maker not in (link.person, link.user) or link.kind == Credential.Kind.ADMIN]
    ended = list(map(_described, others))
    ended += [Ended(f"the crowdsourcing link of {link.study.name}", link.study.benchmark) for link in open_links]
    ended = list(dict.fromkeys(ended)) + (_end_sessions_let_in_by(maker) if isinstance(maker, User) else [])
    _log(actor, maker.username if isinstance(maker, User) else maker.name, ended)
    return ended


def in_words(ended: Iterable[str]) -> str:
    """Say what ended and what to do about it. Empty if nothing did."""
    if not (listed := ", ".join(ended)):
        return ""
    return (
        f"They could have used the links and tokens that they made, so these have stopped working too: {listed}. "
        "Make new ones for the people and programs that still need them."
    )


def _known_to(maker: Person | User, trusted: tuple[Person, ...]) -> tuple[list[Credential], list[OpenLink]]:
    links: dict[int, Credential] = {}
    open_links: dict[int, OpenLink] = {}
    to_search = [Q(by_admin=maker) if isinstance(maker, User) else Q(by_person=maker)]
    while to_search:
        made = to_search.pop()
        open_links |= OpenLink.objects.filter(made).exclude(digest="").select_related("study__benchmark").in_bulk()
        for link in Credential.objects.filter(made).select_related("person__benchmark", "benchmark", "user"):
            # Whoever does the revoking answers for what was made in their own name.
            if link.pk not in links and link.person and link.person.role == Role.OWNER and link.person not in trusted:
                lifetime = (link.created_at, link.revoked_at or timezone.now())
                to_search.append(Q(by_person=link.person, created_at__range=lifetime))
            links[link.pk] = link
    return [links[pk] for pk in sorted(links)], list(open_links.values())


def _described(link: Credential) -> Ended:
    if link.person:
        return Ended(f"the link of {link.person.name}", link.person.benchmark, link.person)
    if link.user and link.kind == Credential.Kind.SIGN_IN:
        return Ended(f"the sign-in link of {link.user.username}")
    return Ended(f"the {link.kind} token …{link.ending}", link.benchmark)


def _end_sessions_let_in_by(maker: User) -> list[Ended]:
    sessions = Session.objects.filter(expire_date__gt=timezone.now())
    opened = {
        session.pk: int(data[SESSION_KEY])
        for session in sessions.iterator()
        if (data := session.get_decoded()).get(LET_IN_BY) == maker.pk and data[SESSION_KEY] != str(maker.pk)
    }
    sessions.filter(pk__in=opened).delete()
    counts = Counter(opened.values())
    admins = User.objects.filter(pk__in=counts).order_by("pk")
    return [Ended(f"{counted(counts[admin.pk], 'session')} of {admin.username}") for admin in admins]


def _log(actor: Actor, maker_name: str, ended: list[Ended]) -> None:
    for benchmark, own in lists_by((each.benchmark, each) for each in ended).items():
        # The log cannot be changed, so it must not name an annotator.
        named = [each.words for each in own if not each.person or each.person.role != Role.ANNOTATOR]
        if unnamed := len(own) - len(named):
            named.append(counted(unnamed, "annotator's link", "annotators' links"))
        log.record_account_change(
            actor, f"Revoked the links and tokens that {maker_name} had made: {', '.join(named)}", benchmark
        )
