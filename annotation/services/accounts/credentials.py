"""Links and tokens: made once, stored hashed, revocable."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.domain.errors import NotFound
from annotation.models import Benchmark, Credential, Person, Role
from annotation.models.prepared import prepared
from annotation.services.accounts import log
from annotation.services.accounts.access import COMMAND, Actor, found, require_admin, require_role

FIRST_ADMIN = "admin"
SIGN_IN_LIFETIME = timedelta(hours=24)
_SPENT = "This sign-in link has been used or has expired. Ask an admin for a new one, or run “earmark signin”."


def live() -> QuerySet[Credential]:
    return _live_at(timezone.now())


def issue_personal(person: Person, maker: Actor = COMMAND) -> str:
    """Return the secret of a new personal link. Name the maker if anyone but that person will be shown it."""
    return _issue(Credential.Kind.PERSONAL, person=person, **maker.signature(person.benchmark_id))


def first_admin() -> User:
    """Return the admin whom a command's link or token is for: the longest-standing one, made if there is none."""
    defaults = {"is_staff": True, "is_superuser": True, "password": make_password(None)}
    present = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
    return present or User.objects.get_or_create(username=FIRST_ADMIN, defaults=defaults)[0]


def issue_sign_in(actor: Actor, admin: User | None = None) -> str:
    require_admin(actor)
    user = admin or actor.admin or first_admin()
    expiry = timezone.now() + SIGN_IN_LIFETIME
    return _issue(Credential.Kind.SIGN_IN, user=user, expires_at=expiry, by_admin=actor.admin)


def issue_token(actor: Actor, benchmark: Benchmark | None) -> str:
    """Make a token and return its secret. It only reads the benchmark's exports or, with none, is an admin's."""
    require_role(actor, benchmark.pk if benchmark else None, Role.OWNER)
    with transaction.atomic():
        log.record_account_change(actor, "Made an export token" if benchmark else "Made an admin token", benchmark)
        if benchmark:
            return _issue(Credential.Kind.EXPORT, benchmark=benchmark, **actor.signature(benchmark.pk))
        return _issue(Credential.Kind.ADMIN, user=actor.admin or first_admin(), by_admin=actor.admin)


def tokens(actor: Actor, benchmark: Benchmark | None) -> QuerySet[Credential]:
    require_role(actor, benchmark.pk if benchmark else None, Role.OWNER)
    rows = live().filter(kind__in=[Credential.Kind.EXPORT, Credential.Kind.ADMIN], benchmark=benchmark)
    return rows.select_related("user", "by_person", "by_admin").order_by("pk")


def revoke_token(actor: Actor, benchmark: Benchmark | None, token_id: int) -> None:
    with transaction.atomic():
        if tokens(actor, benchmark).filter(pk=token_id).update(revoked_at=timezone.now()):
            log.record_account_change(actor, "Revoked a token", benchmark)


def an_admin_has_signed_in() -> bool:
    return User.objects.filter(is_superuser=True, last_login__isnull=False).exists()


def sign_in_link(secret: str) -> Credential:
    return found(_matching(secret).filter(kind=Credential.Kind.SIGN_IN), _SPENT)


def spend_sign_in_link(secret: str) -> tuple[User, int | None]:
    """Return the admin whom the link signs in, and the id of the admin who made it."""
    link = sign_in_link(secret)
    # Of two requests at once, only one finds it unspent.
    if not live().filter(pk=link.pk).update(revoked_at=timezone.now()) or link.user is None:
        raise NotFound(_SPENT)
    return link.user, link.by_admin_id


def personal_link(secret: str) -> tuple[int, Person]:
    link = _matching(secret).first()
    if link is None or link.person is None:
        raise NotFound("This link does not work. It may be incomplete, or revoked. Ask whoever sent it for a new one.")
    return link.pk, link.person


def people_of_links(link_ids: Iterable[int]) -> dict[int, Person]:
    """Return the person of each of these links that still works."""
    return {link.pk: link.person for link in _links(tuple(link_ids), timezone.now()) if link.person}


def actor_of_token(secret: str) -> Actor:
    for token in _token(digest_of(secret), timezone.now()):
        return Actor(_if_admin(token.user), (token.person,) if token.person else (), token.benchmark_id)
    return Actor()


def actor_of_session(user: object, link_ids: Iterable[int]) -> Actor:
    """Return a session's actor. Its links are looked up on every request, so revoking one ends its sessions too."""
    return Actor(_if_admin(user), tuple(people_of_links(link_ids).values()))


def _live_at(now: datetime) -> QuerySet[Credential]:
    return Credential.objects.filter(Q(expires_at=None) | Q(expires_at__gt=now), revoked_at=None)


@prepared
def _token(digest: str, now: datetime) -> QuerySet[Credential]:
    return _live_at(now).filter(digest=digest).exclude(kind=Credential.Kind.SIGN_IN).select_related("user", "person")


@prepared
def _links(ids: tuple[int, ...], now: datetime) -> QuerySet[Credential]:
    return _live_at(now).filter(pk__in=ids).select_related("person")


def _if_admin(user: object) -> User | None:
    return user if isinstance(user, User) and user.is_active and user.is_superuser else None


def _matching(secret: str) -> QuerySet[Credential]:
    return live().filter(digest=digest_of(secret)).select_related("user", "person")


def _issue(kind: Credential.Kind, **fields: Any) -> str:
    secret = new_secret()
    Credential.objects.create(kind=kind, digest=digest_of(secret), ending=secret[-4:], **fields)
    return secret


def new_secret() -> str:
    # Hex, because chat apps cut a trailing "-" or "_" off a link.
    return secrets.token_hex(20)


def digest_of(secret: str) -> str:
    # 160 random bits need no slow hash.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
