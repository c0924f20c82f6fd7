"""Upload a benchmark or its new version through the pages, and run the jobs."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Job
from annotation.services.operations import worker


def upload(admin, name, data, **fields):
    form = {"data_file": SimpleUploadedFile(name, data), "name": "b", "language": "en", **fields}
    reply = admin.post("/import/", form)
    assert reply.status_code == 302
    return Job.objects.get(pk=reply.url.split("/")[-2])


def work():
    while worker.run_waiting_jobs():
        pass


def counts(result):
    return tuple(result[kind] for kind in ("added", "changed", "removed", "clashing"))


def offer(client, records):
    file = SimpleUploadedFile("next.json", json.dumps(records).encode())
    url = client.post("/benchmarks/b/new-version/", {"data_file": file}).url
    work()
    return url


def steer(client, url, **form):
    assert client.post(url, form).status_code == 302
    work()
    return client.get(url, follow=True)
