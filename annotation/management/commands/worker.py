import logging
import os
import time
from argparse import SUPPRESS, ArgumentParser
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import DatabaseError, close_old_connections

from annotation.management.base import EarmarkCommand, Result
from annotation.services.worker import run_waiting_jobs

_SECONDS_BETWEEN_LOOKS = 0.3

logger = logging.getLogger(__name__)


class Command(EarmarkCommand):
    help = "Run background jobs: through Celery where REDIS_URL is set"
    has_json = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, metavar="N", help="Celery's processes (default: 2)")
        parser.add_argument("--parent", type=int, help=SUPPRESS)

    def run(self, **options: Any) -> Result:
        if settings.REDIS_URL:
            from review_app.celery import app

            schedule = f"--schedule={settings.EARMARK_HOME / 'sweep-schedule'}"
            app.worker_main(["worker", "--beat", schedule, f"--concurrency={options['concurrency']}"])
            return {}
        with suppress(KeyboardInterrupt):
            # The worker that `serve` starts ends with it, even when that is killed.
            while options["parent"] in (None, os.getppid()):
                try:
                    close_old_connections()
                    run_waiting_jobs()
                except DatabaseError as error:
                    logger.warning("The database is away: %s", error)
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        return {}
