"""Read a setting from the environment, or refuse it by name. An empty setting counts as unset."""

import os
from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

Number = TypeVar("Number", int, float)
# A hundred years, in seconds. Not much more would overflow a date.
_LARGEST = 100 * 365 * 24 * 3600


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def names(name: str) -> list[str]:
    return [each.strip() for each in text(name).split(",") if each.strip()]


def number(name: str, default: Number, *, may_be_zero: bool = False) -> Number:
    """Read a numeric setting. It must be a whole number if `default` is an int."""
    try:
        value = type(default)(text(name) or default)
    except ValueError:
        value = type(default)(-1)
    if not 0 <= value <= _LARGEST or not (value or may_be_zero):
        kind = "a whole number" if isinstance(default, int) else "a number"
        least = "of 0 or more" if may_be_zero else "above 0"
        raise ImproperlyConfigured(f"{name} must be {kind} {least}, such as {default:.0f}, and not {text(name)!r}")
    return value


def networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(each, strict=False) for each in names(name)]
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} must list IP addresses or networks, and {error}") from error


def address(name: str, value: str, example: str, schemes: Sequence[str] = ("http", "https")) -> str:
    """Check an address and return it. The error does not quote the value, which may hold a password."""
    try:
        parts = urlsplit(value)
        host = parts.hostname or ""
        # A database or a broker may be reached by a socket, and then has no host.
        has_place = bool(host) or not parts.scheme.startswith("http")
        is_sound = parts.scheme in schemes and has_place and " " not in host and parts.port != 0
    except ValueError:
        is_sound = False
    if value and not is_sound:
        raise ImproperlyConfigured(f"{name} must be an address such as {example}")
    return value


def site_address(name: str) -> str:
    value = address(name, text(name).rstrip("/"), "https://earmark.example.org")
    if any(urlsplit(value)[2:]):
        raise ImproperlyConfigured(f"{name} must have no path, since Earmark needs a host name of its own")
    return value
