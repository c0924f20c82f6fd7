"""Changes that the wording does not show, forms that come back, and what a second study leaves alone."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.domain.edits import Edit
from annotation.models import Answer, Item, Unit
from annotation.services.accounts.access import COMMAND
from annotation.services.db.locks import lock_benchmark
from annotation.services.items.editing import edit_item
from annotation.services.items.revisions import add_revision
from tests.site.helpers.driving import Annotator, add_study, answer_all, command, item, status, vote
from tests.site.helpers.images import Reviewer, image_study, paths, rule
from tests.support.files import earmark_record, mmau_record, png_bytes
from tests.support.pictured import mark, pictured_record

NEW = "Question 0? Listen to the end."


def accuracies(name="s"):
    """Return the accuracy as first asked and on the present items, which the Models page must have too."""
    found = command("report", name)
    values = [found[each]["value"] for each in ("accuracy", "accuracy_on_present_items")]
    boards = [command("leaderboard", "b", *flags)["entrants"] for flags in ((), ("--present-keys",))]
    assert [rows[0]["accuracy"]["value"] if rows else None for rows in boards] == values
    return values


def methods(admin):
    return admin.get("/studies/s/paper/").text


@pytest.fixture(params=["edit", "version"])
def repicture(request, imported):
    """Replace the image of the only item's first option, by each route."""

    def replace():
        if request.param == "edit":
            file = SimpleUploadedFile("new.png", png_bytes("another dog"))
            edit_item(COMMAND, item(), item().current.number, Edit(), {paths()[0]: file}, "Clearer")
        else:
            record = pictured_record(0)
            record["options"][0]["media"] = ["images/0/another-dog.png"]
            imported([record])

    return replace


def test_a_baseline_asks_new_people_again_after_an_options_image_changed(study, repicture):
    study([pictured_record(0)], 1)
    first = Annotator("a")
    first.answer("cat")
    repicture()
    found = command("report", "s")
    assert (first.next()["seat"], found["people_needed"], found["changes"]["reworded"]) == (None, 1, 1)
    assert (status(), accuracies()) == ("disputed", [0, None])
    vote("dog")
    assert (status(), accuracies()) == ("images-not-reviewed", [0, 1])


def test_a_decision_on_the_old_images_does_not_keep_the_new_ones_from_being_asked(study, decide, repicture):
    study([pictured_record(0)], 1)
    vote("cat")
    decide("keep")
    repicture()
    assert Annotator("a").finish("dog") == ["Question 0?"]


def test_a_baseline_without_images_does_not_ask_again_for_a_new_image(study, repicture):
    study([pictured_record(0)], 1, "--set=inputs=audio")
    vote("dog")
    repicture()
    assert (Unit.objects.count(), command("report", "s")["accuracy_on_present_items"]["value"]) == (1, 1)


def test_a_closed_baseline_judges_a_corrected_key_although_an_image_changed(study, repicture, edit):
    study([pictured_record(0)], 1)
    vote("cat")
    command("settings", "s", "--state=closed")
    repicture()
    edit({"key": "o1"})
    assert (status(), accuracies()) == ("images-not-reviewed", [0, None])


def test_whoever_saw_some_of_the_options_is_not_shown_others_with_the_new_key(study, edit):
    study(1, 1, "--set=options=2")
    ann = Annotator("a")
    shown = [option["text"] for option in ann.next()["options"]]
    ann.answer()
    edit({"key": next(each.id for each in item().current.content.options if each.text not in shown)})
    assert (ann.next()["seat"], command("report", "s")["people_needed"]) == (None, 1)


@pytest.mark.parametrize(("seed", "asked"), [(1, ["Question 0?"]), (2, [])])
def test_nobody_is_shown_the_key_among_two_different_draws_of_options(study, seed, asked):
    study(1, 1, "--set=options=2")
    Annotator("a").answer()
    add_study("t", 1, "--set=options=2", f"--seed={seed}")
    assert Annotator("a", "t").finish() == asked


@pytest.mark.parametrize("objection", [{"verdict": "reject", "reasons": ["harmful"]}, {"flag": True, "note": "Rude"}])
@pytest.mark.parametrize("then", ["open", "closed"])
def test_an_objection_returns_with_the_form_that_a_decision_had_edited_away(study, decide, edit, objection, then):
    study(1, 1)
    vote("right")
    add_study("r", 2, "--kind=item-review")
    reviewer = Annotator("a", "r")
    reviewer.answer(None, reviewer.step(reviewer.next(), choice=0).json(), **{"verdict": "accept"} | objection)
    decide("edit", **{"turn-0": NEW})
    command("settings", "r", f"--state={then}")
    edit({"turn-0": "Question 0?"})
    assert status() == "disputed"
    decide("keep")
    edit({"turn-0": NEW})
    edit({"turn-0": "Question 0?"})
    command("settings", "r", "--answers=1")
    assert status() == "validated"


def test_an_image_reviewers_flag_returns_with_the_question_that_a_decision_had_edited_away(tmp_path, decide, edit):
    image_study(tmp_path)
    Reviewer("a").review(flag=True, note="The question is rude")
    decide("edit", **{"turn-0": NEW})
    edit({"turn-0": "Question 0? Once more."})
    assert status() == "not-reviewed"
    edit({"turn-0": "Question 0?"})
    assert status() == "disputed"


def test_an_image_that_a_decision_replaced_needs_a_review_when_it_returns(tmp_path, admin):
    image_study(tmp_path)
    Reviewer("a").review()
    command("study", "t", "--benchmark=b", "--kind=image")
    Reviewer("b", "t").review(mark(0))
    rule(admin, image_A="upload", file_A=SimpleUploadedFile("new.png", png_bytes("another dog")))
    assert status() == "validated"
    with lock_benchmark(item().benchmark_id):
        add_revision(COMMAND, item(), item().source_content, "Took the file's version")
    assert status() == "images-not-reviewed"


@pytest.mark.parametrize(("ruling", "fields"), [("keep", {}), ("rekey", {"key": "o2"}), ("edit", {"turn-0": NEW})])
def test_a_second_baselines_votes_do_not_dispute_what_any_decision_accepted(study, decide, ruling, fields):
    study(1, 1)
    Annotator("a").answer("wrong", flag=True, note="Hard to hear")
    decide(ruling, **fields)
    add_study("t", 1)
    vote("wrong", study="t")
    assert (status(), command("report", "t")["accuracy"]["value"]) == ("validated", 0)


def test_a_key_that_is_corrected_direction_by_direction_is_accepted_in_all(imported, edit):
    imported([earmark_record(n, group="g") for n in range(2)])
    for number, direction in enumerate(["audio-text", "text-audio"]):
        Item.objects.filter(position=number).update(direction=direction)
    add_study("s", 1, "--set=directions=one")
    vote("wrong")
    asked = Unit.objects.get().item.position
    for number in (asked, 1 - asked):
        edit({"key": "o1"}, number)
    assert [status(0), status(1)] == ["validated"] * 2


@pytest.mark.parametrize("records", [[mmau_record(0, question=NEW), mmau_record(1)], [mmau_record(1)]])
def test_raising_n_again_counts_the_answers_to_an_earlier_form_again(study, imported, records):
    study(2, 3)
    for name, word in zip("abc", ("right", "wrong", "wrong"), strict=True):
        answer_all(name, {0: word})
    imported(records)
    for answers, accuracy in ((1, 1), (3, 1 / 3)):
        command("settings", "s", f"--answers={answers}")
        assert command("report", "s")["accuracy"]["value"] == pytest.approx(accuracy)
    assert Answer.objects.filter(seat__isnull=False).count() == 3


def test_the_methods_do_not_call_the_dispute_of_a_removed_item_open(study, imported, admin):
    study(2, 1)
    answer_all("a", {0: "wrong", 1: "right"})
    imported([mmau_record(1)])
    assert "1 dispute, of which 1 concerns an item that was dropped or removed." in methods(admin)
