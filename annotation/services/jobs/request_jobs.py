"""Queue a request that would take too long, and keep its reply for a day. web/jobs/replaying.py runs it."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from annotation.domain.errors import Forbidden, NotFound
from annotation.domain.progress import Progress
from annotation.models import Job, Role
from annotation.services.accounts.access import Actor, require_role
from annotation.services.jobs import uploads
from annotation.services.storage import store

_SECOND_CLICK = timedelta(seconds=5)
_KEPT_FOR = timedelta(days=1)


@dataclass(frozen=True)
class SavedRequest:
    """All that a view reads of a request, except who sent it and its files. It holds no cookie or token."""

    method: str
    path: str
    query: str
    form: str
    session: dict[str, Any]


def start(
    actor: Actor, benchmark_id: int | None, title: str, request: SavedRequest, files: Mapping[str, uploads.Incoming]
) -> Job:
    """Queue a request. A second click joins its job, unless that has been reading for long enough to be out of date."""
    role = Role.OWNER if actor.has_role(benchmark_id, Role.OWNER) else Role.ADJUDICATOR
    require_role(actor, benchmark_id, role)
    arguments = {"title": title, "role": role.value, "request": asdict(request)}
    is_fresh = Q(state=Job.State.QUEUED) | Q(state=Job.State.RUNNING, changed_at__gt=timezone.now() - _SECOND_CLICK)
    theirs = _jobs().filter(is_fresh, benchmark=benchmark_id, is_cancelling=False, **actor.signature(benchmark_id))
    same = None if files else next((job for job in theirs if job.arguments == arguments | {"uploads": {}}), None)
    return same or uploads.enqueue_with(actor, Job.Kind.REQUEST, benchmark_id, files, **arguments)


def run_request_job(job: Job, progress: Progress) -> dict[str, Any]:
    return dict(import_string(settings.EARMARK_REQUEST_REPLAY)(job, progress))


def request_of(job: Job) -> SavedRequest:
    return SavedRequest(**job.arguments["request"])


def is_by(actor: Actor, job: Job) -> bool:
    return actor.signature(job.benchmark_id) == {"by_admin": job.by_admin, "by_person": job.by_person}


def require_author(actor: Actor, job: Job) -> None:
    """Refuse all but the one who asked, in the role that they had: the reply shows what they were allowed to see."""
    if job.kind != Job.Kind.REQUEST:
        raise NotFound("This job has no reply.")
    if not is_by(actor, job):
        raise Forbidden("Only the person who asked for this can open it. Ask for it yourself, from its own page.")
    require_role(actor, job.benchmark_id, Role(job.arguments["role"]))


def is_kept(job: Job) -> bool:
    return job.state == Job.State.DONE and "size" in job.result and store.exists(uploads.result_name(job))


def body_of(actor: Actor, job: Job) -> Iterator[bytes]:
    require_author(actor, job)
    if not is_kept(job):
        raise NotFound("This is not ready, or is no longer kept. Ask for it again, from its own page.")
    return store.read(uploads.result_name(job), range(job.result["size"]))


def forget_replies(benchmark_id: int) -> None:
    """Delete a benchmark's stored replies, and the jobs that only read. Both may hold a name that was just erased."""
    names = uploads.result_names(benchmark_id)
    _jobs().filter(benchmark=benchmark_id, arguments__request__method="GET").delete()
    for name in names:
        store.delete(name)


def clear_away_old() -> None:
    """Delete the finished jobs whose replies are too old to be kept. A busy day's reports would fill the job list."""
    _jobs().filter(state=Job.State.DONE, changed_at__lt=timezone.now() - _KEPT_FOR).delete()


def _jobs() -> QuerySet[Job]:
    return Job.objects.filter(kind=Job.Kind.REQUEST)
