"""Cancel a job. One that runs stops at its next report of progress, which is never in the middle of a change."""

from typing import Any

from django.db.models import Q
from django.utils import timezone

from annotation.models import Job
from annotation.services.accounts.access import Actor
from annotation.services.jobs import jobs, uploads


def cancel(actor: Actor, job: Job) -> None:
    """Cancel a job that is not over. A second click does nothing."""
    jobs.require_steering(actor, job)
    row, now = Job.objects.filter(pk=job.pk), timezone.now()
    is_abandoned = Q(state=Job.State.RUNNING, lease_until__lt=now)
    # A paused job's result is only its question.
    if row.filter(state=Job.State.PAUSED).update(result={}, changed_at=now, **outcome_of(job)) or row.filter(
        Q(state=Job.State.QUEUED) | is_abandoned
    ).update(lease=None, changed_at=now, **outcome_of(job)):
        uploads.discard(job)
    else:
        row.filter(state=Job.State.RUNNING).update(is_cancelling=True)


def is_asked_for(job: Job) -> bool:
    return Job.objects.filter(pk=job.pk, is_cancelling=True).exists()


def outcome_of(job: Job) -> dict[str, Any]:
    """Return the fields of a cancelled job. Its uploads are given up."""
    has_saved = job.kind in (Job.Kind.MODEL_TASK, Job.Kind.PROBE, Job.Kind.BULK_CHANGE, Job.Kind.ADD_MEDIA)
    has_saved |= job.kind == Job.Kind.REQUEST and job.arguments["request"]["method"] == "POST"
    kept = " What it had already saved is kept." if has_saved and job.attempt else ""
    if job.kind == Job.Kind.STUDY_CHANGE:
        kept = " The change is kept, and the study catches up with it later. Only a sample stops growing."
    return {
        "state": Job.State.CANCELLED,
        "error": f"The job was cancelled.{kept}",
        "has_lost_uploads": bool(uploads.stored_names(job)),
    }
