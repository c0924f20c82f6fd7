"""Uploads wait for their job in the store, because the worker may be on another machine."""

import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from annotation.domain.text import require_storable
from annotation.models import Job
from annotation.services import jobs, store
from annotation.services.access import Actor


def enqueue_with(
    actor: Actor, kind: Job.Kind, benchmark_id: int | None, files: Mapping[str, UploadedFile[bytes]], **arguments: Any
) -> Job:
    job_id = uuid.uuid4()
    names = {slot: require_storable(Path(file.name or slot).name, "The file's name") for slot, file in files.items()}
    for slot, file in files.items():
        store.put(_stored_name(job_id, slot), file)
    return jobs.enqueue(actor, kind, benchmark_id, id=job_id, arguments={**arguments, "uploads": names})


@contextmanager
def fetched(job: Job) -> Iterator[dict[str, Path]]:
    with tempfile.TemporaryDirectory(prefix="earmark-") as folder:
        paths = {slot: Path(folder, slot, name) for slot, name in job.arguments["uploads"].items()}
        for slot, path in paths.items():
            store.fetch(_stored_name(job.pk, slot), path)
        yield paths


def discard(job: Job) -> None:
    for slot in job.arguments.get("uploads", ()):
        store.delete(_stored_name(job.pk, slot))


def _stored_name(job_id: uuid.UUID, slot: str) -> str:
    return f"uploads/{job_id}-{slot}"
