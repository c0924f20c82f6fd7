"""What the tests of releases and variants share."""

import csv
import io
import json
import zipfile

from annotation.models import Benchmark

EXPORT = "/api/v1/benchmarks/b/export/"


def take_as_sound():
    Benchmark.objects.update(source_is_sound=True)


def body(reply):
    return b"".join(reply.streaming_content) if reply.streaming else reply.content


def bundle(client, query):
    reply = client.get(f"{EXPORT}?media=1&{query}")
    assert reply.status_code == 200, reply.content
    with zipfile.ZipFile(io.BytesIO(body(reply))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def manifest(client, query):
    return json.loads(bundle(client, query)["manifest.json"])


def files_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))
