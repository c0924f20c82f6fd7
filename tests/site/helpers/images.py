"""What the tests of image review share."""

import io
import re
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Benchmark
from tests.site.helpers.driving import Annotator, command, item
from tests.support.files import png_bytes, write_benchmark
from tests.support.pictured import pictured_record


def image_study(folder, records=1, answers=1, *options):
    """Benchmark "b", whose questions are taken as sound, with image study "s"."""
    records = [pictured_record(n) for n in range(records)] if isinstance(records, int) else records
    command("import", write_benchmark(folder / "b", records), "--name=b")
    open_study(answers, *options)


def open_study(answers=1, *options):
    Benchmark.objects.update(source_is_sound=True)
    command("study", "s", "--benchmark=b", "--kind=image", f"--answers={answers}", *options)


class Reviewer(Annotator):
    def upload(self, seat, data):
        return self.client.post(f"/api/v1/seats/{seat['seat']}/attachments/", {"file": SimpleUploadedFile("x", data)})

    def attach(self, name, seat=None):
        reply = self.upload(seat or self.next(), png_bytes(name))
        assert reply.status_code == 200, reply.content
        return reply.json()["attachment"]

    def review(self, *marks, seat=None, **body):
        return self.answer(None, seat, marks=marks, **body)

    def review_all(self, marks_by_number):
        seat = self.next()
        while seat["seat"]:
            seat = self.review(*marks_by_number.get(number_of(seat), ()), seat=seat)

    def fetch(self, part):
        return self.client.get(part["media"][0]["url"]).getvalue()


def number_of(seat):
    return int(seat["turns"][0]["text"].removeprefix("Question ").rstrip("?"))


def paths(number=0):
    return [media.path for option in item(number).current.content.options for media in option.media]


def rule(client, number=0, expect=302, **fields):
    """Images that the fields do not name are kept."""
    target = item(number)
    form = {"base": target.revision.number, "reason": "Looked", **{f"image-{label}": "keep" for label in "ABCD"}}
    named = {re.sub("_(?=[A-Z])", "-", name): value for name, value in fields.items()}
    reply = client.post(f"/items/{target.pk}/images/", form | named)
    assert reply.status_code == expect, reply.context and reply.context["form"].errors
    return reply


def exported_zip(client, query=""):
    return zipfile.ZipFile(io.BytesIO(client.get(f"/api/v1/benchmarks/b/export/?media=1&{query}").getvalue()))
