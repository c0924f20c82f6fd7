"""A wrong upload is undone by uploading the earlier file again."""

import pytest

from annotation.models import Dispute, Unit
from tests.site.helpers import translating
from tests.site.helpers.driving import command, status
from tests.site.helpers.images import Reviewer, image_study
from tests.site.helpers.reviewing import Speaker, error, review_study, state
from tests.site.helpers.translating import record
from tests.support.files import png_bytes

upload, german = translating.upload, translating.german
FORCE = ("--replace-accepted", "--overwrite-edits", "--confirm=b")
RIGHT, WRONG = [record(0, "de")], [record(0, "de", question="Wer ruft?")]


@pytest.mark.parametrize("meanwhile", [None, "accept", "reject"])
@pytest.mark.parametrize(("verdict", "outcome"), [("accept", "accepted"), ("reject", "disputed")])
def test_the_earlier_text_gets_its_outcome_back_and_is_not_asked_again(german, upload, verdict, outcome, meanwhile):
    german(1)
    review_study()
    ann = Speaker("a")
    ann.review(verdict, errors=[error()] * (verdict == "reject"))
    upload(WRONG, *FORCE)
    if meanwhile:
        ann.review(meanwhile, errors=[error()] * (meanwhile == "reject"))
    assert upload(RIGHT, *FORCE)["changed"] == 1
    assert (state(), ann.next()["state"], Speaker("b").next()["state"]) == (outcome, "finished", "finished")
    assert (Unit.objects.get(is_superseded=False).round, Unit.objects.count()) == (1, 2 if meanwhile else 1)
    assert command("report", "t")["stages"][outcome] == 1


@pytest.mark.parametrize(("verdict", "outcome"), [("accept", "accepted"), ("reject", "disputed")])
def test_only_the_missing_reviews_are_asked_for(german, upload, verdict, outcome):
    german(1)
    review_study("t", 2)
    ann = Speaker("a")
    ann.review(verdict, errors=[error()] * (verdict == "reject"))
    upload(WRONG, *FORCE)
    upload(RIGHT, *FORCE)
    assert ann.next()["state"] == "finished"
    Speaker("b").review()
    assert state() == outcome


def test_one_studys_acceptance_does_not_come_back_past_anothers_rejection(german, upload):
    german(1)
    review_study()
    Speaker("a").review()
    review_study("second")
    Speaker("b", study="second").review("reject", errors=[error(severity="minor")])
    upload(WRONG, *FORCE)
    upload(RIGHT, *FORCE)
    assert (state(), Dispute.objects.get(decision=None).unit.study.name) == ("disputed", "second")


def test_a_reviewers_edit_comes_back_accepted_and_the_text_that_it_corrected_does_not(german, upload):
    german(1)
    review_study()
    Speaker("a").review()
    review_study("second")
    bob = Speaker("b", study="second")
    bob.edit({0: "Welches Tier hört man?"})
    upload(WRONG, *FORCE)
    upload(RIGHT, *FORCE)
    assert (state(), bool(Speaker("c").next()["seat"])) == ("not-reviewed", True)
    upload([record(0, "de", question="Welches Tier hört man?")], *FORCE)
    assert (state(), bob.next()["state"]) == ("accepted", "finished")


def test_images_that_come_back_are_not_asked_again(tmp_path):
    image_study(tmp_path)
    reviewer, image = Reviewer("a"), tmp_path / "b/images/0/cat.png"
    reviewer.review()
    [data_file] = (tmp_path / "b").glob("*.json*")
    for picture, expected in ((png_bytes("wrong"), "images-not-reviewed"), (image.read_bytes(), "validated")):
        image.write_bytes(picture)
        command("import", data_file, "--name=b", "--confirm=b")
        assert status() == expected
    assert reviewer.next()["state"] == "finished"
