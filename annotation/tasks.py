"""Deliver jobs to workers through Celery. A message holds only the job's id, and its row says the rest."""

import logging
from typing import Any

from kombu import Connection, Producer
from kombu.exceptions import OperationalError
from redis import RedisError

from annotation.models import Job, Queue
from annotation.services.jobs import failures, jobs
from annotation.services.operations import worker
from review_app.celery import app

_BROKER_ERRORS = (OperationalError, RedisError, OSError)
# Someone's request waits for a delivery, and the sweep makes up for one that fails.
_IMPATIENT = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}

logger = logging.getLogger(__name__)


@app.task(name="earmark.run_job")
def run_job(job_id: str) -> None:
    try:
        worker.run_job(job_id)
    except failures.DATABASE_ERRORS as error:
        logger.warning("Job %s waits for the scheduler. %s", job_id, failures.reason_for(error))


def deliver(job: Job) -> None:
    try:
        with _connection() as connection:
            _send(job, connection)
    except _BROKER_ERRORS:
        logger.warning("Redis cannot be reached. Job %s waits for the scheduler.", job.pk)


def deliver_lost() -> None:
    """Deliver again the jobs that a dead worker or a flushed broker lost. A job delivered twice still runs once."""
    try:
        with _connection() as connection:
            for queue in Queue.values:
                waiting = list(jobs.waiting(queue).only("kind"))
                # So a queue that nobody works on never holds more than two messages for each job.
                if waiting and _messages_in(queue, connection) < len(waiting):
                    for job in waiting:
                        _send(job, connection)
    except _BROKER_ERRORS:
        logger.warning("Redis cannot be reached, so waiting jobs cannot be delivered.")


def broker_fault() -> str:
    """Say why Redis cannot be used. The text is empty if it can be."""
    try:
        with _connection() as connection:
            _messages_in(Queue.MEDIA.value, connection)
    except _BROKER_ERRORS as error:
        return str(error).rstrip(".") or type(error).__name__
    return ""


def _connection() -> Connection:
    return app.connection_for_write(transport_options=_IMPATIENT)


def _messages_in(queue: str, connection: Connection) -> int:
    channel: Any = connection.default_channel
    return int(channel.queue_declare(queue).message_count)


def _send(job: Job, connection: Connection) -> None:
    run_job.apply_async(
        (str(job.pk),), queue=job.queue.value, producer=Producer(connection, auto_declare=False), retry=False
    )
