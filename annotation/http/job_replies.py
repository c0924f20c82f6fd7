"""Reply for a request that a job has taken over: that it is under way, and then with what the job stored."""

from django.http import HttpResponse, HttpResponseBase, JsonResponse, StreamingHttpResponse
from django.urls import reverse

from annotation.models import Job
from annotation.services.accounts.access import Actor
from annotation.services.jobs import request_jobs


def accepted(job: Job) -> HttpResponse:
    location = reverse("api-job", args=[job.pk])
    said = {"detail": "A job is working on this. Request the reply at its location.", "location": location}
    headers = {"Location": location, "Retry-After": "2"}
    return JsonResponse(said | {"done": job.done, "total": job.total}, status=202, headers=headers)


def stored_reply(actor: Actor, job: Job) -> HttpResponseBase:
    chunks = request_jobs.body_of(actor, job)
    headers = job.result["headers"] | {"Content-Length": str(job.result["size"])}
    return StreamingHttpResponse(chunks, status=job.result["status"], headers=headers)
