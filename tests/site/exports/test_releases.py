import hashlib
import json
from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.domain.progress import no_progress
from annotation.files.packed_rows import unpacked
from annotation.models import Bundle, Job, Release
from annotation.services.exports import exporting, releases
from annotation.services.operations import worker
from tests.site.helpers.driving import Annotator, add_study, command, vote
from tests.site.helpers.exporting import EXPORT, body, bundle, manifest, take_as_sound
from tests.site.helpers.reviewing import Speaker, review_study, rows_of
from tests.support.files import mmau_record
from tests.support.languages import ANIMAL, MUSIC, translated_record


@pytest.fixture
def released(imported):
    imported(3)
    take_as_sound()
    return command("release", "b", "--licence=CC-BY-4.0", "--credit=The *makers*")


def changes(*options):
    return {each["id"]: each for each in command("changes", "b", *options)["items"]}


def test_an_edit_leaves_a_release_as_it_was_and_shows_in_the_next(released, admin, edit, decide):
    assert (released["release"], released["items"]) == (1, 3)
    before = bundle(admin, "release=1")
    add_study("s", 1)
    Annotator("a").finish("wrong")
    decide("rekey", 0, key="o1", reason="It is the second")
    decide("drop", 1, reason="No licence")
    decide("keep", 2)
    assert command("release", "b")["left_out"] == {"dropped": 1}
    assert bundle(admin, "release=1") == before
    Bundle.objects.all().delete()
    assert bundle(admin, "release=1") == before

    first, second = manifest(admin, "release=1"), manifest(admin, "release=latest")
    assert first["rows"][0]["checksum"] != second["rows"][0]["checksum"]
    assert first["rows"][2]["checksum"] == second["rows"][1]["checksum"]
    assert second["left_out"] == [{"item": "item-1", "reason": "dropped"}]
    for since in ("1", "import"):
        listed = changes("--since", since)
        assert {name: (each["kind"], each["reasons"]) for name, each in listed.items()} == {
            "item-0": ("changed", ["It is the second"]),
            "item-1": ("removed", ["Dropped", "No licence"]),
        }
    assert listed["item-0"]["changes"] == [{"what": "Key", "before": "A. right 0", "after": "B. wrong 0"}]
    assert "Key: A. right 0 → B. wrong 0 |" in bundle(admin, "release=2")["CHANGES.md"].decode()
    assert admin.get("/benchmarks/b/releases/2/?kind=rekeyed").context["page"].paginator.count == 1
    assert admin.get("/api/v1/benchmarks/b/releases/latest/changes/").json()["rekeyed"] == 1


def test_a_new_version_of_the_file_leaves_a_release_as_it_was(released, imported, admin):
    before = bundle(admin, "release=1")
    imported([mmau_record(2, question="Other?", extra=1), mmau_record(0), mmau_record(7)])
    Bundle.objects.all().delete()
    assert bundle(admin, "release=1") == before
    command("release", "b")
    assert {name: (each["kind"], each["reasons"][0]) for name, each in changes().items()} == {
        "item-2": ("changed", "Imported from bench.json"),
        "item-7": ("added", "New in the file"),
        "item-1": ("removed", "Removed from the file"),
    }


def test_the_manifest_has_a_true_checksum_for_each_file_and_item(released, admin):
    files = bundle(admin, "release=1")
    said = json.loads(files.pop("manifest.json"))
    assert {each["name"]: each["sha256"] for each in said["files"]} == {
        name: hashlib.sha256(data).hexdigest() for name, data in files.items()
    }
    assert [(row["position"], row["item"]) for row in said["rows"]] == [(n, f"item-{n}") for n in range(3)]
    item = {
        "answer": 0,
        "id": "item-0",
        "language": "en",
        "options": [{"media": [], "text": text} for text in mmau_record(0)["choices"]],
        "reference": "",
        "tags": {"task": "sound"},
        "translations": {},
        "turns": [{"media": [hashlib.sha256(files["clips/0.wav"]).hexdigest()], "text": "Question 0?"}],
    }
    assert said["rows"][0]["checksum"] == hashlib.sha256(json.dumps(item, separators=(",", ":")).encode()).hexdigest()
    assert said["release_checksum"] == hashlib.sha256("".join(r["checksum"] for r in said["rows"]).encode()).hexdigest()


def test_the_card_has_the_figures_the_licence_and_the_credit_and_names_nobody(study, admin):
    study(2, 2)
    for name in ("Zebedee", "Yolanda"):
        Annotator(name).finish()
    command("release", "b", "--licence=CC-BY-4.0", "--credit=The *makers*\n# <b>")
    command("release", "b")
    files = bundle(admin, "release=2")
    card = files["README.md"].decode()
    assert card.startswith('---\npretty_name: "b, release 2"\nlicense: "cc-by-4.0"\nlanguage: ["en"]')
    for text in ("4 answers from 2 annotators", "| accuracy | 100.0% | 34.2% to 100.0% | 2 |", r"\*makers\* \# \<b\>"):
        assert text in card
    assert not any(b"Zebedee" in data for data in files.values())


def test_an_owner_can_require_reviews_and_languages(imported, admin):
    imported([translated_record(0), translated_record(1, MUSIC), translated_record(2, en=["Who?", *ANIMAL["en"][1:]])])
    take_as_sound()
    add_study("s", 1)
    ann = Annotator("a")
    for _ in range(3):
        ann.skip() if rows_of(ann.next())[0] == "Who?" else ann.answer(("A dog", "A piano"))
    review_study("t", 1, "--language=de")
    speaker = Speaker("b")
    for _ in range(3):
        speaker.skip() if rows_of(speaker.next()) == MUSIC["de"] else speaker.edit({3: "Keines davon"})
    made = command("release", "b", "--require=baseline", "--language=de")
    assert (made["items"], made["left_out"]) == (1, {"lacks-baseline": 1, "lacks-de": 1})
    reviews = manifest(admin, "release=1")["rows"][0]["reviews"]
    assert [(r["aspect"], r["language"], r["kind"], r["by"], r["asked"]) for r in reviews] == [
        *(("question", "", "baseline", "votes", "item-0"), ("translation", "de", "translation", "votes", "item-0"))
    ]
    assert changes()["item-0"]["changes"] == [
        {"what": "Option C in de", "before": "Nichts davon", "after": "Keines davon"}
    ]
    Speaker("b", "ja")
    review_study("u", 1, "--language=ja")
    Speaker("b", "ja", "u").accept_all()
    assert admin.get(f"{EXPORT}?release=1&language=ja")["X-Earmark-Items"] == "0"
    for refused, why in {
        "--require=item-review": "No item is validated as required",
        "--language=fr": "nothing in fr",
    }.items():
        with pytest.raises(CommandError, match=why):
            command("release", "b", refused)
    assert Release.objects.count() == 1


def test_a_decision_counts_as_the_review_that_called_for_it(study, decide, admin):
    study(1, 1)
    vote("wrong")
    decide("keep")
    command("release", "b", "--require=baseline")
    assert manifest(admin, "release=1")["rows"][0]["reviews"][0]["by"] == "decision"


def test_a_release_job_that_runs_twice_makes_one_release(released):
    assert releases.run_release_job(Job.objects.get(kind="release"), no_progress) == released
    assert Release.objects.count() == 1


def test_an_owner_makes_a_release_in_the_browser(imported, admin):
    imported(2)
    take_as_sound()
    job = admin.post("/benchmarks/b/releases/", {"licence": "Ours <only>"}).url
    assert admin.get("/api/v1/benchmarks/b/releases/").json() == {"releases": []}
    worker.run_waiting_jobs()
    assert "Ours &lt;only&gt;" in admin.get(job, follow=True).text


@pytest.mark.parametrize("query", ["release=1", "release=1&media=1", "media=1", ""])
def test_a_download_is_validated_and_resumed(released, query):
    harness = Client(headers={"Authorization": f"Bearer {command('token', '--benchmark=b')['token']}"})
    url = f"{EXPORT}?{query}"
    whole = harness.get(url)
    data, etag = body(whole), whole["ETag"]
    assert int(whole["Content-Length"]) == int(harness.head(url)["Content-Length"]) == len(data)
    assert harness.get(url, headers={"If-None-Match": etag}).status_code == 304
    cuts = range(0, len(data), len(data) // 7)
    parts = [harness.get(url, headers={"Range": f"bytes={n}-{n + cuts.step - 1}", "If-Range": etag}) for n in cuts]
    assert ({part.status_code for part in parts}, b"".join(map(body, parts))) == ({206}, data)
    assert harness.get(url, headers={"Range": "bytes=5-", "If-Range": '"older"'}).status_code == 200
    assert harness.get(url, headers={"Range": f"bytes={len(data)}-"}).status_code == 416


def test_what_is_validated_now_gets_another_etag_when_it_changes(released, admin, decide):
    before = [admin.get(f"{EXPORT}?{query}")["ETag"] for query in ("", "release=latest")]
    decide("drop")
    assert [
        admin.get(f"{EXPORT}?{q}")["ETag"] == tag for q, tag in zip(("", "release=latest"), before, strict=True)
    ] == [False, True]


def test_a_kept_bundle_is_not_served_once_its_items_are_in_another_language(released, admin, tmp_path):
    assert manifest(admin, "as=inspect")["rows"][0]["language"] == "en"
    command("import", tmp_path / "b/bench.json", "--name=b", "--language=de")
    assert manifest(admin, "as=inspect")["rows"][0]["language"] == "de"


def test_a_large_bundle_is_left_to_one_job(released, admin, monkeypatch):
    monkeypatch.setattr(exporting, "MAX_ROWS_AT_ONCE", 2)
    assert admin.get(f"{EXPORT}?release=1&media=1").status_code == 200
    url = f"{EXPORT}?release=latest&as=earmark&media=1"
    [location] = {admin.get(url)["Location"] for _ in range(2)}
    assert (admin.get(location).status_code, Bundle.objects.count()) == (202, 1)
    assert admin.get(url, headers={"Accept": "text/html"}).url.startswith("/jobs/")
    assert worker.run_waiting_jobs() == 1
    assert body(admin.get(location)) == body(admin.get(url))


def test_a_job_that_refuses_says_why(released, admin, monkeypatch):
    monkeypatch.setattr(exporting, "MAX_ROWS_AT_ONCE", 2)
    url = f"{EXPORT}?release=1&language=fr"
    location = admin.get(url)["Location"]
    worker.run_waiting_jobs()
    assert all("nothing in fr" in admin.get(each).json()["detail"] for each in (location, url))


def test_only_a_releases_files_are_kept_for_good(released, admin, settings):
    first = bundle(admin, "balance=1")
    Bundle.objects.update(built_at=timezone.now() - timedelta(days=2))
    bundle(admin, "options=2")
    listed = Bundle.objects.order_by("pk").values_list("members", flat=True)
    assert [members and next(unpacked(members))[0] for members in listed] == ["bench.json", None, "bench.json"]
    assert bundle(admin, "balance=1") == first


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("release=2", 404),
        ("release=x", 404),
        ("release=²", 404),
        ("release=1&all=1", 400),
        ("as=x", 400),
        ("orders=0", 400),
    ],
)
def test_a_request_that_cannot_be_met_says_why(released, admin, query, status):
    reply = admin.get(f"{EXPORT}?{query}")
    assert (reply.status_code, bool(reply.json()["detail"])) == (status, True)
    assert "<h1>" in admin.get(f"{EXPORT}?{query}", headers={"Accept": "text/html"}).text


def test_the_command_writes_the_same_files_as_the_route_and_they_import_again(released, admin, tmp_path):
    written = command("export", "b", "--to", tmp_path / "out", "--release=1")
    files = {str(p.relative_to(tmp_path / "out")): p.read_bytes() for p in (tmp_path / "out").rglob("*") if p.is_file()}
    assert (written["files"], files) == (["bench.json"], bundle(admin, "release=1"))
    assert "earmark import . --name copy" in files["README.md"].decode()
    again = command("import", tmp_path / "out", "--name=copy")
    assert (again["items"], again["findings"]) == (3, {})


def test_the_schema_describes_every_route_and_its_page_calls_no_other_site(client):
    from annotation.api.urls import urlpatterns

    paths = client.get("/api/v1/schema/?format=json").json()["paths"]
    assert len(paths) == len(urlpatterns) - 1
    page = client.get("/api/v1/docs/").text
    for route, methods in paths.items():
        assert all(
            operation["description"] and f"{verb.upper()} {route}" in page for verb, operation in methods.items()
        )
    assert "://" not in page


def test_postgresql_knows_how_many_items_a_new_release_has(imported, monkeypatch):
    monkeypatch.setattr(releases, "WORTH_ANALYSING", 3)
    imported(3)
    take_as_sound()
    with CaptureQueriesContext(connection) as queries:
        command("release", "b")
    analysed = any(each["sql"].startswith("ANALYZE") and "releaseitem" in each["sql"] for each in queries)
    assert analysed == (connection.vendor == "postgresql")
