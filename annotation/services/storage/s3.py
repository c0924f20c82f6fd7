"""The bucket, reached so that a store which is away costs seconds and never all of a web process's threads."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from botocore.config import Config
from botocore.exceptions import ClientError
from storages.backends.s3 import S3Storage

from annotation.domain.errors import StoreAway

# boto3's default checksums come in a chunked encoding over HTTPS, which some stores refuse or keep as part of the file.
_PLAIN = Config(request_checksum_calculation="when_required", response_checksum_validation="when_required")
# Someone is waiting for a read. A transfer may take the store longer to acknowledge.
_READS = Config(connect_timeout=2, read_timeout=5, retries={"mode": "standard", "total_max_attempts": 2})
_TRANSFERS = Config(
    connect_timeout=3,
    read_timeout=30,
    retries={"mode": "standard", "total_max_attempts": 3},
    max_pool_connections=20,
)


class Turnstile:
    """Lets a few threads wait for the store. Others queue behind them only while it is still replying."""

    def __init__(self, places: int, patience: float) -> None:
        self._places, self._patience = places, patience
        self._inside, self._silent_since = 0, 0.0
        self._changed = threading.Condition()

    @contextmanager
    def passing(self) -> Iterator[None]:
        with self._changed:
            while self._inside >= self._places:
                left = self._silent_since + self._patience - time.monotonic()
                if left <= 0:
                    raise StoreAway("The store has stopped replying.")
                self._changed.wait(left)
            if not self._inside:
                self._silent_since = time.monotonic()
            self._inside += 1
        has_replied = False
        try:
            yield
            has_replied = True
        finally:
            with self._changed:
                self._inside -= 1
                if has_replied:
                    self._silent_since = time.monotonic()
                self._changed.notify_all()


class BucketStorage(S3Storage):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(client_config=_PLAIN.merge(_TRANSFERS), max_memory_size=8 * 2**20, **options)
        # Half of a web process's threads, so that answers always find one.
        self._turnstile = Turnstile(places=4, patience=2)
        self._reader: Any = None
        self._making_reader = threading.Lock()

    @property
    def reader(self) -> Any:
        """The S3 client for reads. All threads share it, since each takes megabytes and is slow to make."""
        with self._making_reader:
            if self._reader is None:
                place = {"region_name": self.region_name, "endpoint_url": self.endpoint_url}
                self._reader = self._create_session().client("s3", config=_PLAIN.merge(_READS), **place)
        return self._reader

    def open_span(self, name: str, span: range) -> IO[bytes]:
        """Stream a byte range of an object. The storage's own open() would download the whole object first."""
        reader, wanted = self.reader, f"bytes={span.start}-{span.stop - 1}"
        with self._turnstile.passing():
            body: IO[bytes] = reader.get_object(Bucket=self.bucket_name, Key=name, Range=wanted)["Body"]
        return body

    def check(self) -> None:
        reader = self.reader
        with self._turnstile.passing():
            reader.head_bucket(Bucket=self.bucket_name)

    def make_bucket(self) -> None:
        """Create the bucket unless it exists."""
        try:
            self.check()
        except ClientError as error:
            if error.response["ResponseMetadata"]["HTTPStatusCode"] != 404:
                raise
            # The first region is the one that must not be named.
            is_first = self.region_name == "us-east-1"
            place = {} if is_first else {"CreateBucketConfiguration": {"LocationConstraint": self.region_name}}
            self.bucket.create(**place)
