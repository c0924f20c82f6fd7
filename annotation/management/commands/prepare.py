import io
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.db import connection

from annotation.domain.errors import Refusal
from annotation.management.base import EarmarkCommand, Result
from annotation.services.storage import store

_TRIAL_NAME, _TRIAL = "uploads/trial", b"Earmark can write here."


class Command(EarmarkCommand):
    help = "Set up the database and the S3 bucket, and check that storage and Redis work"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--wait",
            type=float,
            default=0,
            metavar="SECONDS",
            help="keep trying for this long, if the file store is still starting",
        )

    def run(self, **options: Any) -> Result:
        _try_the_broker()
        deadline = time.monotonic() + options["wait"]
        while True:
            try:
                _try_the_store()
            except store.failures():
                if time.monotonic() >= deadline:
                    raise
                time.sleep(1)
            else:
                bucket = store.bucket()
                return {"database": connection.display_name, "bucket": bucket.bucket_name if bucket else None}

    def describe(self, result: Result) -> Iterator[str]:
        place = f"the bucket {result['bucket']}" if result["bucket"] else "a folder"
        yield f"Ready, with {result['database']} and files in {place}."


def _try_the_broker() -> None:
    if settings.REDIS_URL:
        from annotation import tasks

        if fault := tasks.broker_fault():
            raise Refusal(f"Redis cannot be used. {fault}. Check that it is running, and REDIS_URL and its password.")


def _try_the_store() -> None:
    if bucket := store.bucket():
        bucket.make_bucket()
    store.put(_TRIAL_NAME, io.BytesIO(_TRIAL))
    if b"".join(store.read(_TRIAL_NAME, range(len(_TRIAL)))) != _TRIAL:
        raise OSError("The store gave back other bytes than it was given")
    store.delete(_TRIAL_NAME)
