"""Bring in a benchmark, outputs or translations by command or by upload, so that one test can try both."""

import html
import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.utils.html import strip_tags

from annotation.models import Job
from tests.site.helpers.driving import command
from tests.site.helpers.importing import work
from tests.support.files import zip_of


class Refused(Exception):
    pass


class ByCommand:
    """`flags` settle a doubt here, and `form` does so in the browser. A method returns a result or raises Refused."""

    def bring(self, file, media, flags=(), form=None):
        return self._run("import", file, "--name=b", *(["--media", media] if media else []), *flags)

    def score(self, file):
        return self._run("outputs", "b", file, "--name=r")

    def translate(self, file):
        return self._run("translations", "b", file)

    def _run(self, *words):
        try:
            return command(*words)
        except CommandError as error:
            raise Refused(str(error)) from error


class ByUpload:
    def __init__(self, admin):
        self.admin = admin

    def bring(self, file, media, flags=(), form=None):
        zipped = {"media_file": SimpleUploadedFile("media.zip", zip_of(media))} if media else {}
        job = self._start("/import/", {"data_file": _uploaded(file), "name": "b", **zipped})
        url = f"/jobs/{job.pk}/"
        if form and job.result.get("step") == "encoding":
            self._post(job, url, form)
        elif form:
            self._post(job, url, self._as_shown(url, form))
        if "sample" in job.result and job.is_paused:
            self._post(job, url, self._as_shown(url, {}) | {"confirm": ""})
        if "digest" in job.result and job.is_paused:
            self._post(job, url, {"digest": job.result["digest"]})
        return self._result(job)

    def score(self, file):
        return self._result(self._start("/benchmarks/b/models/add/", {"file": _uploaded(file), "name": "r"}))

    def translate(self, file):
        return self._result(self._start("/benchmarks/b/translations/upload/", {"file": _uploaded(file)}))

    def _start(self, url, form):
        reply = self.admin.post(url, form)
        assert reply.status_code == 302, reply.context["form"].errors
        work()
        return Job.objects.get(pk=reply.url.split("/")[-2])

    def _as_shown(self, url, changes):
        """The mapping form as a browser would send it. `changes` are by a column's name, or a field's."""
        form = self.admin.get(url).context["form"]
        return {f.name: changes.get(f.label, changes.get(f.name, f.value() or "")) for f in form}

    def _post(self, job, url, form):
        assert self.admin.post(url, form).status_code == 302
        work()
        job.refresh_from_db()

    def _result(self, job):
        page = self.admin.get(f"/jobs/{job.pk}/", follow=True)
        assert page.status_code == 200
        if job.state != Job.State.DONE:
            raise Refused(" ".join(html.unescape(strip_tags(page.text)).split()))
        return json.loads(json.dumps(job.result))


def _uploaded(file):
    return SimpleUploadedFile(file.name, file.read_bytes())
