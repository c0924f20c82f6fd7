"""Changing a person's role, adding them to another study, and what their home page offers."""

import pytest
from django.core.management import CommandError

from annotation.models import Credential, Person, Study
from annotation.services.studies.planning.staffing import people_needed
from tests.site.helpers.driving import Annotator, add_study, command, signed_in
from tests.site.helpers.safeguarding import Worker, safeguard

PEOPLE = "/benchmarks/b/people/"


def change(client, name, role):
    return client.post(PEOPLE, {"change_role": Person.objects.get(name=name).pk, "new_role": role}, follow=True)


def test_a_promoted_annotator_keeps_their_link_and_answers_but_never_answers_blind_again(study, admin):
    study(3, 1)
    person = Annotator("a")
    first = person.next()
    second = person.answer("wrong", first)
    browser = signed_in(person.link)
    assert browser.get("/benchmarks/b/items/").status_code == 404
    assert "a is now an adjudicator" in change(admin, "a", "adjudicator").text
    assert browser.get("/benchmarks/b/items/").status_code == 200
    assert person.client.post("/api/v1/studies/s/next/").status_code == 404
    change(admin, "a", "annotator")
    assert browser.get("/benchmarks/b/items/").status_code == 404
    assert (person.next()["seat"], person.next()["state"]) == (None, "finished")
    assert browser.get("/annotate/s/", follow=True).status_code == 200
    for seat in (first, second):
        right = next(n for n, option in enumerate(seat["options"]) if option["text"].startswith("right"))
        person.post(seat, choice=right, revise=True)
    report = command("report", "s")
    assert (report["answers"], report["accuracy"]["value"]) == (1, 0)
    assert len(Annotator("b").finish()) == 2


def test_a_former_adjudicator_joins_only_studies_that_show_the_key(study, admin):
    study(2, 1)
    command("invite", "s", "judge", "--role=adjudicator")
    change(admin, "judge", "annotator")
    with pytest.raises(CommandError, match="could see keys"):
        command("invite", "s", "judge")
    add_study("review", 1, "--kind=item-review")
    assert Annotator("judge", "review").next()["seat"]


def test_demoting_an_owner_ends_what_they_made_and_nobody_changes_their_own_role(study, admin):
    study(2, 1)
    owner = signed_in(command("invite", "s", "boss", "--role=owner")["link"])
    owner.post(PEOPLE, {"name": "friend", "role": "owner"})
    assert "cannot change your own role" in change(owner, "boss", "annotator").text
    assert "the link of friend" in change(admin, "boss", "adjudicator").text
    assert [link.person.name for link in Credential.objects.filter(revoked_at=None, person__isnull=False)] == ["boss"]
    assert change(owner, "boss", "owner").status_code == 403


def test_adding_someone_to_a_second_study_makes_no_link(study, admin):
    study(2, 1)
    person = Annotator("a")
    add_study("second", 1, "--kind=item-review")
    page = admin.post(PEOPLE, {"name": "A", "role": "annotator", "study": "second"}).text
    assert "No new link is needed for a" in page
    assert command("invite", "second", "a", "--keep-link")["token"] == ""
    assert Credential.objects.filter(person__name="a").count() == 1
    assert person.client.post("/api/v1/studies/second/next/").json()["seat"]


@pytest.mark.parametrize("cap", [0, 2])
def test_a_finished_study_is_not_offered_to_go_on_with(study, cap):
    study(3, 2)
    safeguard(f"--cap={cap}")
    person = Annotator("a")
    browser = signed_in(person.link)
    person.answer()
    assert ">Continue<" in browser.get("/").text
    person.finish()
    assert ">Continue<" not in (page := browser.get("/").text)
    assert "no more items" in page


def test_an_excluded_participant_frees_a_place_and_a_full_link_says_so(study, admin):
    study(4, 1)
    link = command("crowd", "s", "--limit=1")["link"]
    Worker().enter(link, "first123").answer()
    Worker().enter(link, "second456", 400)
    for page in ("crowd/", ""):
        assert "reached its participant limit" in admin.get(f"/studies/s/{page}").text
    command("exclude", "s", "first123", "--reason=Too fast")
    assert "reached its participant limit" not in admin.get("/studies/s/crowd/").text
    assert len(Worker().enter(link, "second456").finish()) == 4


def test_a_study_does_not_count_on_someone_who_can_answer_it_no_more(study, admin):
    study(2, 1)
    add_study("review", 1, "--kind=item-review")
    for name in ("s", "review"):
        command("invite", name, "a")
    needed = []
    for role in ("annotator", "adjudicator", "annotator"):
        change(admin, "a", role)
        needed.append([people_needed(each) for each in Study.objects.order_by("pk")])
    assert needed == [[0, 0], [1, 1], [1, 0]]
