"""Nobody loses their place by reloading a page, opening a link or signing out, and no code is given for no work."""

import re

import pytest
from django.test import Client

from annotation.models import Credential, OpenLink, Person
from tests.site.helpers.driving import Annotator, add_study, command, path_of, signed_in
from tests.site.helpers.safeguarding import GATE, Worker, known, safeguard

ID = "5f8a1c2b3d4e5f6a7b8c9d0e"


def open_link(*options, study="s"):
    return command("crowd", study, "--code=DONE123", *options)["link"]


def reopen(worker, link, platform_id=ID):
    return worker.client.get(path_of(link).replace("{{%PROLIFIC_PID%}}", platform_id), follow=True)


@pytest.mark.parametrize("outcome", ["skipped", "unheard"])
@pytest.mark.parametrize("ending", ["cap", "no more items", "closed"])
def test_a_participant_who_answers_nothing_gets_no_code(study, admin, outcome, ending):
    study(3, 1)
    safeguard(*known("practice", 0), f"--cap={int(ending == 'cap')}")
    worker = Worker().enter(open_link(), ID)
    worker.answer()
    replies = [worker.answer(None, outcome=outcome)]
    if ending == "closed":
        admin.post("/studies/s/state/", {"state": "closed"})
    elif ending == "no more items":
        replies.append(worker.answer(None, outcome=outcome))
    assert worker.next()["seat"] is None
    page = worker.client.get(GATE, follow=True).text
    assert "DONE123" not in str([replies, worker.next(), page])
    assert "return the study" in page


def test_a_participant_whose_work_was_taken_gets_no_code_and_can_come_back_for_more(study, admin):
    study(1, 1)
    worker = Worker().enter(open_link(), ID)
    Annotator("a").finish()
    assert (worker.next()["state"], "completion" in worker.next()) == ("unanswered", False)
    assert "Answered nothing" in admin.get("/studies/s/safeguards/").text
    command("exclude", "s", "a", "--reason=Too fast")
    assert worker.answer()["completion"]["code"] == "DONE123"


def test_skipping_some_items_costs_no_code(study):
    study(2, 1)
    worker = Worker().enter(open_link(), ID)
    worker.answer()
    assert worker.skip()["completion"]["code"] == "DONE123"


@pytest.mark.parametrize(
    ("page", "form"),
    [
        ("/studies/s/crowd/", {"renew": "", "limit": 0}),
        ("/benchmarks/b/people/", {"replace": "MARIA"}),
        ("/benchmarks/b/people/", {"name": "Noor", "role": "annotator", "study": "s"}),
        ("/benchmarks/b/export/", {"new-token": ""}),
        ("/access/", {"new-token": ""}),
        ("/access/", {"sign-in-link": ""}),
        ("/access/", {"reset": "Kim"}),
        ("/access/", {"add": "", "name": "Lee"}),
    ],
)
def test_reloading_a_page_that_showed_a_secret_changes_nothing(study, admin, page, form):
    def stored():
        return [list(model.objects.order_by("pk").values()) for model in (Credential, OpenLink)]

    def filled_in():
        nonce = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', admin.get(page).text)[1]
        maria = Person.objects.get(name="Maria").pk
        return {name: maria if said == "MARIA" else said for name, said in form.items()} | {
            "csrfmiddlewaretoken": nonce
        }

    study(1, 1)
    Annotator("Maria")
    command("admins", "--add=Kim")
    sent = filled_in()
    assert "data-copy" in admin.post(page, sent).text
    before, again = stored(), admin.post(page, sent, follow=True)
    assert (stored(), again.status_code, "data-copy" in again.text) == (before, 200, False)
    # A name that was added is there already, and needs no second link.
    assert "add" in form or "role" in form or "data-copy" in admin.post(page, filled_in()).text


def test_an_old_tab_that_offers_to_make_the_link_does_not_replace_it(study, admin):
    study(1, 1)
    button = re.search(r'name="(\w+)">Make the link', admin.get("/studies/s/crowd/").text)[1]
    link = open_link()
    admin.post("/studies/s/crowd/", {button: "", "limit": 0})
    Worker().enter(link, ID)


@pytest.mark.parametrize("role", ["annotator", "adjudicator"])
def test_an_owner_who_opens_another_link_stays_an_owner(study, role):
    study(1, 1)
    olga = signed_in(command("invite", "s", "Olga", "--role=owner")["link"])
    link = path_of(command("invite", "s", "Maria", f"--role={role}")["link"])
    warning = olga.get(link).text
    assert olga.post(link, follow=True).status_code == 200
    assert olga.get("/benchmarks/b/people/").status_code == 200
    assert "Olga" in warning


def test_a_second_annotator_in_one_browser_takes_the_place_of_the_first(study):
    study(1, 2)
    browser = signed_in(Annotator("Maria").link)
    browser.post(path_of(Annotator("Noor").link))
    assert "Maria" not in browser.get("/").text
    assert "Noor" in browser.get("/annotate/s/").text


@pytest.mark.parametrize("meanwhile", [[], ["--limit=1"], ["--revoke"], ["--renew"]])
def test_a_participant_who_signed_out_comes_back_in_the_same_browser_alone(study, meanwhile):
    study(2, 1)
    link = open_link()
    worker = Worker().enter(link, ID)
    seat = worker.next()["seat"]
    assert "crowdsourcing platform" in worker.client.post("/sign-out/", follow=True).text
    open_link(*meanwhile)
    stranger = Worker()
    for browser, typed in ((stranger, ID), (worker, "another-id")):
        reopen(browser, link, typed)
        assert browser.client.post("/api/v1/studies/s/next/").status_code == 401
    assert reopen(worker, link).status_code == 200
    assert worker.next()["seat"] == seat


def test_the_way_back_ends_with_the_participants_link(study, admin):
    study(2, 1)
    link = open_link()
    worker = Worker().enter(link, ID)
    worker.client.post("/sign-out/")
    admin.post("/benchmarks/b/people/", {"revoke": Person.objects.get().pk})
    assert "used already" in worker.enter(link, ID, 400).reply.text


def test_a_participant_who_types_their_id_comes_back_to_a_full_study(study):
    study(2, 1)
    link = open_link("--no-prolific", "--limit=1")
    worker = Worker().enter(link, ID)
    assert reopen(worker, link).redirect_chain == [("/annotate/s/", 302)]
    # As for someone who came in under release 0.1.0, which gave them only a session.
    for name in [name for name in worker.client.cookies if name.startswith("earmark_return")]:
        del worker.client.cookies[name]
    worker.client.post("/sign-out/")
    assert 'name="PROLIFIC_PID"' in reopen(worker, link).text
    assert worker.enter(link, ID).next()["seat"]


def test_a_participant_who_signed_out_is_the_same_person_in_the_next_study(study):
    study(2, 1)
    add_study("other", 1)
    worker = Worker().enter(open_link(), ID)
    worker.client.post("/sign-out/")
    worker.enter(open_link(study="other"), ID)
    assert Person.objects.get().enrolments.count() == 2


def test_a_participant_who_must_wait_is_given_a_link_for_any_browser(study):
    study(1, 1)
    worker = Worker().enter(open_link(), ID)
    page = worker.client.get("/annotate/s/").text
    waiting = re.search(r'data-state="waiting".*?</section>', page, re.DOTALL)[0]
    assert "return the study" in waiting
    elsewhere = Worker()
    elsewhere.client = signed_in(re.search(r'value="(http[^"]+/join/[^"]+)"', waiting)[1])
    assert elsewhere.next()["seat"] == worker.next()["seat"]
    assert "/join/" not in signed_in(Annotator("Maria").link).get("/annotate/s/").text
    assert "/join/" not in Client().get("/").text
