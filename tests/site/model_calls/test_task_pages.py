"""Start, try, cancel and continue a model task in the browser."""

import re
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.utils import timezone

from annotation.http import long_requests
from annotation.models import Endpoint, Job, ModelCall
from annotation.services.accounts.access import COMMAND
from annotation.services.jobs import cancelling, jobs, leases
from annotation.services.model_calls import runner
from annotation.services.model_calls.stored_replies import ReplyStore
from annotation.services.operations import worker
from tests.site.helpers.driving import command
from tests.site.helpers.long_requests import through_its_job
from tests.site.helpers.model_tasks import add_endpoint
from tests.site.helpers.translating import finish_jobs
from tests.support.endpoints.mock_server import chat

START = "/benchmarks/b/model-tasks/quiz/"
FORM = {"endpoint": "e", "prompt": "Answer {question}"}


@pytest.fixture
def start(admin, quiz):
    def press(button="start", query="", **fields):
        mark = admin.post(START + query, FORM | fields).context["mark"]
        reply = admin.post(START + query, FORM | fields | {"planned": mark, button: ""})
        return Job.objects.get(pk=reply.url.split("/")[-2])

    return press


def test_the_page_says_what_goes_where_and_starts_only_what_it_showed(imported, admin, server, quiz):
    imported(7, media=False)
    assert "no endpoint that you may use" in admin.get(START).text
    add_endpoint(server, "--set=call_price=0.5")
    shown = admin.post(START, FORM)
    where = f"7 calls will go to mock-model at 127.0.0.1:{server.server_port}"
    assert all(each in shown.text for each in ("question, for 7 items", where, "about 3.50", "Question 0?"))
    changed = admin.post(START, FORM | {"prompt": "Say {question}", "planned": shown.context["mark"], "start": ""})
    assert "Nothing was started" in changed.text
    for prompt, fault in (("Say {qustion}", "cannot fill"), ("Say it", "must hold {question}")):
        assert fault in admin.post(START, FORM | {"prompt": prompt}).text
    assert (Job.objects.filter(kind="model-task").count(), server.count) == (0, 0)


def test_many_calls_are_planned_and_started_by_jobs(imported, admin, server, quiz, monkeypatch):
    imported(7, media=False)
    add_endpoint(server)
    monkeypatch.setattr(long_requests, "MAX_SECONDS", 0)
    plan = through_its_job(admin, admin.post(START, FORM))
    assert ("7 calls will go to" in plan.text, server.count) == (True, 0)
    mark = re.search(r'name="planned" value="(\w+)"', plan.text)[1]
    trial = through_its_job(admin, admin.post(plan.redirect_chain[-1][0], FORM | {"planned": mark, "trial": ""}))
    assert ("2 calls will go to" in trial.text, server.count) == (True, 5)


def test_a_trial_is_shown_and_used_again_and_failed_replies_are_listed_and_retried(imported, admin, server, start):
    imported(8, media=False)
    add_endpoint(server)
    server.reply = lambda seen: chat("<b>Half", "length") if "Question 6" in seen.text else "<i>Whole"
    trial = start("trial", prompt="Say {question}")
    assert start("trial", prompt="Say {question}") == trial
    finish_jobs()
    page = admin.get(f"/jobs/{trial.pk}/")
    assert (server.count, page.text.count("&lt;i&gt;Whole"), "answers" in page.context["job"].result) == (5, 5, False)
    assert "3 calls will go to" in page.text
    assert admin.get(page.context["form_url"]).context["form"]["prompt"].value() == "Say {question}"
    whole = admin.post(f"/jobs/{trial.pk}/repeat/", {"whole": ""}).url
    finish_jobs()
    text = admin.get(whole).text
    assert (server.count, all(each in text for each in ("item-6", "was cut off", "&lt;b&gt;Half"))) == (8, True)
    server.reply = lambda seen: "Whole"
    again = admin.post(f"{whole}repeat/").url
    finish_jobs()
    assert (server.count, len(admin.get(again).context["job"].result["answers"])) == (9, 8)


def test_a_cancelled_job_keeps_the_replies_in_flight_and_continues_from_there(
    imported, admin, server, start, monkeypatch
):
    monkeypatch.setattr(leases, "_SECONDS_BETWEEN_REPORTS", 0)
    imported(12, media=False)
    add_endpoint(server, "--set=parallel=3")
    job = start()

    def watch(stage, done, total):
        if done >= 4:
            admin.post(f"/jobs/{job.pk}/cancel/")

    worker.run_job(job.pk, watch)
    assert 4 <= server.count == ModelCall.objects.count() < 12
    assert command("jobs", "--state=cancelled")["jobs"][0]["id"] == str(job.pk)
    assert "Continue the job" in admin.get(f"/jobs/{job.pk}/").text
    again = admin.post(f"/jobs/{job.pk}/repeat/").url
    finish_jobs()
    assert (server.count, len(admin.get(again).context["job"].result["answers"])) == (12, 12)


def test_a_job_whose_worker_died_repeats_only_the_calls_in_flight(imported, server, start):
    imported(12, media=False)
    add_endpoint(server, "--set=parallel=3")
    server.reply = lambda seen: chat(None) if "Question 0" in seen.text else "A"
    job, save = jobs.claim(start().pk), ReplyStore.save

    def die(store, calls):
        if ModelCall.objects.filter(failure__contains="empty").exists() and ModelCall.objects.count() > 3:
            raise SystemExit
        save(store, calls)

    with patch.object(ReplyStore, "save", die), pytest.raises(SystemExit):
        worker._run(job, None)
    Job.objects.filter(pk=job.pk).update(lease_until=timezone.now() - timedelta(seconds=1))
    finish_jobs()
    job.refresh_from_db()
    assert (job.state, job.result["calls"], job.result["failed"]) == ("done", 12, 1)
    assert 12 < server.count <= 12 + 3
    assert sum("Question 0" in seen.text for seen in server.requests) == 1


@pytest.mark.parametrize("flag", ["--access=chosen", "--remove"])
def test_a_job_stops_when_its_endpoint_is_withdrawn(imported, server, start, monkeypatch, flag):
    monkeypatch.setattr(runner, "_SECONDS_BETWEEN_CHECKS", 0)
    imported(9, media=False)
    add_endpoint(server, "--set=parallel=1")
    job = start()
    worker.run_job(
        job.pk, lambda stage, done, total: done == 2 and Endpoint.objects.exists() and command("endpoint", "e", flag)
    )
    job.refresh_from_db()
    assert ("was withdrawn" in job.error, server.count < 5) == (True, True)
    cancelling.cancel(COMMAND, job)
    assert Job.objects.get(pk=job.pk).state == "failed"


def test_model_jobs_have_a_queue_of_their_own(imported, admin, server, start):
    imported(1, media=False)
    assert "models queue" not in admin.get("/jobs/").text
    add_endpoint(server)
    job = start()
    assert [list(jobs.waiting(queue)) for queue in ("media", "exports", "models")] == [[], [], [job]]
    assert "No worker is running for the models queue" in admin.get(f"/jobs/{job.pk}/").text
