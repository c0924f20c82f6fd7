import errno
import json
import os
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.db import OperationalError, transaction
from django.utils import timezone

from annotation.domain.errors import StoreAway
from annotation.domain.progress import no_progress
from annotation.http import long_requests
from annotation.models import Benchmark, Finding, Heartbeat, Item, Job
from annotation.services import rebuilding
from annotation.services.accounts.access import Actor
from annotation.services.exports import exporting
from annotation.services.imports import probing
from annotation.services.items import bulk_changes, tagging
from annotation.services.jobs import heartbeats, jobs, leases, uploads
from annotation.services.model_calls.stored_replies import ReplyStore
from annotation.services.model_tasks import all_tasks
from annotation.services.operations import tidying, worker
from annotation.services.storage import store
from annotation.services.studies import study_jobs
from tests.site.helpers.comparing import add_replies
from tests.site.helpers.driving import command, signed_in
from tests.site.helpers.model_tasks import Quiz, add_endpoint, quiz_job
from tests.site.helpers.translating import finish_jobs, record
from tests.support.endpoints.mock_server import MockServer
from tests.support.files import mmau_record, png_bytes, wav_bytes, write_benchmark, zip_bytes, zip_of
from tests.support.layouts import as_lines
from tests.support.pictured import pictured_record
from tests.support.recipes.corpora import SOURCES


def job_of(reply):
    assert reply.status_code == 302
    return Job.objects.get(pk=reply.url.split("/")[-2])


def expire(job):
    Job.objects.filter(pk=job.pk).update(lease_until=timezone.now() - timedelta(seconds=1))


def state_of(job):
    return Job.objects.get(pk=job.pk).state


@pytest.fixture
def start(admin, imported, tmp_path, monkeypatch, request):
    """Queue a job of a kind, as a person in the browser would."""

    def post(url, field, name, data, /, **fields):
        return job_of(admin.post(url, {field: SimpleUploadedFile(name, data), **fields}))

    def an_import(name="b", items=2):
        write_benchmark(tmp_path / "upload", items)
        return post("/import/", "data_file", "<i>.zip", zip_of(tmp_path / "upload"), name=name, language="en")

    def probe(items=2):
        worker.run_job(an_import(items=items).pk)
        return Job.objects.get(kind="probe")

    def new_version():
        imported(1)
        data = json.dumps([mmau_record(0, question="Other?"), mmau_record(1)]).encode()
        job = post("/benchmarks/b/new-version/", "data_file", "next.json", data)
        finish_jobs()
        return job_of(admin.post(f"/jobs/{job.pk}/", {"digest": Job.objects.get(pk=job.pk).result["digest"]}))

    def build():
        SOURCES["labels"](tmp_path / "corpus")
        job = post("/build/", "data_file", "corpus.zip", zip_of(tmp_path / "corpus"), name="b", seed=1)
        finish_jobs()
        return job_of(admin.post(f"/jobs/{job.pk}/", {"seed": 1, "confirm": ""}))

    def add_media():
        imported(2, media=False)
        return post("/benchmarks/b/add-media/", "archive", "m.zip", zip_bytes({"0.wav": wav_bytes(), "1.wav": b"x"}))

    def clips():
        return post("/import/clips/", "archive", "c.zip", zip_bytes({"0.wav": wav_bytes()}), name="b")

    def new_images():
        imported([pictured_record(0)])
        job = post("/benchmarks/b/images/upload/", "archive", "i.zip", zip_bytes({"images/0/dog.png": png_bytes()}))
        finish_jobs()
        return job_of(admin.post(f"/jobs/{job.pk}/"))

    def translations():
        imported([record(0)])
        data = as_lines([record(0, "de")])
        job = post("/benchmarks/b/translations/upload/", "file", "de.jsonl", data, language="de")
        if Job.objects.get(pk=job.pk).arguments["choices"]["dry_run"]:
            finish_jobs()
            admin.post(f"/jobs/{job.pk}/")
        return job

    def outputs():
        imported(2)
        data = as_lines([{"id": name, "reply": "A", "verdict": 1} for name in ("item-0", "item-0", "item-1", "x")])
        return post("/benchmarks/b/models/add/", "file", "o.jsonl", data, name="m", simulated="on")

    def preferences():
        imported(2)
        add_replies("x", ["1", "1"]), add_replies("y", ["1", "1"])
        data = as_lines([{"id": f"item-{n}", "run_a": "x", "run_b": "y", "winner": "a"} for n in range(3)])
        return post("/benchmarks/b/models/preferences/add/", "file", "p.jsonl", data, judge="j")

    def release():
        imported(2)
        Benchmark.objects.update(source_is_sound=True)
        return job_of(admin.post("/benchmarks/b/releases/", {"licence": "Ours"}))

    def bundle():
        imported(2)
        Benchmark.objects.update(source_is_sound=True)
        command("release", "b")
        monkeypatch.setattr(exporting, "MAX_ROWS_AT_ONCE", 1)
        assert admin.get("/api/v1/benchmarks/b/export/?release=1&as=earmark&media=1").status_code == 202
        return Job.objects.get(kind="bundle")

    def long_request():
        imported(2)
        monkeypatch.setattr(long_requests, "MAX_SECONDS", -1)
        return job_of(admin.get("/benchmarks/b/models/"))

    def rebuild():
        imported([mmau_record(0, answer="No option")])
        Finding.objects.all().delete()
        Benchmark.objects.update(derived_versions={})
        rebuilding.queue_rebuilds()
        return Job.objects.get(kind="rebuild")

    def duplicates():
        imported(2)
        return job_of(admin.post("/benchmarks/b/duplicates/", {"search": ""}))

    def bulk_change():
        imported(2)
        monkeypatch.setattr(bulk_changes, "MAX_ITEMS_AT_ONCE", 1)
        return job_of(admin.post("/benchmarks/b/items/change/?action=tag", {"name": "part", "value": "x", "count": 2}))

    def study():
        imported(2)
        monkeypatch.setattr(study_jobs, "MAX_SEATS_MADE_AT_ONCE", 1)
        return job_of(admin.post("/benchmarks/b/new-study/", {"name": "s", "answers": 2, "seed": 1}))

    def study_change():
        imported(2)
        command("study", "s", "--benchmark=b", "--kind=baseline", "--answers=1")
        monkeypatch.setattr(study_jobs, "MAX_UNITS_CHANGED_AT_ONCE", 1)
        return job_of(admin.post("/studies/s/settings/", {"answers": 2, "instructions": "Listen."}))

    def model_task():
        imported(2)
        server = MockServer(lambda seen: None).__enter__()
        request.addfinalizer(server.__exit__)
        add_endpoint(server)
        monkeypatch.setitem(all_tasks(), "quiz", Quiz)
        return quiz_job(Actor(admin=User.objects.get()))

    ways = (
        probe,
        new_version,
        add_media,
        new_images,
        translations,
        outputs,
        preferences,
        release,
        bundle,
        rebuild,
        duplicates,
        bulk_change,
        study,
        study_change,
        clips,
    )
    starters = {"model-task": model_task, "import": an_import, "build": build, "request": long_request} | {
        way.__name__.replace("_", "-"): way for way in ways
    }
    return lambda kind, **options: starters[kind](**options)


def row_counts():
    return {
        model.__name__: model._base_manager.count()
        for model in apps.get_app_config("annotation").get_models()
        if model is not Job
    }


@pytest.mark.parametrize("kind", Job.Kind.values)
def test_a_job_whose_worker_died_just_before_saying_so_changes_nothing_more(start, kind):
    job, before = jobs.claim(start(kind).pk), row_counts()
    worker._WORK[kind](job, no_progress)
    once = row_counts()
    assert once != before or kind in ("probe", "request")
    expire(job)
    assert worker.run_job(job.pk)
    assert Job.objects.values_list("state", "attempt", "error").get(pk=job.pk) == ("done", 2, "")
    assert row_counts() == once
    assert not worker.run_job(job.pk)


@pytest.mark.parametrize("kind", Job.Kind.values)
def test_any_job_can_be_cancelled_while_it_waits_and_while_it_runs(start, admin, kind):
    job = start(kind)
    uploaded, before = uploads.stored_names(job), row_counts()
    assert f'action="/jobs/{job.pk}/cancel/"' in admin.get(f"/jobs/{job.pk}/").text
    with transaction.atomic():
        worker.run_job(job.pk, lambda *_: command("jobs", "--cancel", job.pk))
        assert state_of(job) == "cancelled"
        assert not Benchmark.every.exclude(draft_of="").exists()
        transaction.set_rollback(True)
    for _ in range(2):
        admin.post(f"/jobs/{job.pk}/cancel/")
    assert (worker.run_job(job.pk), row_counts(), any(map(store.exists, uploaded))) == (False, before, False)
    listed = admin.get("/jobs/?state=cancelled").text
    assert ('job-cancelled">Cancelled' in listed, "/retry/" in listed) == (True, not uploaded)
    assert "The job was cancelled" in admin.get(f"/jobs/{job.pk}/").text
    assert "failed in the last day" not in admin.get("/").text


def failing_with(error):
    def fail(*arguments):
        raise error

    return fail


@pytest.mark.parametrize("kind", Job.Kind.values)
def test_a_failed_job_says_why_and_its_retry_button_works(start, admin, monkeypatch, kind):
    job = start(kind)
    with monkeypatch.context() as patch:
        for name in ("fetch", "put", "path_of"):
            patch.setattr(store, name, failing_with(OSError(errno.ENOSPC, "No space left on device")))
        # A rebuild, a bulk change, a model task and work on a study write to the database alone.
        patch.setattr(tagging, "set_tag", store.put)
        patch.setattr(rebuilding, "refresh_findings", store.put)
        patch.setattr(ReplyStore, "save", store.put)
        patch.setattr(study_jobs.studies, "sync_some", store.put)
        patch.setattr(study_jobs, "backfill_seats", store.put)
        finish_jobs()
    # A model task's own page offers to continue it as a new job.
    for page in (f"/jobs/{job.pk}/", "/jobs/?state=failed")[kind == "model-task" :]:
        text = admin.get(page).text
        assert ("disk is full. Make room" in text, f'action="/jobs/{job.pk}/retry/"' in text) == (True, True)
    assert "1 job failed in the last day" in admin.get("/").text
    for _ in range(2):
        assert admin.post(f"/jobs/{job.pk}/retry/").url == f"/jobs/{job.pk}/"
    finish_jobs()
    assert Job.objects.values_list("state", "attempt", "error").get(pk=job.pk) == ("done", 1, "")


@pytest.mark.parametrize(
    ("error", "attempts", "reason"),
    [
        (StoreAway("Timed out"), 1, "The file store cannot be reached. Check that S3 is running"),
        (OperationalError("the connection is lost"), 3, "The database cannot be reached. Check that it is running"),
        (FileNotFoundError(2, "No such file"), 1, "A stored file is missing (No such file)."),
        (MemoryError(), 1, "The worker ran out of memory"),
        (ValueError("odd\0\ud800"), 1, "The job failed because of an error in Earmark (odd??)"),
    ],
    ids=["store", "database", "missing", "memory", "bug"],
)
def test_each_cause_is_named_and_only_a_lost_database_is_tried_again_unasked(
    start, monkeypatch, caplog, error, attempts, reason
):
    # xdist cannot carry a captured log with half a character in it.
    caplog.set_level("CRITICAL")
    job = start("import")
    monkeypatch.setattr(store, "fetch", failing_with(error))
    finish_jobs()
    job.refresh_from_db()
    assert (job.state, job.attempt, job.error[: len(reason)]) == ("failed", attempts, reason)


def test_a_job_that_kills_three_workers_is_failed_and_a_command_retries_it(start):
    job = start("import")
    for _ in range(3):
        expire(jobs.claim(job.pk))
    finish_jobs()
    [listed] = command("jobs", "--state=failed")["jobs"]
    assert (listed["id"], "stopped 3 times while it ran this job" in listed["error"]) == (str(job.pk), True)
    assert command("jobs", "--retry", job.pk)["jobs"][0]["state"] == "queued"
    finish_jobs()
    assert [each["kind"] for each in command("jobs", "--benchmark=b", "--state=done")["jobs"]] == ["probe", "import"]
    for wrong, message in ((job.pk, "Only a failed or cancelled one"), ("x", "no job with the id 'x'")):
        with pytest.raises(CommandError, match=message):
            command("jobs", "--retry", wrong)


def test_a_worker_that_lost_its_lease_writes_nothing_even_once_attempts_are_counted_anew(start, admin):
    job = start("import")
    first = jobs.claim(job.pk)
    expire(job)
    jobs.record(jobs.claim(job.pk), state="failed", error="Away")
    admin.post(f"/jobs/{job.pk}/retry/")
    assert jobs.claim(job.pk).attempt == first.attempt
    assert not jobs.record(first, state="done")
    with pytest.raises(leases.LeaseLost), transaction.atomic(), leases.fenced(first):
        Benchmark.objects.create(name="late")
    assert state_of(job) == "running"


def test_a_media_check_steps_aside_for_an_import_that_is_kept_waiting(start, monkeypatch):
    monkeypatch.setattr(probing, "_ITEMS_AT_ONCE", 2)
    check, other = start("probe", items=5), start("import", name="other", items=1)
    Job.objects.filter(pk=other.pk).update(changed_at=timezone.now() - timedelta(seconds=5))
    worker.run_job(check.pk)
    assert Job.objects.values_list("state", "attempt", "done", "total").get(pk=check.pk) == ("queued", 0, 2, 5)
    assert list(jobs.waiting("media")) == [other, check]
    finish_jobs()
    assert (Job.objects.get(pk=check.pk).result, Item.objects.filter(awaits_probe=True).count()) == ({"items": 5}, 0)


def test_pages_say_which_queue_has_no_worker(start, admin, settings):
    settings.REDIS_URL = "redis://set"
    job = start("import")

    def said(words):
        return [words in admin.get(page).text for page in ("/", "/jobs/", f"/jobs/{job.pk}/")]

    assert said("No worker is running for the media queue") == said("No scheduler is running") == [True] * 3
    assert said("No worker is running for the exports queue") == [True, True, False]
    heartbeats.beat(["media", "scheduler"], reaches_broker=False)
    assert (said("queue cannot reach Redis"), said("running for the media")) == ([True] * 3, [False] * 3)
    heartbeats.beat(["media", "exports", "scheduler"], reaches_broker=True)
    assert said("No worker") == said("No scheduler") == said("cannot reach") == [False] * 3
    Heartbeat.objects.update(alive_until=timezone.now())
    assert command("jobs")["alive"] == {"media": 0, "exports": 0, "scheduler": 0}


def test_the_page_filters_jobs_and_shows_their_progress(start, admin):
    check, other = start("probe"), start("import", name="<b>other")
    jobs.record(jobs.claim(check.pk), stage="Checking media", done=1200, total=5000)

    def listed(query):
        return [job.pk for job in admin.get(f"/jobs/?{query}").context["page"]]

    assert (len(listed("")), listed("state=queued"), listed("kind=probe&benchmark=b")) == (3, [other.pk], [check.pk])
    text = admin.get("/jobs/").text
    assert all(each in text for each in ("Checking media: 1,200 of 5,000", "&lt;b&gt;other", "&lt;i&gt;.zip"))
    assert [admin.get(f"/jobs/?{query}").status_code for query in ("state=%00", "benchmark=%00")] == [400, 404]


def test_an_adjudicator_is_offered_no_retry(start, study):
    study()
    Job.objects.update(state="failed", error="Away")
    page = signed_in(command("invite", "s", "a", "--role=adjudicator")["link"]).get(f"/jobs/{Job.objects.get().pk}/")
    assert ("Away" in page.text, "Retry" in page.text) == (True, False)


def test_tidying_keeps_what_is_still_needed_and_no_more(start, admin):
    waiting, failed, old, orphan, young = (start("import", name=name) for name in "abcde")
    now = timezone.now()
    Job.objects.filter(pk__in=[failed.pk, old.pk]).update(state="failed", error="Away")
    Job.objects.filter(pk__in=[waiting.pk, old.pk]).update(changed_at=now - timedelta(days=8))
    Job.objects.filter(pk__in=[orphan.pk, young.pk]).delete()
    paths = [store.path_of(f"uploads/{job.pk}-data") for job in (waiting, failed, old, orphan, young)]
    for path in paths[:-1]:
        os.utime(path, (0, 0))
    Session.objects.create(session_key="old", expire_date=now)
    heartbeats.beat(["media"], reaches_broker=True)
    Heartbeat.objects.create(duty="exports", host="gone", process=1, alive_until=now)
    tidying.tidy_up()
    assert [path.exists() for path in paths] == [True, True, False, False, True]
    assert (Session.objects.filter(pk="old").exists(), Heartbeat.objects.get().duty) == (False, "media")
    reply = admin.post(f"/jobs/{old.pk}/retry/")
    assert (reply.status_code, "Upload them again" in reply.text, state_of(old)) == (400, True, "failed")


def test_a_refused_file_is_not_offered_a_retry(admin):
    upload = {"data_file": SimpleUploadedFile("b.json", b"[{"), "name": "b", "language": "en"}
    job = job_of(admin.post("/import/", upload))
    finish_jobs()
    for page in (f"/jobs/{job.pk}/", "/jobs/"):
        text = admin.get(page).text
        assert (Job.objects.get().state, "b.json" in text, "/retry/" in text) == ("failed", True, False)
    with pytest.raises(CommandError, match="Upload them again"):
        command("jobs", "--retry", job.pk)


def test_a_release_that_waited_through_a_new_version_is_not_made_from_it(start, imported):
    job = start("release")
    imported(3)
    worker.run_job(job.pk)
    job.refresh_from_db()
    assert (job.state, "new version" in job.error, job.releases.exists()) == ("failed", True, False)
