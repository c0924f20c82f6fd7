"""Make the secrets of docker-compose.yml, once: `python -m review_app.compose_secrets FOLDER`.

Each subfolder is a volume, mounted only where it is needed. The services run as different users, so it is the volume
that keeps a file private, and not its mode.
"""

import json
import os
import secrets
import sys
from pathlib import Path


def provide(folder: Path) -> None:
    _kept(folder / "site/secret-key")
    _kept(folder / "postgres/password")
    password = _kept(folder / "redis/password")
    _kept(folder / "redis/redis.conf", f"requirepass {password}\n")
    keys = {"accessKey": _kept(folder / "s3/access-key"), "secretKey": _kept(folder / "s3/secret-key")}
    identity = {"name": "earmark", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    _kept(folder / "s3/identities.json", json.dumps({"identities": [identity]}))


def _kept(path: Path, text: str = "") -> str:
    """Return the file's text. If there is no file, first create it with `text`, or else with a random secret."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.part")
        with draft.open("w") as file:
            file.write(text or secrets.token_hex(32))
            file.flush()
            os.fsync(file.fileno())
        draft.chmod(0o644)
        draft.replace(path)
    return path.read_text().strip()


if __name__ == "__main__":
    provide(Path(sys.argv[1]))
