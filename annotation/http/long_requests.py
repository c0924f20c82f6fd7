"""Let a view hand its request to a job, which calls the view again and keeps the reply."""

from django.http import HttpRequest

from annotation.domain.progress import Progress, no_progress
from annotation.models import Benchmark, Run, Study
from annotation.services.reporting import workload

MAX_SECONDS = 7.0
"""The longest that a request is expected to work. It leaves room below 10 seconds for a slower machine."""


class NeedsAJob(Exception):
    """Raised by `use_a_job_if_long`. The middleware queues the job, and sends the client to it."""

    def __init__(self, benchmark: Benchmark | None, title: str) -> None:
        super().__init__()
        self.benchmark, self.title = benchmark, title


def use_a_job_if_long(request: HttpRequest, benchmark: Benchmark | None, title: str, seconds: float) -> None:
    """If the rest of a view is expected to take too many `seconds`, end the request and run the view again as a job.

    Call it after checking the actor's role, and before writing anything.
    """
    if seconds > MAX_SECONDS and may_become_a_job(request):
        raise NeedsAJob(benchmark, title)


def report_by_job_if_long(request: HttpRequest, scope: Study | Run | Benchmark) -> None:
    if may_become_a_job(request):
        benchmark = scope if isinstance(scope, Benchmark) else scope.benchmark
        use_a_job_if_long(request, benchmark, "Computing the figures", workload.seconds_to_report(scope))


def may_become_a_job(request: HttpRequest) -> bool:
    """Tell whether the client can follow a job. A program says so with a header (RFC 7240), or else waits."""
    if request.path.startswith("/api/"):
        return "respond-async" in request.headers.get("Prefer", "").lower()
    return not is_in_a_job(request)


def is_in_a_job(request: HttpRequest) -> bool:
    return "job" in vars(request)


def progress_of(request: HttpRequest) -> Progress:
    progress: Progress = vars(request).get("progress", no_progress)
    return progress
