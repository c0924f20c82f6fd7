"""Say why a job failed, and what to do about it."""

import re

from django.db import InterfaceError, OperationalError

from annotation.domain.errors import BadFile, Refusal
from annotation.services.storage import outages

DATABASE_ERRORS = (OperationalError, InterfaceError)
_REMEDIES = {
    outages.DATABASE_AWAY: "Check that it is running",
    outages.DATABASE_BUSY: "Wait for other long jobs to end",
    outages.STORE_AWAY: "Check that S3 is running and has room, and the EARMARK_S3_ settings",
    outages.DISK_FULL: "Make room in EARMARK_HOME and in the worker's temporary folder",
    outages.DISK_FAULT: "Check the disk and its permissions",
}


def may_pass(error: Exception) -> bool:
    """Tell whether the error is temporary, so the job can run again: a lost connection, deadlock or long lock wait."""
    return outages.behind(error) in (outages.DATABASE_AWAY, outages.DATABASE_BUSY)


def is_the_files_fault(error: Exception) -> bool:
    """Tell whether the file's content caused the error, so that the same bytes would be refused again."""
    return isinstance(error, BadFile) and not isinstance(error.__cause__, OSError) and outages.behind(error) is None


def is_foreseen(error: Exception) -> bool:
    """Tell whether the error is a refusal or an outage, for which the log needs no traceback."""
    return isinstance(error, Refusal) or outages.behind(error) is not None


def reason_for(error: Exception) -> str:
    if outage := outages.behind(error):
        return f"{outage} {_REMEDIES.get(outage, 'Make room on it')}, then retry."
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Give it more, or lower its --concurrency, then retry."
    if isinstance(error, ChildProcessError):
        return f"{error} The worker's log says why. Fix that, then retry."
    # What is left of S3's errors, once outages are taken out, is a missing key.
    if isinstance(error, FileNotFoundError) or type(error).__module__.startswith("boto"):
        return (
            f"A stored file is missing ({_first_line(error)}). Check that the site and its workers have the same "
            "EARMARK_HOME or bucket, then retry."
        )
    if isinstance(error, OSError):
        cause = _first_line(error)
        return f"A file could not be read or written ({cause}). Check the disk and its permissions, then retry."
    return (
        f"The job failed because of an error in Earmark ({_first_line(error)}). If a retry fails too, "
        "report it with the worker's log."
    )


def _first_line(error: Exception) -> str:
    text = re.sub(r"^\[Errno \d+\] ", "", str(error))
    line = text.strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
    return "".join(character if character.isprintable() else "?" for character in line)
