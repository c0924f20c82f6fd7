import os
import secrets
from pathlib import Path

from filelock import FileLock


def open_home() -> Path:
    home = Path(os.environ.get("EARMARK_HOME") or "~/.earmark").expanduser().resolve()
    # Private, because it holds unpublished keys.
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def secret_key(home: Path) -> str:
    path = home / "secret-key"
    # Two first commands at once must end up with the same secret.
    with FileLock(home / "secret-key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
