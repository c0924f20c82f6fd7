"""Secrets among the settings. Each may come from a file, which keeps it out of a container's description."""

import os
from pathlib import Path
from urllib.parse import quote, urlsplit

from django.core.exceptions import ImproperlyConfigured


def secret(name: str) -> str:
    """Return the secret in the file that NAME_FILE names, else the variable NAME, else ""."""
    path = os.environ.get(f"{name}_FILE")
    if not path:
        return os.environ.get(name, "")
    try:
        value = Path(path).read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"{name}_FILE names {path}, which cannot be read ({error.strerror})") from error
    if not value:
        raise ImproperlyConfigured(f"{name}_FILE names {path}, which is empty")
    return value


def service_url(name: str, password_name: str) -> str:
    """Return the address in `name`, with the password from `password_name` if that is set."""
    url, password = secret(name), secret(password_name)
    if not (url and password):
        return url
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=f"{parts.username or ''}:{quote(password, safe='')}@{host}").geturl()
