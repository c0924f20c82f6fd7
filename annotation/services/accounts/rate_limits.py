"""Limits on wrong passwords, links and tokens. The count is in the database, so all web processes share it."""

import logging
import math
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from ipaddress import IPv6Address, IPv6Network

from django.utils import timezone
from django.utils.crypto import salted_hmac

from annotation.domain.errors import TooMany
from annotation.domain.text import counted, searchable
from annotation.models import FailedAttempt

WINDOW = timedelta(minutes=15)
SECRETS_AT_ADDRESS = 20
PASSWORDS_FOR_NAME_AT_ADDRESS = 5
PASSWORDS_AT_ADDRESS = 30
PASSWORDS_FOR_NAME = 100

logger = logging.getLogger(__name__)


def note_wrong_secret(address: str, secret: str) -> None:
    """Count a wrong link or token, and raise TooMany past the limit.

    The same one counts once, however often tried. A right one is never refused. Nobody guesses 160 bits, and anyone
    could shut out all who share their address.
    """
    network = _network(address)
    source, beyond = _keyed("secret", network), SECRETS_AT_ADDRESS + 1
    # Past the limit nothing is written, so a flood does not keep answers waiting for the database.
    if not (until := _full_until(source, beyond)):
        _record([source], _keyed("guess", secret))
        if until := _full_until(source, beyond):
            logger.warning("Many wrong links or tokens", extra={"address": network})
    if until:
        raise _too_many("This link or token does not work, and many wrong ones have come from your network.", until)


@contextmanager
def password_attempt(address: str, name: str) -> Iterator[None]:
    """Count a miss unless the block ends well. It is counted first, or guesses sent at once would all be tried."""
    network, name, attempt = _network(address), searchable(name), secrets.token_hex(16)
    both = _keyed("both", f"{network} {name}")
    limits = {
        both: PASSWORDS_FOR_NAME_AT_ADDRESS,
        _keyed("address", network): PASSWORDS_AT_ADDRESS,
        _keyed("name", name): PASSWORDS_FOR_NAME,
    }
    mine = FailedAttempt.objects.filter(source__in=limits, guess=attempt)

    def require_room(beyond: int) -> None:
        if ends := [end for source, limit in limits.items() if (end := _full_until(source, limit + beyond))]:
            raise _too_many("There have been too many wrong passwords. A sign-in link still works.", max(ends))

    require_room(0)
    _record(limits, attempt)
    try:
        require_room(1)
    except TooMany:
        mine.delete()
        raise
    yield
    (mine | FailedAttempt.objects.filter(source=both)).delete()


def _record(sources: Iterable[str], guess: str) -> None:
    now = timezone.now()
    FailedAttempt.objects.filter(at__lte=now - WINDOW).delete()
    FailedAttempt.objects.bulk_create(
        [FailedAttempt(source=source, guess=guess, at=now) for source in sources], ignore_conflicts=True
    )


def _full_until(source: str, limit: int) -> datetime | None:
    """Return the time when the source will have fewer than `limit` recent misses, or None if it has fewer now."""
    recent = FailedAttempt.objects.filter(source=source, at__gt=timezone.now() - WINDOW).order_by("-at")
    return next((at + WINDOW for at in recent.values_list("at", flat=True)[limit - 1 : limit]), None)


def _too_many(cause: str, until: datetime) -> TooMany:
    seconds = max(1, math.ceil((until - timezone.now()).total_seconds()))
    return TooMany(f"{cause} Try again in {counted(math.ceil(seconds / 60), 'minute')}.", seconds)


def _network(address: str) -> str:
    """Return the address or, for IPv6, its /64 network, since one subscriber can use any address in that."""
    if ":" in address:
        with suppress(ValueError):
            parsed = IPv6Address(address)
            return str(parsed.ipv4_mapped or IPv6Network((int(parsed), 64), strict=False))
    return address


def _keyed(purpose: str, text: str) -> str:
    return salted_hmac(f"earmark.guessing.{purpose}", text.encode(errors="replace"), algorithm="sha256").hexdigest()
