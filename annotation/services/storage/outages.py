"""Tell an outage from a bug, and say in plain words what is away."""

import errno
import shutil
import sqlite3
import tempfile

from django.conf import settings
from django.db import InterfaceError, OperationalError

from annotation.domain.errors import StoreAway
from annotation.services.db.rows import run_sql
from annotation.services.storage import store

DATABASE_AWAY = "The database cannot be reached."
DATABASE_BUSY = "The database is busy."
STORE_AWAY = "The file store cannot be reached."
DISK_FULL = "The server's disk is full."
DISK_FAULT = "The server's disk cannot be written to."

_LEAST_FREE_BYTES = 2**20
_BY_ERRNO: dict[int | None, str] = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), DISK_FULL),
    **dict.fromkeys((errno.EIO, errno.EROFS), DISK_FAULT),
}
_BY_SQLITE_CODE = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_BUSY: DATABASE_BUSY,
    **dict.fromkeys((sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY), DISK_FAULT),
}
# By the start of PostgreSQL's error code. The first that fits counts.
_BY_SQLSTATE = {
    "53100": "The database's disk is full.",
    **dict.fromkeys(("40", "53", "55P03"), DATABASE_BUSY),
    **dict.fromkeys(("08", "57", "58"), DATABASE_AWAY),
}


def behind(error: BaseException | None) -> str | None:
    """Describe the outage that caused the error, or return None if none did."""
    while error is not None:
        if outage := _outage(error):
            return DISK_FULL if outage == DISK_FAULT and _is_disk_full() else outage
        error = error.__cause__ or error.__context__
    return None


def present() -> list[str]:
    """List the outages that stop annotators from working now. An outage of Redis never does."""
    found = [DISK_FULL] if _is_disk_full() else []
    try:
        run_sql("SELECT 1")
    except (OperationalError, InterfaceError) as error:
        found.append(behind(error) or DATABASE_AWAY)
    try:
        store.check()
    except store.failures():
        found.append(STORE_AWAY)
    return list(dict.fromkeys(found))


def _outage(error: BaseException) -> str | None:
    if isinstance(error, OperationalError | InterfaceError):
        return _of_database(error.__cause__)
    if isinstance(error, OSError) and error.errno in _BY_ERRNO:
        return _BY_ERRNO[error.errno]
    return STORE_AWAY if isinstance(error, StoreAway) or _is_from_s3(error) else None


def _of_database(cause: BaseException | None) -> str | None:
    if isinstance(cause, sqlite3.Error):
        # The low byte is the kind of error.
        return _BY_SQLITE_CODE.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF)
    state = getattr(cause, "sqlstate", None)
    if state is None:
        return DATABASE_AWAY
    return next((outage for start, outage in _BY_SQLSTATE.items() if state.startswith(start)), None)


def _is_from_s3(error: BaseException) -> bool:
    if not isinstance(error, store.bucket_failures()):
        return False
    reply = getattr(error, "response", None) or {}
    # A file that is gone will not come back by waiting.
    return reply.get("Error", {}).get("Code") not in ("NoSuchKey", "404")


def _is_disk_full() -> bool:
    folders = (settings.EARMARK_HOME, tempfile.gettempdir())
    return any(shutil.disk_usage(folder).free < _LEAST_FREE_BYTES for folder in folders)
