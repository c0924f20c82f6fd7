"""Queue, claim and settle jobs. operations/worker.py says what each kind does."""

from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation.domain.errors import Refusal
from annotation.models import Benchmark, Job, Role
from annotation.services.accounts.access import Actor, require_role, row_for
from annotation.services.db.locks import lock_benchmark
from annotation.services.db.rows import run_sql

MAX_LISTED = 500
"""The most rows of one sort that a job's summary lists."""


class Pause(Exception):
    """Raised by a job that needs a person's word. It runs again from the start once it has that."""

    def __init__(self, **question: Any) -> None:
        super().__init__()
        self.question = question


class Cancelled(Exception):
    """Raised in a running job, at a report of progress, once someone has cancelled it."""


def enqueue(actor: Actor, kind: Job.Kind, benchmark_id: int | None, **fields: Any) -> Job:
    """Store a job for a worker. One that ends with its command is claimed from the start, for that command to run."""
    job = Job(kind=kind, benchmark_id=benchmark_id, **actor.signature(benchmark_id), **fields)
    if job.ends_with_command:
        job.state, job.attempt, job.lease = Job.State.RUNNING, 1, uuid4()
        job.lease_until = timezone.now() + lease_length()
    job.save(force_insert=True)
    if job.is_waiting:
        transaction.on_commit(lambda: deliver(job))
    return job


def deliver(job: Job) -> None:
    if settings.EARMARK_JOB_DELIVERY:
        import_string(settings.EARMARK_JOB_DELIVERY)(job)


def waiting(queue: str = "") -> QuerySet[Job]:
    """Return the jobs that nobody has started, or whose worker has died. Media checks, the slowest, come last."""
    abandoned = Q(state=Job.State.RUNNING, lease_until__lt=timezone.now())
    rows = Job.objects.filter(Q(state=Job.State.QUEUED) | abandoned)
    rows = rows.filter(kind__in=Job.kinds_in(queue)) if queue else rows
    return rows.alias(is_check=Q(kind=Job.Kind.PROBE)).order_by("is_check", "created_at")


def are_any_unfinished() -> bool:
    """Tell whether any job is queued or running. An idle worker asks this often, so it skips the ORM."""
    states = [Job.State.QUEUED.value, Job.State.RUNNING.value]
    return bool(run_sql("SELECT 1 FROM annotation_job WHERE state IN (%s, %s) LIMIT 1", states))


def lease_length() -> timedelta:
    return timedelta(seconds=settings.EARMARK_JOB_LEASE_SECONDS)


def claim(job_id: UUID | str) -> Job | None:
    """Take a waiting job for this worker, or return None. Of any number of workers that try, one gets it."""
    with transaction.atomic():
        row = waiting().filter(pk=job_id)
        # A worker in the middle of a transaction has this row locked, and keeps the job until that ends.
        if connection.vendor == "postgresql" and not row.select_for_update(skip_locked=True):
            return None
        now = timezone.now()
        mine = {"attempt": F("attempt") + 1, "lease": uuid4(), "lease_until": now + lease_length(), "changed_at": now}
        return Job.objects.get(pk=job_id) if row.update(state=Job.State.RUNNING, **mine) else None


def record(job: Job, **fields: Any) -> bool:
    """Update a running job's row. If this worker has lost the job, write nothing and return False."""
    if "state" in fields:
        fields["changed_at"] = timezone.now()
    return bool(Job.objects.filter(pk=job.pk, lease=job.lease, state=Job.State.RUNNING).update(**fields))


def resume(job: Job, **arguments: Any) -> None:
    """Queue a paused job again, with more arguments. Do nothing if it is not paused, as after a second click."""
    _start_afresh(job, Q(state=Job.State.PAUSED), arguments=job.arguments | arguments, result={})


def require_steering(actor: Actor, job: Job) -> None:
    require_role(actor, job.benchmark_id, Role.OWNER)


def retry(actor: Actor, job: Job) -> None:
    """Queue a failed or cancelled job again, keeping its result, which may say what was committed."""
    require_steering(actor, job)
    if job.ends_with_command:
        raise Refusal("This job was started by a command, so a worker cannot take it over. Run the command again.")
    if job.has_ended_early and job.has_lost_uploads:
        raise Refusal("This job's files are no longer kept. Upload them again.")
    _start_afresh(job, Q(state__in=Job.ENDED_EARLY, has_lost_uploads=False), error="")


def _start_afresh(job: Job, only_if: Q, **fields: Any) -> None:
    fresh = {"state": Job.State.QUEUED, "attempt": 0, "stage": "", "done": 0, "total": 0, "changed_at": timezone.now()}
    if Job.objects.filter(only_if, pk=job.pk).update(is_cancelling=False, **fresh, **fields):
        transaction.on_commit(lambda: deliver(job))


def job_for(actor: Actor, job_id: UUID) -> Job:
    return row_for(actor, Job.objects.select_related("benchmark").filter(pk=job_id), Role.ADJUDICATOR)


def probe_again(actor: Actor, benchmark: Benchmark) -> Job:
    """Queue a check of the media that is still unchecked, and of the broken files that the decoder gave up on."""
    require_role(actor, benchmark.pk, Role.OWNER)
    with lock_benchmark(benchmark.pk):
        benchmark.items.filter(findings__code="broken-media").update(awaits_probe=True)
        return enqueue(actor, Job.Kind.PROBE, benchmark.pk)


def imports_under_way(actor: Actor) -> QuerySet[Job]:
    """Return unfinished imports and builds, and those that failed in the last hour, whose reason can still be read."""
    first = Job.objects.filter(kind__in=[Job.Kind.IMPORT, Job.Kind.BUILD], benchmark=None, arguments__has_key="uploads")
    imports = first if actor.is_admin else Job.objects.none()
    old_failure = Q(state=Job.State.FAILED, changed_at__lt=timezone.now() - timedelta(hours=1))
    return imports.exclude(state__in=[Job.State.DONE, Job.State.CANCELLED]).exclude(old_failure).order_by("-created_at")
