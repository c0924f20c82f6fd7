"""A request that would take too long runs as a job, and gives the same reply."""

import html
import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from annotation.http import long_requests, selections
from annotation.models import Benchmark, GlossaryTerm, Job, Person, Study
from annotation.services.exports import exporting
from annotation.services.operations import tidying, worker
from annotation.services.reporting import settled_reads
from annotation.services.studies import study_jobs
from benchmarks.simulated_answers import fill
from tests.site.helpers.driving import bearer, command, path_of, signed_in
from tests.site.helpers.long_requests import through_its_job
from tests.support.runs import add_run

B, API = "/benchmarks/b/", "/api/v1/benchmarks/b/"
ASYNC = {"Prefer": "respond-async"}
PAGES = [
    *(B + path for path in ("models/?by=task", "models/table/", "suspects/", "no-audio/", "releases/1/")),
    *(f"/studies/s/{path}" for path in ("", "agreement/", "time/")),
]
FILES = [
    B + "translations/download/?kind=csv&language=de&state=missing",
    B + "images/regenerate.csv?no_image=1",
    B + "models/table/?as=csv",
]


@pytest.fixture
def answered(study):
    study(4, 2)
    fill(Study.objects.get(), 2)
    add_run("model", "ABCA")
    for name in ("x", "y", "z"):
        add_run(name, "BBBB")


@pytest.fixture
def make_all_long(monkeypatch):
    return lambda: monkeypatch.setattr(long_requests, "MAX_SECONDS", -1)


def content_of(page):
    text = re.sub(r'name="csrfmiddlewaretoken" value="\w+"|<p class="notice">This page shows the data.*', "", page.text)
    return text.split()


def test_pages_and_files_are_the_same_from_a_job(answered, admin, make_all_long):
    command("release", "b")
    at_once = {path: admin.get(path) for path in PAGES + FILES}
    make_all_long()
    for path in PAGES:
        page = through_its_job(admin, admin.get(path))
        assert (content_of(page), "Compute it again" in page.text) == (content_of(at_once[path]), True)
    for path in FILES:
        link = re.search(r'href="([^"]+)">Download it', through_its_job(admin, admin.get(path)).text)[1]
        file = admin.get(link)
        assert file.getvalue() == at_once[path].content
        assert file["Content-Disposition"] == at_once[path]["Content-Disposition"]


def test_a_program_waits_unless_it_asks_for_a_job(answered, make_all_long):
    command("release", "b")
    program = bearer(command("token")["token"])
    make_all_long()
    for path in ("leaderboard/?by=task", "leaderboard/?by=nothing", "suspects/", "runs/model/", "releases/1/changes/"):
        waited, started = program.get(API + path), program.get(API + path, headers=ASYNC)
        assert (started.status_code, program.get(started["Location"]).status_code) == (202, 202)
        worker.run_waiting_jobs()
        reply = program.get(started["Location"])
        assert (reply.status_code, reply.getvalue()) == (waited.status_code, waited.content)
    for name, outputs, status in (("m", [{"id": "item-0", "reply": "A"}], 200), ("n", [{"id": "item-0"}], 400)):
        started = program.post(API + "runs/", {"name": name, "outputs": outputs}, "application/json", headers=ASYNC)
        worker.run_waiting_jobs()
        assert (started.status_code, program.get(started["Location"]).status_code) == (202, status)
    assert program.get(API + "runs/m/").status_code == 200
    only_exports = bearer(command("token", "--benchmark=b")["token"])
    assert only_exports.get(API + "releases/1/changes/", headers=ASYNC).status_code == 200


def test_a_page_is_for_its_author_alone_and_its_forms_work(answered, make_all_long):
    owner, link = Client(enforce_csrf_checks=True), path_of(command("invite", "s", "o", "--role=owner")["link"])
    owner.get(link)
    owner.post(link, {"csrfmiddlewaretoken": owner.cookies["earmark_csrf"].value})
    adjudicator = signed_in(command("invite", "s", "a", "--role=adjudicator")["link"])
    make_all_long()
    page = through_its_job(owner, owner.get(B + "suspects/"))
    address = page.redirect_chain[-1][0]
    assert adjudicator.get(address).url == B + "suspects/"
    theirs = through_its_job(adjudicator, adjudicator.get(B + "suspects/"))
    assert ["Make an item review" in each.text for each in (page, theirs)] == [True, False]
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]
    assert owner.post("/sign-out/", {"csrfmiddlewaretoken": token}).status_code == 302
    assert owner.get(address).status_code == 401


def test_a_second_click_joins_the_job_and_old_pages_are_made_anew(answered, admin, make_all_long):
    make_all_long()
    started = admin.get(B + "models/")
    assert admin.get(B + "models/", headers={"HX-Request": "true"})["HX-Redirect"] == started.url
    assert admin.get("/studies/s/agreement/", headers={"X-Earmark-Seen": "old"}).status_code == 204
    address = through_its_job(admin, started).redirect_chain[-1][0]
    Job.objects.update(changed_at=timezone.now() - timedelta(days=2))
    tidying.tidy_up()
    assert (admin.get(address).url, Job.objects.filter(kind="request").count()) == (B + "models/", 0)


def test_a_long_list_of_ids_reaches_the_job(answered, admin, make_all_long, monkeypatch):
    monkeypatch.setattr(selections, "_MAX_CHARACTERS_OF_IDS", 1)
    query = admin.post(B + "items/choose/", {"action": "list", "ids": "item-1\nitem-2"}).url.partition("?")[2]
    at_once = admin.get(f"{B}models/table/?{query}")
    make_all_long()
    assert "id_list" in query
    assert content_of(through_its_job(admin, admin.get(f"{B}models/table/?{query}"))) == content_of(at_once)


def test_forms_are_carried_out_with_their_files(answered, admin, make_all_long):
    make_all_long()
    started = admin.post(B + "suspects/review/", {"top": 1, "answers": 1})
    worker.run_waiting_jobs()
    assert Study.objects.get(name="b-suspects").units.count() == 1
    assert "This study reviews 1 item" in admin.get(started.url, follow=True).text
    terms = {"upload": "", "file": SimpleUploadedFile("terms.csv", b"source,target\nbell,Glocke\n")}
    assert "Added 1 term" in through_its_job(admin, admin.post(B + "glossary/de/", terms)).text
    assert GlossaryTerm.objects.get().target == "Glocke"
    ratings = {"level": "nominal", "ratings": SimpleUploadedFile("r.csv", b"item,a,b\n1,x,x\n2,y,y\n3,x,y\n")}
    assert "66.7%" in through_its_job(admin, admin.post("/agreement/", ratings)).text


def test_a_report_or_export_leaves_a_large_change_to_a_job(answered, admin, monkeypatch):
    monkeypatch.setattr(study_jobs, "MAX_UNITS_CHANGED_AT_ONCE", 1)
    monkeypatch.setattr(settled_reads, "MAX_ROWS_SETTLED_AT_ONCE", 1)
    monkeypatch.setattr(exporting, "MAX_ROWS_AT_ONCE", 1)
    admin.post("/studies/s/settings/", {"answers": 3, "instructions": "Listen."})
    report, export = admin.get("/studies/s/"), admin.get(API + "export/?all=1")
    assert (report.status_code, export.status_code, Study.objects.get().changes_due) == (302, 202, 1)
    worker.run_job(report.url.split("/")[2])
    assert (Study.objects.get().changes_due, Study.objects.get().seats.count()) == (0, 12)
    worker.run_waiting_jobs()
    assert admin.get(export["Location"]).getvalue() == admin.get(API + "export/?all=1").getvalue()


def test_the_overview_never_waits_for_a_long_score(answered, admin, make_all_long):
    add_run("deaf", "ABCA", inputs="none")
    make_all_long()
    assert (admin.get(B).status_code, "on its own page" in admin.get(B + "no-audio/score/").text) == (200, True)
    assert not Benchmark.objects.get().jobs.filter(kind="request")


def test_a_large_draw_is_planned_on_request_and_made_by_a_job(answered, admin, make_all_long):
    address, form = B + "study-outlook/?kind=comparison", {"name": "c", "runs": ["x", "y"], "answers": 2, "seed": 1}
    make_all_long()
    offer = admin.post(address, form, headers={"HX-Request": "true"}).text
    fields = html.unescape(re.search(r'name="fields" value="([^"]+)"', offer)[1])
    assert "on 4 pairs" in through_its_job(admin, admin.post(address, {"fields": fields})).text
    through_its_job(admin, admin.post(B + "new-study/?kind=comparison", form))
    assert Study.objects.get(name="c").units.count() == 4


def test_an_interrupted_form_is_not_sent_again_unasked(answered, admin, make_all_long):
    make_all_long()
    person = Person.objects.first()
    started = admin.post(B + "erase-name/", {"person": person.pk})
    Job.objects.filter(kind="request").update(attempt=1)
    assert "was interrupted" in through_its_job(admin, started).text
    assert Person.objects.first().name == person.name
    admin.post(f"{started.url}retry/")
    assert "The name is erased" in through_its_job(admin, started).text
