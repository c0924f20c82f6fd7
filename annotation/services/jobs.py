"""Queue, claim and settle jobs. services.worker says what each kind does."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation.domain.errors import NotFound
from annotation.models import Benchmark, Job, Role
from annotation.services.access import Actor, require_admin, require_known, require_role

LEASE = timedelta(seconds=60)
_SECONDS_BETWEEN_REPORTS = 0.3

logger = logging.getLogger(__name__)

Progress = Callable[[str, int, int], None]
"""Called with the stage, the steps done in it and their total."""


class Pause(Exception):
    """Raised by a job that needs a person's word. It runs again from the start once it has that."""

    def __init__(self, **question: Any) -> None:
        super().__init__()
        self.question = question


def no_progress(stage: str, done: int, total: int) -> None:
    pass


def enqueue(actor: Actor, kind: Job.Kind, benchmark_id: int | None, **fields: Any) -> Job:
    job = Job.objects.create(kind=kind, benchmark_id=benchmark_id, **actor.signature(benchmark_id), **fields)
    transaction.on_commit(lambda: deliver(job))
    return job


def deliver(job: Job) -> None:
    if settings.EARMARK_JOB_DELIVERY:
        import_string(settings.EARMARK_JOB_DELIVERY)(job)


def waiting() -> QuerySet[Job]:
    """Jobs that nobody has started, or whose worker has died."""
    abandoned = Q(state=Job.State.RUNNING, lease_until__lt=timezone.now())
    return Job.objects.filter(Q(state=Job.State.QUEUED) | abandoned).order_by("created_at")


def claim(job_id: UUID | str) -> Job | None:
    """Of any number of workers that try, one gets the job."""
    mine = {"state": Job.State.RUNNING, "attempt": F("attempt") + 1, "lease_until": timezone.now() + LEASE}
    return Job.objects.get(pk=job_id) if waiting().filter(pk=job_id).update(**mine) else None


def record(job: Job, **fields: Any) -> None:
    """A worker that has lost the job to another writes nothing."""
    Job.objects.filter(pk=job.pk, attempt=job.attempt, state=Job.State.RUNNING).update(**fields)


def resume(job: Job, **arguments: Any) -> None:
    """Does nothing to a job that is no longer paused, as after a second click."""
    fresh = {"state": Job.State.QUEUED, "attempt": 0, "stage": "", "done": 0, "total": 0, "result": {}}
    if Job.objects.filter(pk=job.pk, state=Job.State.PAUSED).update(arguments=job.arguments | arguments, **fresh):
        transaction.on_commit(lambda: deliver(job))


@contextmanager
def leased(job: Job, watcher: Progress) -> Iterator[Progress]:
    """Keep the lease alive while the work runs, however long one of its steps takes."""
    over = threading.Event()
    reported_at, reported_stage = 0.0, ""

    def renew() -> None:
        while not over.wait(LEASE.total_seconds() / 4):
            try:
                record(job, lease_until=timezone.now() + LEASE)
            except DatabaseError:
                logger.warning("Could not renew the lease of job %s", job.pk)
            finally:
                connection.close()

    def report(stage: str, done: int, total: int) -> None:
        nonlocal reported_at, reported_stage
        watcher(stage, done, total)
        if stage != reported_stage or time.monotonic() - reported_at > _SECONDS_BETWEEN_REPORTS:
            reported_at, reported_stage = time.monotonic(), stage
            record(job, stage=stage, done=done, total=total)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield report
    finally:
        over.set()


def job_for(actor: Actor, job_id: UUID) -> Job:
    require_known(actor)
    job = Job.objects.select_related("benchmark").filter(pk=job_id).first()
    if job is None:
        raise NotFound("There is no such page.")
    if job.benchmark_id:
        require_role(actor, job.benchmark_id, Role.ADJUDICATOR)
    else:
        require_admin(actor)
    return job


def probe_again(actor: Actor, benchmark: Benchmark) -> Job:
    require_role(actor, benchmark.pk, Role.OWNER)
    return enqueue(actor, Job.Kind.PROBE, benchmark.pk)


def imports_under_way(actor: Actor) -> QuerySet[Job]:
    """With those that failed in the last hour, so that leaving the page does not hide the reason."""
    imports = Job.objects.filter(kind=Job.Kind.IMPORT, benchmark=None) if actor.is_admin else Job.objects.none()
    old_failure = Q(state=Job.State.FAILED, created_at__lt=timezone.now() - timedelta(hours=1))
    return imports.exclude(state=Job.State.DONE).exclude(old_failure).order_by("-created_at")
