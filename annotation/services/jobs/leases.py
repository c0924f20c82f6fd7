"""Hold a job while it runs, and stop a worker that no longer holds it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from django.db import connection, connections, transaction
from django.db.models import F
from django.utils import timezone

from annotation.domain.progress import Progress, no_progress
from annotation.models import Job
from annotation.services.db.django_internals import awaits_commit, sql_of
from annotation.services.db.rows import is_write, run_sql
from annotation.services.jobs import cancelling, jobs
from annotation.services.jobs.failures import DATABASE_ERRORS

_SECONDS_BETWEEN_REPORTS = 0.3

logger = logging.getLogger(__name__)

_held: list[Job] = []


class LeaseLost(Exception):
    """The job has gone to another worker, or has been deleted."""


@contextmanager
def kept_alive(job: Job) -> Iterator[None]:
    """Renew the job's lease from a thread, however long one of the job's steps takes."""
    over = threading.Event()

    def renew() -> None:
        while not over.wait(jobs.lease_length().total_seconds() / 4):
            try:
                # The time is read once this writer has the lock, which on SQLite may be long in coming.
                with transaction.atomic():
                    jobs.record(job, lease_until=timezone.now() + jobs.lease_length())
            except DATABASE_ERRORS:
                logger.warning("Could not renew the lease of job %s", job.pk)
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    _held.append(job)
    try:
        yield
    finally:
        over.set()
        _held.remove(job)


@contextmanager
def fenced(job: Job) -> Iterator[None]:
    """Raise LeaseLost from the first write of any transaction that begins after the job has gone to another worker."""

    def checked() -> None:
        """Mark that the job's row is locked. Django forgets a commit hook just when the database forgets a lock."""

    def guard(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if is_write(sql) and not awaits_commit(checked):
            # This lock holds off a claim, and lets a renewal through. On SQLite a transaction holds off both.
            if not run_sql(is_held + " FOR KEY SHARE" * (connection.vendor == "postgresql"), values):
                raise LeaseLost
            transaction.on_commit(checked)
        return execute(sql, *rest)

    is_held, values = sql_of(Job.objects.filter(pk=job.pk, lease=job.lease).values("pk"))
    with connection.execute_wrapper(guard):
        yield


def reporter(job: Job, watcher: Progress) -> Progress:
    reported_at, reported_stage = 0.0, ""

    def report(stage: str, done: int, total: int) -> None:
        nonlocal reported_at, reported_stage
        watcher(stage, done, total)
        if stage != reported_stage or time.monotonic() - reported_at > _SECONDS_BETWEEN_REPORTS:
            reported_at, reported_stage = time.monotonic(), stage
            if not jobs.record(job, stage=stage[:80], done=done, total=total):
                raise LeaseLost
            if cancelling.is_asked_for(job):
                raise jobs.Cancelled

    return report


@contextmanager
def beside_a_reading(progress: Progress) -> Iterator[Progress]:
    """Report progress through a second connection, for a job whose own is in a long read-only transaction."""
    if not transaction.get_autocommit():
        # A second connection would wait for this one, or not see the job at all.
        progress("Starting", 0, 0)
        yield no_progress
        return
    with ThreadPoolExecutor(1) as thread:
        try:
            yield lambda stage, done, total: thread.submit(progress, stage, done, total).result()
        finally:
            thread.submit(connections.close_all).result()


def hand_back(job: Job) -> None:
    """Give a job up, so that the next worker need not wait for its lease to end. A command's own is cancelled."""
    with suppress(*DATABASE_ERRORS):
        if job.ends_with_command:
            reason = "The command that ran this job was stopped. Run the command again."
            jobs.record(job, state=Job.State.CANCELLED, error=reason)
        else:
            jobs.record(job, state=Job.State.QUEUED, lease=None, attempt=F("attempt") - 1)


def hand_back_all() -> None:
    for job in list(_held):
        hand_back(job)
