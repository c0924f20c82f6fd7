"""Lowering the number of answers for each item loses no answer, and leaves no unit with too many."""

import pytest

from annotation.models import Answer, Seat, Study
from annotation.services.paper import settings
from tests.site.helpers.driving import Annotator, command, status, vote


def want(answers):
    assert command("settings", "s", "--answers", answers)["answers_per_item"] == answers


def counts():
    return Seat.objects.count(), command("report", "s")["answers"], Answer.objects.count()


def test_an_item_that_has_enough_answers_is_judged_at_once(study, admin):
    study(1, 3)
    vote("right", "right")
    assert admin.post("/studies/s/settings/", {"answers": 2, "instructions": "Listen."}).status_code == 302
    assert (status(), counts(), Annotator("next").next()["state"]) == ("validated", (2, 2, 2), "finished")


def test_the_earliest_answers_stay_counted_and_the_rest_count_again_when_it_is_raised(study):
    study(1, 3)
    first, second, third = people = [Annotator(name) for name in "abc"]
    seats = [person.next() for person in people]
    third.answer("right", seats[2])
    second.answer("right", seats[1])
    first.answer("wrong", seats[0])
    want(1)
    assert (counts(), Seat.objects.get().answer.enrolment.person.name) == ((1, 1, 3), "c")
    want(3)
    assert (counts(), command("report", "s")["accuracy"]["value"]) == ((3, 3, 3), pytest.approx(2 / 3))


@pytest.mark.parametrize(
    ("words", "outcome"), [(("right", "wrong", "wrong"), "disputed"), (("wrong", "right", "right"), "validated")]
)
def test_an_outcome_stands_although_its_majority_is_no_longer_counted(study, words, outcome):
    study(1, 3)
    first = Annotator("first")
    seat = first.next()
    first.answer(words[0], seat)
    vote(*words[1:])
    want(1)
    assert status() == outcome
    first.answer(words[0], seat, revise=True, note="Sure of it")
    assert status() == outcome


def test_an_answer_that_was_on_screen_is_kept_and_not_counted(study):
    study(1, 3)
    slow = Annotator("slow")
    seat = slow.next()
    vote("right")
    want(1)
    assert slow.answer("wrong", seat)["state"] == "finished"
    assert (status(), counts()) == ("validated", (1, 1, 2))


@pytest.mark.parametrize(
    ("steps", "said"),
    [([2], "was lowered from 3 to 2 after 2 answers had been given."), ([1, 2], "was changed from 3 to 1 to 2 during")],
)
def test_the_methods_paragraph_tells_of_it(study, steps, said):
    study(1, 3)
    vote("right", "right", "right")
    for answers in steps:
        want(answers)
    text = " ".join(settings.answers_wanted(Study.objects.get()))
    assert said in text
    assert "Where more than 2 had been given, only the earliest were counted." in text
