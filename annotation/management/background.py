"""The processes of `earmark worker` and `earmark scheduler`: they do their duties, and say that they are alive."""

import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from django.conf import settings
from django.db import close_old_connections, connection

from annotation.domain.errors import Refusal
from annotation.models import Heartbeat
from annotation.services.jobs import failures, heartbeats, jobs, leases
from annotation.services.operations import tidying, worker
from review_app import logs

_SECONDS_BETWEEN_LOOKS = 0.3
_SWEEPS_BETWEEN_TIDYINGS = 20
_LOOK_AHEAD = 10

logger = logging.getLogger(__name__)


def run(queues: Sequence[str], *, sweeps: bool, concurrency: int | None = None, parent: int | None = None) -> None:
    """Run the workers and the scheduler's duties until told to stop, or until the process `parent` has ended."""
    logs.tell_events()
    duties = [*queues, *[Heartbeat.SCHEDULER] * sweeps]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    workers = _celery_workers(queues, concurrency or 2) if settings.REDIS_URL else _threads(queues, concurrency or 1)
    with suppress(KeyboardInterrupt), workers as are_alive, ExitStack() as chores:
        chores.callback(_attempt, heartbeats.sign_off)
        chores.enter_context(_repeating(lambda: _beat(duties), settings.EARMARK_JOB_LEASE_SECONDS / 4))
        if sweeps:
            tidying_seconds = settings.EARMARK_SWEEP_SECONDS * _SWEEPS_BETWEEN_TIDYINGS
            chores.enter_context(_repeating(tidying.tidy_up, tidying_seconds))
        if sweeps and settings.REDIS_URL:
            from annotation import tasks

            chores.enter_context(_repeating(tasks.deliver_lost, settings.EARMARK_SWEEP_SECONDS))
        while parent in (None, os.getppid()):
            if not are_alive():
                raise Refusal("A worker has stopped. Its own message is above.")
            time.sleep(_SECONDS_BETWEEN_LOOKS)


def _beat(duties: Sequence[str]) -> None:
    reaches_broker = True
    if settings.REDIS_URL:
        from annotation import tasks

        reaches_broker = not tasks.broker_fault()
    heartbeats.beat(duties, reaches_broker=reaches_broker)


@contextmanager
def _repeating(chore: Callable[[], None], seconds: float, patience: float = 2) -> Iterator[None]:
    """Repeat a chore in a thread of its own, so that one that waits for a service holds up no other."""
    over = threading.Event()

    def repeat() -> None:
        while not over.is_set():
            over.wait(seconds if _attempt(chore) else max(seconds, 2))

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join(patience)


def _attempt(chore: Callable[[], None]) -> bool:
    try:
        chore()
    except Exception as error:
        logger.warning("%s", failures.reason_for(error), exc_info=not failures.is_foreseen(error))
        return False
    finally:
        close_old_connections()
    return True


@contextmanager
def _threads(queues: Sequence[str], concurrency: int) -> Iterator[Callable[[], bool]]:
    """Run the local worker: threads that look for jobs in the database."""

    def work_on(queue: str) -> None:
        if not jobs.are_any_unfinished():
            return
        # On PostgreSQL a frozen worker can keep the first from being claimed. That must not hold up the rest.
        while any(not is_stopping and worker.run_job(job.pk) for job in jobs.waiting(queue).only("pk")[:_LOOK_AHEAD]):
            pass

    is_stopping = False
    with ExitStack() as threads:
        for queue in list(queues) * concurrency:
            threads.enter_context(_repeating(partial(work_on, queue), _SECONDS_BETWEEN_LOOKS, patience=0))
        try:
            yield lambda: True
        finally:
            is_stopping = True
            leases.hand_back_all()


@contextmanager
def _celery_workers(queues: Sequence[str], concurrency: int) -> Iterator[Callable[[], bool]]:
    """Run one Celery worker for each queue, since a shared pool could fill up with the jobs of one."""
    # Loaded once for all of them.
    from annotation import tasks  # noqa: F401

    # Neither a connection nor its pool's threads survive a fork.
    connection.close()
    if hasattr(connection, "close_pool"):
        connection.close_pool()
    context = multiprocessing.get_context("fork")
    children = [context.Process(target=_be_celery_worker, args=(queue, concurrency)) for queue in queues]
    for child in children:
        child.start()
    try:
        yield lambda: all(child.is_alive() for child in children)
    finally:
        for child in children:
            child.terminate()
        try:
            # Celery finishes the jobs in hand, unless it is told to stop once more.
            for child in children:
                child.join()
        finally:
            for child in children:
                child.kill()


def _be_celery_worker(queue: str, concurrency: int) -> None:
    from review_app.celery import app

    def end_with(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    threading.Thread(target=end_with, args=(os.getppid(),), daemon=True).start()
    options = [f"--queues={queue}", f"--concurrency={concurrency}", f"--hostname=celery@{queue}.{socket.gethostname()}"]
    if not sys.stdout.isatty():
        # Celery's banner and farewells go past the log.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    app.worker_main(["worker", *options, "--without-gossip", "--without-mingle", "--without-heartbeat"])
