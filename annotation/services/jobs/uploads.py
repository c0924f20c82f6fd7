"""Uploads wait for their job in the store, because the worker may be on another machine."""

import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.utils import timezone

from annotation.domain.progress import Progress, no_progress
from annotation.domain.text import require_storable
from annotation.files.text import NotText
from annotation.models import Job
from annotation.services.accounts.access import Actor
from annotation.services.jobs import jobs
from annotation.services.jobs.jobs import Pause
from annotation.services.storage import bucket_sources, store
from annotation.services.storage.bucket_sources import BucketSource

ENCODING = "encoding"
"""The step at which a job waits to be told the encoding of its file."""
PATIENCE = timedelta(days=7)
_MAX_NAME_BYTES = 200
Incoming = UploadedFile[bytes] | BucketSource


def enqueue_with(
    actor: Actor, kind: Job.Kind, benchmark_id: int | None, files: Mapping[str, Incoming], **arguments: Any
) -> Job:
    job_id = uuid.uuid4()
    names = {slot: require_storable(Path(file.name or slot).name, "The file's name") for slot, file in files.items()}
    for slot, file in files.items():
        if isinstance(file, BucketSource):
            arguments.setdefault("in_bucket", {})[slot] = file.key
        else:
            store.put(_stored_name(job_id, slot), file)
    return jobs.enqueue(actor, kind, benchmark_id, id=job_id, arguments={**arguments, "uploads": names})


@contextmanager
def fetched(job: Job, progress: Progress = no_progress) -> Iterator[dict[str, Path]]:
    """Give a job's files by slot. If one turns out to be in another encoding, pause the job to ask which."""
    with tempfile.TemporaryDirectory(prefix="earmark-") as folder, ExitStack() as copies:
        paths = {slot: Path(folder, slot, name) for slot, name in job.arguments["uploads"].items()}
        for slot, path in paths.items():
            if key := job.arguments.get("in_bucket", {}).get(slot):
                copy = bucket_sources.copied(BucketSource(key), progress, with_neighbours="media" not in paths)
                paths[slot] = copies.enter_context(copy)
            else:
                store.fetch(_stored_name(job.pk, slot), path)
        try:
            yield paths
        except NotText as refusal:
            previews = refusal.previews()
            raise Pause(step=ENCODING, setting=refusal.field, doubt=str(refusal), previews=previews) from refusal


@contextmanager
def saved(upload: UploadedFile[bytes]) -> Iterator[Path]:
    """Give an upload as a file of the same name, since refusals quote the name and its suffix says how to read it."""
    name = require_storable(Path(upload.name or "upload").name, "The file's name")
    with tempfile.TemporaryDirectory(prefix="earmark-") as folder:
        path = Path(folder, name.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore"))
        with path.open("wb") as file:
            file.writelines(upload.chunks())
        yield path


def zip_encoding_of(job: Job) -> str:
    return str(job.arguments.get("choices", {}).get("zip_encoding", ""))


def _abandon(job: Job, reason: str) -> None:
    ended = {"state": Job.State.FAILED, "error": reason, "changed_at": timezone.now(), "has_lost_uploads": True}
    if Job.objects.filter(pk=job.pk, state=Job.State.PAUSED).update(result={}, **ended):
        discard(job)


def stored_names(job: Job) -> list[str]:
    in_bucket = job.arguments.get("in_bucket", ())
    return [_stored_name(job.pk, slot) for slot in job.arguments.get("uploads", ()) if slot not in in_bucket]


def result_name(job: Job) -> str:
    """Return where a job keeps the file or page that it made. It is cleared away after a day."""
    return _stored_name(job.pk, "result")


def result_names(benchmark_id: int) -> list[str]:
    return list(map(result_name, Job.objects.filter(benchmark=benchmark_id, kind=Job.Kind.REQUEST).only("pk")))


def discard(job: Job) -> None:
    for name in stored_names(job):
        store.delete(name)


def clear_away_old() -> None:
    """Delete the uploads of jobs that nobody went on with or retried, and those that have no job."""
    now = timezone.now()
    old = Job.objects.filter(changed_at__lt=now - PATIENCE, arguments__has_key="uploads", has_lost_uploads=False)
    for forgotten in old.filter(state=Job.State.PAUSED):
        _abandon(
            forgotten,
            f"This upload was discarded, because nobody continued it for {PATIENCE.days} days. Upload the file again.",
        )
    old.filter(state__in=Job.ENDED_EARLY).update(has_lost_uploads=True)
    needed = Job.objects.filter(has_lost_uploads=False).exclude(state=Job.State.DONE).values_list("pk", flat=True)
    prefixes = tuple(_stored_name(job_id, "") for job_id in needed)
    # A file is stored before its job's row is written, so a young one is left alone.
    for name in store.names_older_than("uploads", now - timedelta(days=1)):
        if not name.startswith(prefixes):
            store.delete(name)


def _stored_name(job_id: uuid.UUID, slot: str) -> str:
    return f"uploads/{job_id}-{slot}"
