"""Run a request again in a worker, and store what its view replies."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from django.contrib import messages
from django.contrib.messages.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponseBase, QueryDict
from django.template.response import SimpleTemplateResponse
from django.urls import resolve

from annotation.domain.errors import Refusal
from annotation.domain.progress import Progress
from annotation.models import Job
from annotation.services.accounts.access import author_of
from annotation.services.db.consistent_reads import read_one_moment
from annotation.services.db.memory import give_memory_back
from annotation.services.jobs import leases, request_jobs, uploads
from annotation.services.storage import store


def replay(job: Job, progress: Progress) -> dict[str, Any]:
    """Call the request's view as the job's author. Return the job's result, which describes the reply."""
    if job.attempt > 1 and request_jobs.request_of(job).method == "POST":
        # Sent twice, a form could draw its gold items twice, or pay for calls to a model again.
        raise Refusal(
            "This job was interrupted, and may have saved part of its work. Check that, and retry it if need be."
        )
    with _request_of(job) as request:
        if request.method == "GET":
            with leases.beside_a_reading(progress) as report:
                reply = read_one_moment(lambda: _call_view(request, job, report), progress)
        else:
            reply = _call_view(request, job, progress)
        if "Location" in reply:
            said = [(message.level, str(message)) for message in messages.get_messages(request)]
            return {"location": reply["Location"], "messages": said}
        progress("Saving", 0, 0)
        result = _store(job, reply)
    del reply
    give_memory_back()
    return result


@contextmanager
def _request_of(job: Job) -> Iterator[HttpRequest]:
    saved, request = request_jobs.request_of(job), HttpRequest()
    request.method, request.path, request.path_info = saved.method, saved.path, saved.path
    request.META["QUERY_STRING"], request.resolver_match = saved.query, resolve(saved.path)
    vars(request).update(GET=QueryDict(saved.query), POST=QueryDict(saved.form))
    vars(request).update(session=dict(saved.session), actor=author_of(job), job=job)
    vars(request)["_messages"] = default_storage(request)
    with uploads.fetched(job) as paths, ExitStack() as opened:
        for field, path in paths.items():
            file = opened.enter_context(path.open("rb"))
            request.FILES[field] = UploadedFile(file, path.name, size=path.stat().st_size)
        yield request


def _call_view(request: HttpRequest, job: Job, progress: Progress) -> HttpResponseBase:
    progress(job.title, 0, 0)
    vars(request)["progress"], route = progress, resolve(request.path)
    reply: HttpResponseBase = route.func(request, *route.args, **route.kwargs)
    return reply.render() if isinstance(reply, SimpleTemplateResponse) else reply


def _store(job: Job, reply: Any) -> dict[str, Any]:
    with tempfile.TemporaryFile() as body:
        body.writelines(reply)
        size = store.measure(body)[0]
        store.put(uploads.result_name(job), body)
    headers = {name: reply[name] for name in ("Content-Type", "Content-Disposition") if name in reply}
    return {"status": reply.status_code, "headers": headers, "size": size}
