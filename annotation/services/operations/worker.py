"""Run a job. The local worker, Celery and the commands all come through here."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import F
from django.utils import timezone

from annotation.domain.errors import Refusal
from annotation.domain.progress import Progress, no_progress
from annotation.models import Benchmark, Job
from annotation.services import model_tasks, rebuilding
from annotation.services.comparisons import preference_imports
from annotation.services.exports import exporting, releases
from annotation.services.images import image_uploads
from annotation.services.imports import add_media, building, import_jobs, probing
from annotation.services.items import bulk_changes, duplicate_search
from annotation.services.jobs import cancelling, failures, jobs, leases, request_jobs, uploads
from annotation.services.runs import output_imports
from annotation.services.storage import store
from annotation.services.storage.store_lock import keeping_files
from annotation.services.studies import study_jobs
from annotation.services.translations import translation_uploads
from annotation.services.writing import clips

MAX_ATTEMPTS = 3
# A job that has waited this long has found no free worker.
_KEPT_WAITING = timedelta(seconds=2)

logger = logging.getLogger(__name__)

_WORK: dict[str, Callable[[Job, Progress], dict[str, Any]]] = {
    Job.Kind.IMPORT: import_jobs.run_import_job,
    Job.Kind.NEW_VERSION: import_jobs.run_import_job,
    Job.Kind.BUILD: building.run_build_job,
    Job.Kind.ADD_MEDIA: add_media.run_add_media_job,
    Job.Kind.CLIPS: clips.run_clips_job,
    Job.Kind.NEW_IMAGES: image_uploads.run_upload_job,
    Job.Kind.TRANSLATIONS: translation_uploads.run_upload_job,
    Job.Kind.RELEASE: releases.run_release_job,
    Job.Kind.BUNDLE: exporting.run_bundle_job,
    Job.Kind.REQUEST: request_jobs.run_request_job,
    Job.Kind.PROBE: probing.run_probe_job,
    Job.Kind.OUTPUTS: output_imports.run_outputs_job,
    Job.Kind.PREFERENCES: preference_imports.run_preferences_job,
    Job.Kind.STUDY: study_jobs.run_study_job,
    Job.Kind.STUDY_CHANGE: study_jobs.run_change_job,
    Job.Kind.BULK_CHANGE: bulk_changes.run_bulk_job,
    Job.Kind.MODEL_TASK: model_tasks.run_task_job,
    Job.Kind.DUPLICATES: duplicate_search.run_search_job,
    Job.Kind.REBUILD: rebuilding.run_rebuild_job,
}


class _GiveWay(Exception):
    pass


def run_job(job_id: UUID | str, watcher: Progress | None = None) -> bool:
    """Claim and run a job. Return False if it is over or another worker has it. A watched job never gives way."""
    job = jobs.claim(job_id)
    if job is None:
        return False
    if job.ends_with_command:
        leases.hand_back(job)
    else:
        _run(job, watcher)
    return True


def _run(job: Job, watcher: Progress | None) -> None:
    fields, start = {"job": job.pk, "kind": job.kind, "attempt": job.attempt}, time.monotonic()
    logger.info("Job started", extra=fields)
    try:
        with leases.kept_alive(job):
            outcome = _outcome_of(job, watcher or _giving_way(job))
            if outcome["state"] in (Job.State.QUEUED, Job.State.PAUSED) and _is_cancelled(job):
                outcome = cancelling.outcome_of(job)
            is_settled = _settle(job, outcome)
    except leases.LeaseLost:
        logger.warning("Job %s has gone to another worker, so this one has stopped.", job.pk)
        return
    except KeyboardInterrupt:
        leases.hand_back(job)
        raise
    logger.info("Job ended", extra=fields | {"state": outcome["state"], "seconds": round(time.monotonic() - start, 2)})
    if is_settled and outcome["state"] == Job.State.QUEUED:
        jobs.deliver(job)
    elif is_settled and (outcome["state"] == Job.State.DONE or outcome.get("has_lost_uploads")):
        # The sweep clears away what cannot be deleted now.
        with suppress(*store.failures()):
            uploads.discard(job)


def _outcome_of(job: Job, watcher: Progress) -> dict[str, Any]:
    if job.is_cancelling:
        return cancelling.outcome_of(job)
    if job.attempt > MAX_ATTEMPTS:
        reason = f"The worker stopped {MAX_ATTEMPTS} times while it ran this job. Check the worker's memory and log."
        return {"state": Job.State.FAILED, "error": reason}
    try:
        with keeping_files(), leases.fenced(job):
            return {"state": Job.State.DONE, "result": _WORK[job.kind](job, leases.reporter(job, watcher))}
    except leases.LeaseLost:
        raise
    except jobs.Cancelled:
        return cancelling.outcome_of(job)
    except _GiveWay:
        return {"state": Job.State.QUEUED, "attempt": F("attempt") - 1}
    except jobs.Pause as pause:
        return {"state": Job.State.PAUSED, "result": pause.question}
    except Exception as error:
        if failures.may_pass(error) and job.attempt < MAX_ATTEMPTS and not job.ends_with_command:
            logger.warning("Job %s will run again. %s", job.pk, failures.reason_for(error))
            return {"state": Job.State.QUEUED}
        if not isinstance(error, Refusal):
            logger.error("Job %s failed: %r", job.pk, error, exc_info=not failures.is_foreseen(error))
        # What lies in the bucket can be mended there. An upload cannot, so it is given up.
        is_uploaded = "uploads" in job.arguments and "in_bucket" not in job.arguments
        is_futile = is_uploaded and failures.is_the_files_fault(error)
        return {"state": Job.State.FAILED, "error": failures.reason_for(error), "has_lost_uploads": is_futile}


def _is_cancelled(job: Job) -> bool:
    # With the database away, the next worker to claim the job finds out.
    with suppress(*failures.DATABASE_ERRORS):
        return cancelling.is_asked_for(job)
    return False


def _giving_way(job: Job) -> Progress:
    """Return a watcher that stops a media check, which keeps what it has done, when another job is kept waiting."""

    def watch(stage: str, done: int, total: int) -> None:
        others = jobs.waiting(job.queue).exclude(kind=Job.Kind.PROBE)
        if job.done < done < total and others.filter(changed_at__lt=timezone.now() - _KEPT_WAITING).exists():
            jobs.record(job, done=done, total=total)
            raise _GiveWay

    return watch if job.kind == Job.Kind.PROBE else no_progress


def _settle(job: Job, outcome: dict[str, Any]) -> bool:
    """Record a job's outcome. Wait a lease's length if the database is away: after that the sweep finds the job."""
    deadline = timezone.now() + jobs.lease_length()
    while True:
        try:
            return jobs.record(job, **outcome)
        except failures.DATABASE_ERRORS:
            if timezone.now() > deadline:
                raise
            connection.close()
            time.sleep(0.5)


def run_waiting_jobs() -> int:
    return sum(run_job(job_id) for job_id in list(jobs.waiting().values_list("pk", flat=True)))


def finish(job: Job, watcher: Progress = no_progress) -> dict[str, Any]:
    """Run a job here and now, or wait for the worker that took it first. Return its result."""
    if job.ends_with_command:
        _run(job, watcher)
        job.refresh_from_db()
    while not job.is_over:
        if not run_job(job.pk, watcher):
            watcher(job.stage, job.done, job.total)
            time.sleep(0.2)
        job.refresh_from_db()
    if job.has_ended_early:
        raise Refusal(job.error)
    return dict(job.result)


def finish_probes(benchmark: Benchmark, watcher: Progress = no_progress) -> None:
    """Check the benchmark's media here and now, or wait for the worker that was quicker to it."""
    unfinished = benchmark.jobs.filter(kind=Job.Kind.PROBE, state__in=[Job.State.QUEUED, Job.State.RUNNING])
    while job := unfinished.first():
        with suppress(Refusal):
            finish(job, watcher)
    if benchmark.items.filter(awaits_probe=True).exists():
        error = benchmark.jobs.filter(kind=Job.Kind.PROBE).latest("created_at").error
        raise Refusal(f"The media could not be checked. {error} See 'earmark jobs', or the benchmark's page.")
