import hashlib
from importlib.metadata import version
from pathlib import Path


def static_fingerprint(folder: Path) -> str:
    """Return one hash of all static files, for their URL path. Modules import each other by relative address."""
    digest = hashlib.sha256(version("django-htmx").encode())
    for path in sorted(folder.rglob("*.*")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:10]
