"""Media in a real S3 store, and imports from it."""

import json
import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.test import Client
from django.utils import timezone

from annotation.domain.errors import BadFile
from annotation.models import Asset, Benchmark, Job, Person, Role
from annotation.services.operations import worker
from annotation.services.storage import bucket_sources, store
from tests.site.helpers.driving import Annotator, command, expire_leases, item, signed_in
from tests.support.files import mmau_record, wav_bytes, zip_bytes

FILES = {
    "bench.json": json.dumps([mmau_record(number) for number in range(2)]).encode(),
    **{f"clips/{number}.wav": wav_bytes(f"./clips/{number}.wav") for number in range(2)},
}


@pytest.fixture(scope="module")
def stocked(s3_server):
    bucket = s3_server.new_bucket()
    for name, data in FILES.items():
        bucket.write(f"incoming/größe 1/{name}", data)
    bucket.write("incoming/größe 10/other.json", b"not this one")
    bucket.write("incoming/whole.zip", zip_bytes(FILES))
    bucket.write("bench.json", FILES["bench.json"])
    return bucket


@pytest.fixture
def bucket(stocked, settings):
    names = {
        "bucket_name": "BUCKET",
        "endpoint_url": "ENDPOINT",
        "access_key": "ACCESS_KEY",
        "secret_key": "SECRET_KEY",
    }
    options = {option: stocked.settings[f"EARMARK_S3_{name}"] for option, name in names.items()}
    storage = {
        "BACKEND": "annotation.services.storage.s3.BucketStorage",
        "OPTIONS": options | {"region_name": "us-east-1"},
    }
    settings.STORAGES = settings.STORAGES | {"default": storage}
    return stocked


def clip_of(seat):
    [turn] = seat["turns"]
    return turn["media"][0]["url"], FILES[f"clips/{re.search('[0-9]', turn['text'])[0]}.wav"]


def finished(reply):
    assert reply.status_code == 302, reply.context["form"].errors
    while worker.run_waiting_jobs():
        pass
    return Job.objects.get(pk=reply.url.split("/")[-2])


def test_a_clip_keeps_its_ranges_and_goes_only_to_its_annotator_and_never_names_the_store(bucket, study, settings):
    settings.EARMARK_URL = "http://earmark.example"
    study(2, 1)
    person, other = Annotator("a"), Annotator("b")
    seat = person.next()
    url, sound = clip_of(seat)
    for wanted, status, part in [
        ("", 200, sound),
        ("bytes=0-0", 206, sound[:1]),
        ("bytes=100-", 206, sound[100:]),
        ("bytes=-7", 206, sound[-7:]),
        (f"bytes={len(sound)}-", 416, b""),
    ]:
        reply = person.client.get(url, headers={"Range": wanted})
        assert (reply.status_code, reply.getvalue()) == (status, part)
        assert not re.search(rf"amz|{bucket.name}|127\.0\.0\.1", f"{reply.headers} {seat}", re.I)
    assert url.startswith("/media/")
    assert (Client().get(url).status_code, other.client.get(url).status_code) == (401, 404)


def test_the_rest_of_a_long_clip_comes_in_pieces_but_a_range_with_an_end_comes_whole(bucket, study, monkeypatch):
    monkeypatch.setattr("annotation.http.media.PIECE_BYTES", 1000)
    study(1, 1)
    person = Annotator("a")
    url, sound = clip_of(person.next())
    for wanted, first, last in [("100-", 100, 1099), ("4000-", 4000, len(sound) - 1), ("0-2999", 0, 2999)]:
        reply = person.client.get(url, headers={"Range": f"bytes={wanted}"})
        assert reply["Content-Range"] == f"bytes {first}-{last}/{len(sound)}"
        assert (reply.streaming, reply.getvalue()) == (last - first >= 1000, sound[first : last + 1])
    assert person.client.get(url).getvalue() == sound


def test_a_page_that_has_been_open_for_hours_still_plays_its_clip(bucket, study, monkeypatch):
    study(1, 1)
    browser = signed_in(Annotator("a").link)
    url, sound = clip_of(browser.post("/api/v1/studies/s/next/").json())
    expire_leases()
    assert Annotator("b").finish()
    later = timezone.now() + timedelta(hours=30)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert browser.get(url, headers={"Range": "bytes=44-"}).getvalue() == sound[44:]


@pytest.mark.parametrize(
    "places",
    [
        ["incoming/größe 1/"],
        ["incoming/größe 1/bench.json"],
        ["incoming/whole.zip"],
        ["bench.json", "incoming/größe 1"],
    ],
)
def test_the_command_imports_a_folder_a_file_with_its_neighbours_a_zip_or_a_file_and_its_media(bucket, places):
    path, *media = (f"s3://{bucket.name}/{place}" for place in places)
    result = command("import", path, "--name=b", *(f"--media={place}" for place in media))
    assert (result["items"], "missing-media" in result["findings"]) == (2, False)
    asset = next(iter(item(1).current.content.assets()))
    assert bucket.read(f"assets/{asset[:2]}/{asset}") == FILES["clips/1.wav"]


def test_the_command_adds_media_from_the_bucket(bucket):
    assert command("import", f"s3://{bucket.name}/bench.json", "--name=b")["findings"]["missing-media"] == 2
    assert command("media", "b", f"s3://{bucket.name}/incoming/größe 1/clips")["changed"] == 2
    store.delete(lost := Asset.objects.first().stored_name)
    assert (command("media", "b", f"s3://{bucket.name}/incoming/whole.zip")["changed"], store.exists(lost)) == (1, True)


def test_an_admin_imports_adds_media_and_brings_a_new_version_from_the_bucket_which_keeps_its_files(bucket, admin):
    assert finished(admin.post("/import/", {"data_file_in_bucket": "bench.json"})).state == "done"
    added = finished(admin.post("/benchmarks/bench/add-media/", {"archive_in_bucket": "incoming/whole.zip"}))
    assert added.result == {"changed": 2}
    bucket.write("second/bench.json", json.dumps([mmau_record(number) for number in range(3)]).encode())
    version = finished(admin.post("/benchmarks/bench/new-version/", {"data_file_in_bucket": "second"}))
    assert (version.is_paused, version.result["added"]) == (True, 1)
    assert {"bench.json", "incoming/whole.zip"} <= set(bucket.names())


@pytest.mark.parametrize(
    ("place", "words"),
    [
        ("s3://another/incoming", "only from its own bucket"),
        ("s3://{}x/incoming", "only from its own bucket"),
        ("https://earmark.example/bench.json", "only from its own bucket"),
        ("s3://{}", "Name a file or a folder"),
        ("s3://{}/", "Name a file or a folder"),
        *((f"s3://{{}}/{folder}", "its own files") for folder in store.OWN_FOLDERS),
        ("s3://{}/assets/ab", "its own files"),
        ("s3://{}/incoming/../assets", "not a plain path"),
        ("s3://{}/./assets", "not a plain path"),
        ("s3://{}//assets", "not a plain path"),
        ("s3://{}/asset", "no such file or folder"),
        ("s3://{}/incoming/größe", "no such file or folder"),
    ],
)
def test_a_place_that_is_not_the_admins_own_is_refused(bucket, admin, place, words):
    place = place.format(bucket.name)
    with pytest.raises(CommandError, match=words):
        command("import", place, "--name=b")
    reply = admin.post("/import/", {"data_file_in_bucket": place})
    assert (reply.status_code, words in reply.text) == (400, True)
    assert not Job.objects.exists()


@pytest.mark.parametrize("keys", [["in/../../out"], ["in//etc/x"], ["in/..\\out"], ["/etc/x"], ["in/a", "in/a/b"]])
def test_a_key_that_could_not_be_copied_inside_the_folder_is_refused(monkeypatch, keys):
    # Amazon takes such keys, and SeaweedFS tidies them.
    monkeypatch.setattr(bucket_sources, "_listing", lambda prefix, **_: ((key, 1) for key in keys))
    with pytest.raises(BadFile, match="Rename"), bucket_sources.copied(bucket_sources.BucketSource("in")):
        pass


def test_an_owner_cannot_read_from_the_bucket(bucket, study):
    study(1)
    owner = Annotator("o")
    Person.objects.filter(name="o").update(role=Role.OWNER)
    for page, field in (("new-version", "data_file"), ("add-media", "archive")):
        assert "bucket" not in owner.client.get(f"/benchmarks/b/{page}/").text
        reply = owner.client.post(f"/benchmarks/b/{page}/", {f"{field}_in_bucket": "incoming/whole.zip"})
        assert reply.context["form"].errors == {field: ["This field is required."]}


def test_the_form_wants_either_a_file_or_a_place(bucket, admin):
    assert "Choose a file, or name a place" in admin.post("/import/", {"name": "b"}).text
    both = {"data_file": SimpleUploadedFile("a.json", b"[]"), "data_file_in_bucket": "bench.json"}
    assert "but not both" in admin.post("/import/", both).text
    assert not Benchmark.objects.exists()


def test_without_a_bucket_nothing_is_read_from_one(admin):
    assert "bucket" not in admin.get("/import/").text
    with pytest.raises(CommandError, match="EARMARK_S3_BUCKET"):
        command("import", "s3://earmark/incoming", "--name=b")
