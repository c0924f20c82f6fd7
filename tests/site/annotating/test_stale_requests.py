"""With `replaces`, a request changes only an answer that its sender knows of."""

import pytest

from annotation.models import Answer, Assignment, Seat
from tests.site.helpers.driving import Annotator, command


def counted_option():
    return Seat.objects.get(state="answered").answer.data["option"]


@pytest.fixture
def review(imported):
    imported(3)
    command("study", "s", "--benchmark=b", "--kind=item-review", "--set=listen=none")
    return Annotator("a")


def test_an_answer_that_the_sender_does_not_know_of_is_kept_and_a_retry_is_no_conflict(study):
    study(2)
    ann = Annotator("a")
    seat = ann.next()
    first = ann.answer("right", seat, replaces=[], sequence=10)
    assert "ignored" not in first
    assert ann.answer("right", seat, replaces=[], sequence=10) == first
    for stale in ({"replaces": []}, {"replaces": [5], "revise": True}):
        assert ann.answer("wrong", seat, sequence=20, **stale) == first | {"ignored": "answered-elsewhere"}
    assert (Answer.objects.count(), counted_option()) == (1, "o0")
    assert "ignored" not in ann.answer("wrong", seat, replaces=[5, 10], sequence=30, revise=True)
    assert counted_option() == "o1"


def test_a_delayed_change_that_was_taken_back_is_not_stored(study):
    study(2)
    ann = Annotator("a")
    seat = ann.next()
    ann.answer("right", seat, replaces=[], sequence=1)
    ann.answer("right", seat, replaces=[1, 2], sequence=3, revise=True)
    ann.answer("wrong", seat, replaces=[1], sequence=2, revise=True)
    assert counted_option() == "o0"


def test_a_stale_step_on_a_skipped_seat_locks_nothing(review):
    seat = review.next()
    review.skip(seat=seat)
    assert review.step(seat, choice=1, replaces=[]).json()["ignored"] == "answered-elsewhere"
    assert Assignment.objects.values_list("step", "locked").get(pk=seat["seat"]) == (0, {})


def test_a_step_that_differs_from_the_locked_one_is_told_so(review):
    seat = review.next()
    first = review.step(seat, choice=1, replaces=[]).json()
    assert review.step(seat, choice=1, replaces=[]).json() == first
    assert review.step(seat, choice=0, replaces=[]).json() == first | {"ignored": "locked"}


def test_a_tab_that_went_back_gets_its_next_step_though_another_tab_has_gone_further(review):
    seat = review.next()
    review.skip(seat=seat, sequence=1)
    last = review.skip()["previous"]["seat"]
    previous = review.step(seat, choice=1, replaces=[1]).json()["previous"]
    assert (previous["seat"], previous["step"]) == (seat["seat"], 1)
    assert review.next()["previous"]["seat"] == last


def test_a_practice_answer_cannot_be_changed_and_the_reply_says_so(study):
    study(3)
    command("safeguards", "s", "--practice=item-0")
    ann = Annotator("a")
    seat = ann.next()
    ann.answer("wrong", seat, replaces=[], sequence=1)
    reply = ann.answer("right", seat, replaces=[1], sequence=2, revise=True)
    assert (reply["ignored"], reply["feedback"]["is_right"]) == ("locked", False)
