"""Bring the database up to this release: never without a copy of the embedded one, and never downwards."""

import pkgutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, NotSupportedError, connection
from django.utils import timezone

from annotation.domain.errors import Refusal
from annotation.services.db.django_internals import applied_migrations, driver, squashed_migrations
from annotation.services.db.rows import run_sql
from annotation.services.operations.backups import tables

Key = tuple[str, str]
# Storing an answer needs SQLite's RETURNING, which came in 3.35. Django itself needs PostgreSQL 14.
_OLDEST = {"sqlite": (3, 35), "postgresql": (14,)}
_REMEDIES = {
    "sqlite": "Install Earmark with a Python that has a newer SQLite, or set DATABASE_URL to a PostgreSQL database.",
    "postgresql": "Upgrade the server that DATABASE_URL names.",
}


def require_supported_database() -> None:
    # Django refuses the oldest versions as it connects, without saying what Earmark needs.
    with suppress(NotSupportedError):
        connection.ensure_connection()
    found, oldest = connection.get_database_version(), _OLDEST[connection.vendor]
    if found < oldest:
        needed, present = (".".join(map(str, numbers)) for numbers in (oldest, found))
        remedy = _REMEDIES[connection.vendor]
        raise Refusal(f"Earmark needs {connection.display_name} {needed} or later, and this is {present}. {remedy}")


def is_current() -> bool:
    """Tell whether the database has exactly this release's migrations. Uses file names, as loading them is slow."""
    done = set(applied_migrations())
    return done >= _on_disk() and not unknown_among(done)


def unknown_among(migrations: Iterable[Key]) -> set[Key]:
    """Return the migrations that only a later release can have."""
    if unknown := set(migrations) - _on_disk():
        unknown -= squashed_migrations()
    return unknown


@contextmanager
def guarded(tell: Callable[[str], object]) -> Iterator[None]:
    """Guard the migrations run inside: refuse a newer database, and back up SQLite and keep its id counters."""
    done = set(applied_migrations())
    if unknown := unknown_among(done):
        raise Refusal(
            f"A newer Earmark has upgraded this database (migration {'.'.join(min(unknown))}), and this one would "
            "damage it. Install the newer one again, or go back as docs/reference/backup.md says."
        )
    if not done or done >= _on_disk() or connection.vendor != "sqlite":
        yield
        return
    tell(f"Upgrading the database. A copy from before the upgrade is in {_copy_database()}")
    # To alter a table, SQLite copies it, and forgets the ids of the rows that were deleted.
    last_ids = dict(run_sql("SELECT name, seq FROM sqlite_sequence"))
    yield
    present = last_ids.keys() & connection.introspection.table_names()
    tables.go_on_from(last_ids, {table: model for table, model in tables.tables_of(apps).items() if table in present})


@cache
def _on_disk() -> frozenset[Key]:
    found = set()
    for app in apps.get_app_configs():
        try:
            package = import_module(f"{app.name}.migrations")
        except ModuleNotFoundError:
            continue
        found |= {(app.label, each.name) for each in pkgutil.iter_modules(package.__path__) if each.name[0] not in "_~"}
    return frozenset(found)


def _copy_database() -> Path:
    folder: Path = settings.EARMARK_HOME / "backups"
    target = folder / f"before-upgrade-{timezone.now():%Y-%m-%d-%H%M%S-%f}.sqlite3"
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".part-") as drafts:
            draft = Path(drafts, "copy")
            draft.touch(mode=0o600)
            with closing(sqlite3.connect(draft)) as copy, driver() as database:
                database.backup(copy)
            draft.replace(target)
    except (OSError, sqlite3.Error, DatabaseError) as error:
        raise Refusal(
            f"The database was not upgraded, as it could not be copied to {folder} first: {error}. Make room there."
        ) from error
    return target
