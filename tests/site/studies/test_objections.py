"""One reviewer's objection holds an item back at once, in every kind of review."""

import re
from importlib import import_module

import pytest
from django.apps import apps

from annotation.kinds import all_kinds
from annotation.models import Answer, Dispute, Study
from annotation.services.accounts.access import COMMAND
from annotation.services.studies.planning.studies import change_study
from tests.site.helpers import images, reviewing
from tests.site.helpers.driving import Annotator, add_study, command, expire_leases, item, status, vote
from tests.support.languages import translated_record

HARMFUL = {"verdict": "reject", "reasons": ["harmful"]}
REWORDED = {"verdict": "edit", "edit": {"turns": ["Better?"], "tags": ["sound"]}}
MARK = {"image": 0, "reasons": ["harmful"]}


class Expert(Annotator):
    def __init__(self, name, study="r"):
        super().__init__(name, study)
        self.seat = self.step(self.next(), choice=0).json()

    def says(self, verdict="accept", **body):
        self.answer(None, self.seat, verdict=verdict, **body)
        return self


@pytest.fixture
def validated(study):
    """One item that a baseline has validated, with an item review "r" that wants three answers."""
    study(1, 1)
    vote("right")
    add_study("r", 3, "--kind=item-review")


def open_reasons():
    return list(Dispute.objects.filter(decision=None).values_list("reason", flat=True))


@pytest.mark.parametrize(("said", "reason"), [(HARMFUL, "rejected"), (REWORDED, "proposal")])
def test_one_objection_of_three_keeps_the_item_out_of_exports(validated, exported, said, reason):
    assert len(exported()) == 1
    expert = Expert("a").says(**said)
    assert (open_reasons(), status(), exported()) == ([reason], "disputed", [])
    expert.says("accept", revise=True)
    assert (open_reasons(), status()) == ([], "validated")


def test_an_objection_can_be_decided_before_the_other_answers_and_they_do_not_revive_it(validated, decide):
    Expert("a").says(**HARMFUL)
    decide("keep")
    Expert("b").says()
    Expert("c").says()
    assert (open_reasons(), status()) == ([], "validated")


@pytest.mark.parametrize("lateness", ["surplus", "closed"])
def test_a_rejection_that_is_not_counted_still_holds_the_item_back(imported, lateness):
    imported(1)
    add_study("r", 1, "--kind=item-review")
    late = Expert("late")
    expire_leases()
    Expert("prompt").says()
    if lateness == "closed":
        change_study(COMMAND, Study.objects.get(), state="closed")
    late.says(**HARMFUL)
    assert (status(), command("report", "r")["answers"]) == ("disputed", 1)
    command("exclude", "r", "late", "--reason=Careless")
    assert status() == "validated"
    command("reinstate", "r", "late")
    assert status() == "disputed"


def test_excluding_someone_else_leaves_the_objection_open(validated):
    Expert("a").says(**HARMFUL)
    Expert("b").says()
    command("exclude", "r", "b", "--reason=Careless")
    assert open_reasons() == ["rejected"]
    command("exclude", "r", "a", "--reason=Careless")
    assert (open_reasons(), status()) == ([], "validated")


def test_one_speaker_of_two_disputes_a_translation(imported):
    imported([translated_record(0)])
    reviewing.review_study("t", 2, "--language=de")
    reviewing.Speaker("a").review("reject", errors=[reviewing.error()])
    assert reviewing.state() == "disputed"


def test_one_reviewer_of_two_disputes_the_images_and_they_can_be_decided(tmp_path, admin):
    images.image_study(tmp_path, 1, 2)
    images.Reviewer("a").review(MARK)
    assert (open_reasons(), status()) == (["marked"], "disputed")
    images.rule(admin)
    assert status() == "validated"


def test_the_upgrade_opens_the_disputes_that_waited_for_more_answers(imported, monkeypatch, decide):
    imported([translated_record(0, pictured=True)])
    add_study("r", 3, "--kind=item-review")
    reviewing.review_study("t", 2, "--language=de")
    command("study", "s", "--benchmark=b", "--kind=image", "--answers=2")
    with monkeypatch.context() as as_it_was:
        for kind in all_kinds().values():
            as_it_was.setattr(type(kind), "objects", lambda *_: False)
        Expert("a").says(**HARMFUL)
        reviewing.Speaker("b").edit({0: "Welches Tier hört man hier?"})
        images.Reviewer("c").review(MARK)
    upgrade = import_module("annotation.migrations.0006_converted_rows").dispute_waiting_objections
    assert open_reasons() == []
    upgrade(apps, None)
    assert sorted(open_reasons()) == ["marked", "proposal", "rejected"]
    decide("keep")
    upgrade(apps, None)
    assert sorted(open_reasons()) == ["marked", "proposal"]


def test_a_wrong_blind_answer_is_no_objection(study):
    study(1, 3)
    vote("wrong")
    assert (open_reasons(), status()) == ([], "not-reviewed")


def apply(admin, expect=302, **fields):
    """Press the button that the item's page shows beside the proposal."""
    page = admin.get(f"/items/{item().pk}/")
    form = dict(re.findall(r'name="(base|after|answers_seen|apply)" value="(\d+)"', page.text))
    reply = admin.post(f"/items/{item().pk}/decide/", form | fields)
    assert reply.status_code == expect
    return reply


def test_an_owner_applies_a_proposal_with_one_button_and_a_later_tag_edit_survives(validated, admin, edit, exported):
    Expert("a").says(**REWORDED)
    edit({"tag-0": "birds"})
    apply(admin)
    assert [(each["question"], each["task"]) for each in exported()] == [("Better?", "birds")]
    assert item().decisions.get().reason == "Applied the edit that a reviewer proposed in r"
    assert 'name="apply"' not in admin.get(f"/items/{item().pk}/").text


def test_a_proposal_is_not_applied_over_an_unseen_answer_or_another_wording(validated, admin, edit):
    Expert("a").says(**REWORDED)
    proposal = Answer.objects.latest("pk").pk
    Expert("b").says(**HARMFUL)
    assert "More answers came in" in apply(admin, 400, answers_seen=proposal).text
    edit({"turn-0": "Quite another question?"})
    assert "the text has changed since" in apply(admin, 400, base=2, apply=proposal).text
    assert item().current.content.question == "Quite another question?"


def test_an_owner_applies_a_proposed_translation_with_one_button(imported, admin):
    imported([translated_record(0)])
    reviewing.review_study("t", 2, "--language=de")
    reviewing.Speaker("a").edit({0: "Welches Tier hört man hier?"})
    url = reviewing.translation().get_absolute_url()
    form = dict(re.findall(r'name="(base|seen|after|answers_seen|apply)" value="(\d+)"', admin.get(url).text))
    assert admin.post(url, form).status_code == 302
    assert (reviewing.state(), reviewing.translation().turns) == ("accepted", ["Welches Tier hört man hier?"])


def test_a_later_dispute_shows_the_earlier_decision_and_its_reason(validated, admin, decide):
    pages = ("/benchmarks/b/disputes/", f"/items/{item().pk}/decide/")
    Expert("a").says(**HARMFUL)
    assert not any("Earlier decision" in admin.get(url).text for url in pages)
    decide("keep", reason="The speaker agreed to it")
    Expert("b").says(**HARMFUL)
    for url in pages:
        assert re.search(r"Earlier decision: kept.{0,300}The speaker agreed to it", admin.get(url).text, re.DOTALL)


def test_a_removed_item_is_not_offered_for_restoring(imported, admin):
    imported(3)
    imported(2)
    for url in (f"/items/{item(2).pk}/", f"/items/{item(2).pk}/decide/"):
        page = admin.get(url).text
        assert ("Restore" in page, "import a version that contains it" in page) == (False, True)


def test_comments_on_accepted_items_are_listed(imported, admin):
    imported(2)
    add_study("r", 1, "--kind=item-review")
    Expert("a").says(note="Fine, but the clip is very quiet")
    Expert("a").says()
    assert (status(0), status(1)) == ("validated", "validated")
    assert "/studies/r/items/?said=comments" in admin.get("/studies/r/").text
    page = admin.get("/studies/r/items/?said=comments")
    assert (len(page.context["rows"]), "the clip is very quiet" in page.text) == (1, True)


def test_a_dispute_says_when_its_votes_come_from_several_studies(study, admin):
    study(1, 1)
    vote("wrong")
    page = f"/items/{item(0).pk}/decide/"
    assert "These votes are added up" not in admin.get(page).text
    add_study("second", 1)
    vote("right", study="second")
    assert "These votes are added up from 2 studies: s, second." in admin.get(page).text
