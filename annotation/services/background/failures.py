"""Say why a job failed, and what to do about it."""

import errno

from django.db import InterfaceError, OperationalError

from annotation.services import store

DATABASE_ERRORS = (OperationalError, InterfaceError)
_POSTGRES_DISK_FULL = "53100"


def may_pass(error: Exception) -> bool:
    """A dropped connection, a deadlock or a long wait for a lock, after which the job is simply run again."""
    return isinstance(error, DATABASE_ERRORS) and not _is_database_full(error)


def reason_for(error: Exception) -> str:
    if _is_database_full(error):
        return "The database's disk is full. Make room on it, then retry."
    if isinstance(error, DATABASE_ERRORS):
        return f"The database was away or busy ({_gist(error)}). Check that it is running, then retry."
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Give it more, or lower its --concurrency, then retry."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "The disk is full. Make room in EARMARK_HOME and in the worker's temporary folder, then retry."
    if isinstance(error, FileNotFoundError):
        return (
            f"A stored file is missing ({error.filename or _gist(error)}). Check that the site and its workers have "
            "the same EARMARK_HOME or bucket, then retry."
        )
    if isinstance(error, store.failures()):
        # Some of botocore's errors are OSErrors too.
        if type(error).__module__.startswith("boto"):
            return (
                f"The S3 store is away or refused ({_gist(error)}). Check that it is running and has room, and the "
                "EARMARK_S3_ settings, then retry."
            )
        return f"A file could not be read or written ({_gist(error)}). Check the disk and its permissions, then retry."
    return f"Earmark met a fault of its own ({_gist(error)}). If a retry fails too, report it with the worker's log."


def _is_database_full(error: Exception) -> bool:
    cause = error.__cause__
    is_sqlite_full = getattr(cause, "sqlite_errorname", "") == "SQLITE_FULL"
    return is_sqlite_full or getattr(cause, "sqlstate", "") == _POSTGRES_DISK_FULL


def _gist(error: Exception) -> str:
    line = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
    return "".join(character if character.isprintable() else "?" for character in line)
