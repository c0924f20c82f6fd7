import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template.loader import render_to_string
from PIL import Image

from annotation.models import Asset
from annotation.services.storage import store
from tests.site.helpers.driving import Annotator, add_study, command, item
from tests.support.files import earmark_record, wav_bytes, write_benchmark
from tests.support.media import CHANGED_CLIPS, EXACT_CLIPS, SECRET, image, samples_of

CLIP = wav_bytes("./clips/0.wav")
SIZE = len(CLIP)


@pytest.fixture
def fetch(study):
    study()
    ann = Annotator("a")
    url = ann.next()["turns"][0]["media"][0]["url"]
    return lambda method="get", **headers: getattr(ann.client, method)(url, headers=headers)


@pytest.mark.parametrize(
    ("asked", "first", "last"),
    [
        ("0-1", 0, 1),
        ("100-", 100, SIZE - 1),
        ("-10", SIZE - 10, SIZE - 1),
        ("-99999", 0, SIZE - 1),
        ("5-99999", 5, SIZE - 1),
    ],
)
def test_a_range_gets_exactly_its_bytes(fetch, asked, first, last):
    reply = fetch(Range=f"bytes={asked}")
    assert (reply.status_code, reply["Content-Range"]) == (206, f"bytes {first}-{last}/{SIZE}")
    assert (reply.getvalue(), reply["Content-Length"]) == (CLIP[first : last + 1], str(last + 1 - first))


@pytest.mark.parametrize("asked", [f"{SIZE}-", "-0", "99999-100000"])
def test_a_range_beyond_the_end_is_unsatisfiable(fetch, asked):
    reply = fetch(Range=f"bytes={asked}")
    assert (reply.status_code, reply["Content-Range"]) == (416, f"bytes */{SIZE}")


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"Range": "bytes=9-1"},
        {"Range": "bytes=0-1,5-6"},
        {"Range": "bytes=-"},
        {"Range": "bytes=0-1", "If-Range": '"x"'},
    ],
)
def test_any_other_request_gets_the_original_bytes(fetch, headers):
    reply = fetch(**headers)
    assert (reply.status_code, reply["Content-Type"], reply["Accept-Ranges"]) == (200, "audio/wav", "bytes")
    assert reply.getvalue() == CLIP


def test_head_gives_the_length_alone(fetch):
    reply = fetch("head")
    assert (reply["Content-Length"], reply.getvalue()) == (str(SIZE), b"")


def test_a_closed_study_serves_no_more_media(fetch, admin):
    admin.post("/studies/s/state/", {"state": "closed"})
    assert fetch().status_code == 404


@pytest.fixture
def bring(tmp_path):
    """Import one item for each file."""

    def run(files):
        records = [earmark_record(n, turns=[{"text": "?", "media": [name]}]) for n, name in enumerate(files)]
        path = write_benchmark(tmp_path / "b", records, media=False)
        for name, data in files.items():
            (path.parent / name).write_bytes(data)
        command("import", path, "--name=b")

    return run


def asset_of(number=0):
    (sha256,) = item(number).revision.content.assets()
    return Asset.objects.get(pk=sha256)


def first_media(**headers):
    add_study("s")
    ann = Annotator("a")
    return ann.client.get(ann.next()["turns"][0]["media"][0]["url"], headers=headers)


def test_an_annotator_gets_the_copy_and_an_export_the_original(bring, admin):
    aiff = EXACT_CLIPS["16.aiff"]()
    bring({"a.aiff": aiff})
    reply = first_media(Range="bytes=0-")
    data = reply.getvalue()
    assert (reply["Content-Type"], reply["Content-Range"]) == ("audio/wav", f"bytes 0-{len(data) - 1}/{len(data)}")
    assert (SECRET in data, samples_of(data).tolist()) == (False, samples_of(aiff).tolist())
    export = admin.get("/api/v1/benchmarks/b/export/?all=1&media=1").getvalue()
    assert zipfile.ZipFile(io.BytesIO(export)).read("a.aiff") == aiff


def test_a_plain_file_is_stored_once(bring):
    bring({"a.wav": wav_bytes("stored once")})
    with pytest.raises(FileNotFoundError):
        store.read(asset_of().playback_name, range(1))
    assert "Annotators get the original file." in render_to_string("parts/asset_facts.html", {"asset": asset_of()})


def test_the_facts_say_what_was_done(bring):
    bring({"a.wav": CHANGED_CLIPS["float64.wav"][0]()})
    facts = render_to_string("parts/asset_facts.html", {"asset": asset_of()})
    assert "pcm_f64le · 44,100 Hz · 2 channels" in facts
    assert "rounded to 32 bits" in facts


def test_an_editors_upload_loses_its_tags_too(imported, edit):
    imported()
    flac = EXACT_CLIPS["behind-id3.flac"]()
    edit({"file-0": SimpleUploadedFile("new.mp3", flac)})
    reply = first_media()
    assert (reply["Content-Type"], SECRET in reply.getvalue()) == ("audio/flac", False)
    assert b"".join(store.read(asset_of().stored_name, range(asset_of().size))) == flac
    assert item().revision.content.turns[0].media[0].path.endswith(".flac")


def test_an_uploaded_svg_is_refused_by_name(imported, edit):
    imported()
    reply = edit({"file-0": SimpleUploadedFile("new.png", b"<svg/>")}, expect=400)
    assert ("it is an SVG image" in reply.text, Asset.objects.count()) == (True, 1)


def test_a_list_shows_a_thumbnail(bring, admin):
    bring({"a.jpg": image("JPEG", size=(1280, 960), orientation=6)})
    url = f"/benchmarks/b/assets/{asset_of().pk}"
    assert f'src="{url}?thumbnail=1"' in admin.get("/benchmarks/b/items/").text
    small, full = admin.get(f"{url}?thumbnail=1"), admin.get(url)
    assert (small["Content-Type"], full["Content-Type"]) == ("image/webp", "image/jpeg")
    assert Image.open(io.BytesIO(small.getvalue())).size == (240, 320)


def test_a_bad_file_fails_alone_and_a_doubtful_one_is_kept(bring):
    bring({"page.wav": b"<html>", "cut.wav": CLIP[:2044]})
    assert [(asset.state, asset.fault, asset.warnings) for asset in map(asset_of, range(2))] == [
        ("broken", "it is an HTML page, which is refused because it can run scripts", {}),
        ("ready", "", {"truncated-audio": "is cut short: it breaks off after 0.12 s"}),
    ]


def test_a_file_that_has_not_been_probed_is_not_served(fetch):
    Asset.objects.update(state=Asset.State.PENDING)
    assert fetch().status_code == 404
