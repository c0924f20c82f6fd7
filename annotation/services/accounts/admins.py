"""Admins' accounts and passwords."""

import logging

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.domain.errors import Forbidden, NotFound, Refusal
from annotation.domain.text import clean_name, require_storable, searchable
from annotation.models import Credential
from annotation.services.accounts import credentials, log, rate_limits, revoking
from annotation.services.accounts.access import Actor, require_admin

MAX_PASSWORD_LENGTH = 1000

logger = logging.getLogger(__name__)


def admins(actor: Actor) -> QuerySet[User]:
    require_admin(actor)
    return User.objects.filter(is_superuser=True).order_by("-is_active", "pk")


def active_admin(actor: Actor, name: str) -> User:
    require_admin(actor)
    if name == credentials.FIRST_ADMIN and not User.objects.exists():
        return credentials.first_admin()
    user = _named(name)
    if user is None:
        names = ", ".join(admin.username for admin in admins(actor) if admin.is_active) or credentials.FIRST_ADMIN
        raise NotFound(f"There is no admin named {name!r}. Choose from: {names}.")
    if not user.is_active:
        raise Refusal(f"{user.username} is deactivated. To let them back in, add an admin with that name again.")
    return user


def add(actor: Actor, name: str) -> tuple[User, str]:
    """Add an admin. Return them and their sign-in link's secret. A deactivated name comes back with no password."""
    require_admin(actor)
    name = clean_name(name, "new admin")
    taken = Refusal(f"There is an admin named {name} already. Choose another name.", field="name")
    with transaction.atomic():
        user = _named(name)
        if user and user.is_active:
            raise taken
        user = user or User(username=name, is_staff=True, is_superuser=True)
        user.is_active = True
        user.set_unusable_password()
        try:
            user.save()
        except IntegrityError as error:
            raise taken from error
        _log("Admin added", user, actor)
        return user, credentials.issue_sign_in(actor, user)


def deactivate(actor: Actor, name: str) -> tuple[User, list[revoking.Ended]]:
    """End the admin's password and sessions, and all links and tokens that they made. Decisions keep their name."""
    require_admin(actor)
    with transaction.atomic():
        # Locked, or the last two could deactivate each other at once.
        active = list(admins(actor).filter(is_active=True).select_for_update())
        user = active_admin(actor, name)
        if all(other == user for other in active):
            raise Refusal(f"{user.username} is the last admin, and cannot be deactivated. Add another admin first.")
        user.is_active = False
        user.set_unusable_password()
        user.save(update_fields=["is_active", "password"])
        _log("Admin deactivated", user, actor)
        return user, revoking.end_what_was_made_by(actor, user)


def with_password(name: str, password: str, address: str) -> User:
    """Return the admin with this name and password. An unknown name is refused as a wrong password is, as slowly."""
    with rate_limits.password_attempt(address, name):
        user = _named(name)
        if user is None or not user.is_active:
            make_password(password)
        elif user.check_password(password):
            return user
        # Without the name, which may be a password typed in the wrong field.
        logger.info("Wrong name or password", extra={"address": address})
        raise Refusal("The name or the password is wrong.")


def confirm_password(user: User, password: str, address: str) -> None:
    with rate_limits.password_attempt(address, user.username):
        if not user.check_password(password):
            raise Refusal("That is not your current password. Type it again.", field="present_password")


def set_password(actor: Actor, user: User, password: str) -> None:
    """Set a password, ending the admin's unused sign-in links and their sessions, which depend on the old one."""
    require_admin(actor)
    if not actor.is_command and actor.admin != user:
        raise Forbidden(
            "You cannot set another admin's password. Send them a reset link, so that they choose their "
            "password themselves."
        )
    require_storable(password, "The password", "password")
    if len(password) > MAX_PASSWORD_LENGTH:
        raise Refusal(f"A password can have at most {MAX_PASSWORD_LENGTH:,} characters.", field="password")
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Refusal(" ".join(error.messages), field="password") from error
    user.set_password(password)
    with transaction.atomic():
        user.save(update_fields=["password"])
        credentials.live().filter(user=user, kind=Credential.Kind.SIGN_IN).update(revoked_at=timezone.now())
        _log("Password set", user, actor)


def _named(name: str) -> User | None:
    # In Python, because the two databases disagree on the case of letters outside ASCII.
    wanted = searchable(name)
    return next((user for user in User.objects.filter(is_superuser=True) if searchable(user.username) == wanted), None)


def _log(event: str, user: User, actor: Actor) -> None:
    log.record_account_change(actor, f"{event}: {user.username}")
    logger.info(event, extra={"admin": user.username, "by": actor.admin.username if actor.admin else None})
