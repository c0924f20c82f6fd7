"""Celery's part: carry a job's id to a worker. The job's row says everything else."""

import logging

from kombu.exceptions import OperationalError

from annotation.models import Job
from annotation.services import jobs, worker
from review_app.celery import app

logger = logging.getLogger(__name__)


@app.task(name="earmark.run_job")
def run_job(job_id: str) -> None:
    worker.run_job(job_id)


@app.task(name="earmark.sweep")
def sweep() -> None:
    """Deliver again what a dead worker or a flushed broker left. A job delivered twice still runs once."""
    for job in jobs.waiting():
        deliver(job)


def deliver(job: Job) -> None:
    try:
        run_job.apply_async((str(job.pk),), retry=False)
    except OperationalError:
        logger.warning("The broker is away. Job %s waits for the sweep.", job.pk)
