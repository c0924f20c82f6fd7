from collections import Counter
from random import Random

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.models import Count
from django.test.utils import CaptureQueriesContext

from annotation.models import Answer, Assignment, Seat, Seen, Unit
from annotation.services.accounts.access import COMMAND
from annotation.services.imports import importing
from annotation.services.operations import worker
from tests.site.helpers.driving import Annotator, add_study, command, expire_leases, question, status
from tests.support.files import earmark_record, mmau_record, write_benchmark


def counted():
    return Seat.objects.filter(state="answered").count()


def test_next_returns_the_seat_already_held(study):
    study(3)
    ann = Annotator("a")
    assert ann.next() == ann.next()


def test_each_unit_gets_exactly_n_answers_from_different_people(study):
    study(5, 2)
    asked = [Annotator(name).finish() for name in "abc"]
    assert [len(set(each)) for each in asked] == [5, 5, 0]
    assert counted() == Answer.objects.count() == 10


def test_started_units_fill_first(study):
    study(10)
    assert len({question(Annotator(name).next()) for name in "abc"}) == 1


def test_the_database_refuses_an_extra_seat_a_second_assignment_and_a_shared_answer(study):
    study(1, 2)
    Annotator("a").answer()
    taken, assignment = Seat.objects.get(state="answered"), Assignment.objects.get()
    place = {"study": taken.study, "unit": taken.unit, "position": 1, "out_of": 2}
    for breach in [
        lambda: Seat.objects.create(number=3, **place),
        lambda: Seat.objects.create(number=2, **place),
        lambda: Assignment.objects.create(
            unit=assignment.unit, enrolment=assignment.enrolment, revision=assignment.revision, order=[]
        ),
        lambda: Seat.objects.filter(state="free").update(state="answered", assignment=assignment, answer=taken.answer),
        lambda: Seat.objects.filter(state="free").update(state="answered"),
    ]:
        with pytest.raises(IntegrityError), transaction.atomic():
            breach()


def test_a_repeated_submit_stores_nothing_and_replies_with_the_present_seat(study):
    study(3)
    ann = Annotator("a")
    seat = ann.next()
    first = ann.answer("right", seat)
    assert ann.answer("right", seat) == ann.answer("wrong", seat) == first
    assert Answer.objects.count() == 1


def test_a_change_of_mind_adds_a_row_and_a_delayed_retry_does_not_undo_it(study):
    study(2)
    ann = Annotator("a")
    seat = ann.next()
    ann.answer("wrong", seat)
    ann.answer("odd", seat, revise=True, sequence=1)
    reply = ann.answer("right", seat, revise=True, sequence=2)
    ann.answer("wrong", seat)
    ann.answer("odd", seat, revise=True, sequence=1)
    ann.answer("right", seat, revise=True)
    assert Answer.objects.count() == 3
    assert Seat.objects.get(state="answered").answer.data["option"] == "o0"
    assert seat["options"][reply["previous"]["given"]["choice"]]["text"].startswith("right")


def test_an_answer_after_the_seat_went_to_someone_else_is_kept_as_surplus(study):
    study(1, 1)
    slow = Annotator("slow")
    seat = slow.next()
    expire_leases()
    Annotator("quick").answer("right")
    assert slow.answer("wrong", seat)["state"] == "finished"
    report = command("report", "s")
    assert (Answer.objects.count(), report["answers"], report["surplus"]) == (2, 1, 1)
    assert report["accuracy"]["value"] == 1


def test_the_people_page_counts_no_skip_surplus_or_changed_mind_and_the_surplus_is_listed(study, admin):
    study(3, 1)
    slow, quick = Annotator("slow"), Annotator("quick")
    late = slow.next()
    expire_leases()
    first = quick.next()
    quick.answer("wrong", first)
    quick.answer("right", first, revise=True, sequence=1)
    quick.finish()
    slow.answer("right", late)
    assert (Answer.objects.count(), counted()) == (5, 3)
    people = admin.get("/benchmarks/b/people/").context["people"]
    assert {person.name: person.answer_count for person in people} == {"quick": 3, "slow": 0}
    [unit] = admin.get("/studies/s/items/?said=surplus").context["page"]
    assert unit.item.current.content.question == question(late)


def test_a_late_answer_counts_while_its_unit_has_room(study):
    study(1, 2)
    slow = Annotator("slow")
    seat = slow.next()
    expire_leases()
    Annotator("quick").answer()
    slow.answer("right", seat)
    assert counted() == 2


def test_after_a_break_the_same_seat_comes_back_in_the_same_order(study):
    study(4, 2)
    ann = Annotator("a")
    seat = ann.next()
    expire_leases()
    Annotator("b").next()
    again = ann.next()
    assert (again["seat"], again["options"]) == (seat["seat"], seat["options"])
    assert len(ann.finish()) == 4


def test_asking_for_progress_renews_the_lease(study):
    study(1, 1)
    ann = Annotator("a")
    ann.next()
    expire_leases()
    assert ann.client.post("/api/v1/studies/s/progress/").json() == {"done": 0, "left": 1}
    assert Annotator("b").next()["state"] == "waiting"


def test_finished_is_kept_apart_from_waiting_for_others(study):
    study(1, 1)
    first, second = Annotator("a"), Annotator("b")
    seat = first.next()
    assert second.next() == {"seat": None, "state": "waiting"}
    first.answer("right", seat)
    assert second.next() == {"seat": None, "state": "finished"}


def test_a_seat_that_is_only_loaded_ahead_goes_to_someone_who_would_wait(study):
    study(2, 1)
    first, second = Annotator("a"), Annotator("b")
    seat = first.next()
    assert len(seat["ahead"]) == 1
    assert Seen.objects.count() == 1
    assert question(second.next()) != question(seat)
    assert first.answer("right", seat)["state"] == "waiting"


def test_the_media_loaded_ahead_is_the_next_seats(study):
    study(2)
    ann = Annotator("a")
    seat = ann.next()
    assert ann.answer("right", seat)["turns"][0]["media"][0]["url"] == seat["ahead"][0]["url"]


@pytest.mark.parametrize("outcome", ["skipped", "unheard"])
def test_a_skip_frees_the_seat_for_others_and_is_not_scored(study, outcome):
    study(1, 1)
    assert Annotator("a").answer(None, outcome=outcome)["state"] == "finished"
    Annotator("b").answer("right")
    report = command("report", "s")
    assert (report["answers"], report["accuracy"]["value"], report["annotators"][0][outcome]) == (1, 1, 1)


def test_a_seat_given_back_reaches_someone_who_is_already_past_it(study):
    study(5, 1)
    idle, busy = Annotator("idle"), Annotator("busy")
    left = question(idle.next())
    busy.answer()
    expire_leases()
    assert left in busy.finish()
    assert counted() == 5


def test_nobody_sees_two_members_of_a_group_even_in_another_study(study):
    study([earmark_record(n, group="same clip") for n in range(3)], 1)
    ann = Annotator("a")
    seen = question(ann.next())
    assert ann.skip()["state"] == "finished"
    add_study("t", 1)
    assert Annotator("a", "t").finish() == [seen]


def test_an_item_loaded_ahead_is_given_up_once_another_study_shows_its_group(study):
    study([earmark_record(n, group=f"g{n // 2}") for n in range(4)], 1)
    add_study("t", 1, "--seed=5")
    here, there = Annotator("a"), Annotator("a", "t")
    here.next()
    there.finish()
    here.finish()
    assert sorted(Seen.objects.values_list("item__group", flat=True)) == ["g0", "g1"]


def test_a_study_says_how_many_more_people_it_needs(study):
    assert study([earmark_record(n, group="g") for n in range(3)], 2)["people_needed"] == 6
    first, _ = Annotator("a"), Annotator("b")
    assert command("report", "s")["people_needed"] == 4
    first.skip()
    assert command("report", "s")["people_needed"] == 5


def test_items_that_cannot_be_shown_or_scored_get_seats_once_mended(study, edit):
    made = study([mmau_record(0, answer="nowhere"), mmau_record(1, choices=["right", "x", "x"], answer="right")], 1)
    assert (made["units"], made["unaskable"]) == (1, 1)
    ann = Annotator("a")
    assert ann.finish() == ["Question 1?"]
    edit({"key": "o0"})
    assert ann.finish() == ["Question 0?"]
    assert status() == "validated"


def test_an_edit_reaches_an_item_that_was_only_loaded_ahead(study, edit):
    study(2, 1)
    ann = Annotator("a")
    seat = ann.next()
    edit({"turn-0": "Mended?"}, 1 if question(seat) == "Question 0?" else 0)
    assert question(ann.answer("right", seat)) == "Mended?"


def test_a_dropped_item_is_no_longer_asked_and_a_late_answer_to_it_is_kept(study, decide):
    study(1)
    ann = Annotator("a")
    seat = ann.next()
    decide("drop")
    assert ann.answer("right", seat)["state"] == Annotator("b").next()["state"] == "finished"
    assert (Answer.objects.count(), counted()) == (1, 0)


def test_a_paused_study_takes_the_answer_on_screen_and_a_closed_one_keeps_it_uncounted(study, admin):
    study(3)
    first, second = Annotator("a"), Annotator("b")
    seats = first.next(), second.next()
    admin.post("/studies/s/state/", {"state": "paused"})
    assert first.answer("right", seats[0]) == {"seat": None, "state": "paused"}
    admin.post("/studies/s/state/", {"state": "closed"})
    assert second.answer("right", seats[1]) == {"seat": None, "state": "closed"}
    first.answer("wrong", seats[0], revise=True)
    report = command("report", "s")
    assert (Answer.objects.count(), report["answers"], report["accuracy"]["value"]) == (3, 1, 1)
    admin.post("/studies/s/state/", {"state": "open"})
    assert len(first.finish()) == 2


def test_asking_for_more_answers_opens_seats_to_those_who_had_finished(study, admin):
    study(3, 1)
    first, second = Annotator("a"), Annotator("b")
    first.finish()
    assert second.finish() == []
    assert admin.post("/studies/s/settings/", {"answers": 2}).status_code == 302
    assert status() == "validated"
    assert (first.finish(), len(second.finish())) == ([], 3)
    assert admin.post("/studies/s/settings/", {"answers": 0}).status_code == 400


def test_clips_must_be_heard_in_full_by_default(imported):
    imported(1)
    command("study", "s", "--benchmark=b", "--kind=baseline")
    ann = Annotator("a")
    seat = ann.next()
    for listening in ([], [{"heard": 0.9}]):
        assert "hear every clip" in ann.post(seat, choice=0, listening=listening).json()["detail"]
    assert not Answer.objects.exists()
    ann.answer("right", seat, listening=[{"heard": 1, "plays": 2}], seconds=4.5)
    assert Answer.objects.values_list("listening", "seconds").get() == ([{"heard": 1, "plays": 2}], 4.5)


@pytest.mark.parametrize(
    "body",
    [
        *({"choice": choice} for choice in (4, -1, "1", 1.5, True, None)),
        {},
        {"choice": 0, "flag": True},
        {"choice": 0, "note": "\0"},
        {"choice": 0, "note": "\ud800"},
        {"choice": 0, "seconds": "nan"},
        {"choice": 0, "listening": [{"heard": "nan"}]},
        {"outcome": "guessed"},
    ],
)
def test_a_malformed_answer_is_refused_and_stores_nothing(study, body):
    study(1)
    ann = Annotator("a")
    reply = ann.post(ann.next(), **body)
    assert (reply.status_code, bool(reply.json()["field"])) == (400, True)
    assert not Answer.objects.exists()


@pytest.mark.parametrize("seed", range(6))
def test_whatever_people_do_every_seat_that_can_be_filled_is_filled_once(study, seed):
    study([earmark_record(n, **({"group": "g"} if n < 2 else {})) for n in range(8)], 2)
    random, people, on_screen = Random(seed), [Annotator(f"p{n}") for n in range(4)], {}
    for _ in range(70):
        ann, action = random.choice(people), random.random()
        seat = on_screen.get(ann)
        if action < 0.15:
            expire_leases()
        elif action < 0.5 or not (seat and seat["seat"]):
            on_screen[ann] = ann.next()
        elif action < 0.6:
            on_screen[ann] = ann.skip(seat=seat)
        elif action < 0.7 and "previous" in seat:
            on_screen[ann] = ann.answer(random.choice(["right", "odd"]), seat["previous"], revise=True)
        else:
            on_screen[ann] = ann.answer("right", seat)
    for ann in people * 2:
        ann.finish()
    needed = command("report", "s")["people_needed"]
    for number in range(needed):
        assert Annotator(f"extra {number}").finish()
    assert set(Unit.objects.annotate(n=Count("seats__answer")).values_list("n", flat=True)) == {2}
    assert max(Counter(Seen.objects.values_list("person", "group_number")).values()) == 1


def test_an_answer_costs_the_same_queries_late_as_early(study):
    study(30)
    ann, costs = Annotator("a"), []
    seat = ann.next()
    for _ in range(25):
        with CaptureQueriesContext(connection) as queries:
            seat = ann.answer("right", seat)
        costs.append(len(queries))
    assert len(set(costs[1:])) == 1
    assert costs[-1] <= 32


def test_a_kept_answer_counts_once_its_item_has_room_again(study, decide):
    study(1, 1)
    ann = Annotator("a")
    seat = ann.next()
    decide("drop")
    ann.answer("right", seat)
    decide("restore")
    assert (counted(), status()) == (1, "validated")


def test_nobody_is_told_they_have_finished_while_media_is_being_checked(tmp_path):
    importing.import_path(COMMAND, importing.ImportChoices("b"), write_benchmark(tmp_path, 1))
    add_study("s")
    ann = Annotator("a")
    assert ann.next() == {"seat": None, "state": "waiting", "preparing": True}
    worker.run_waiting_jobs()
    assert ann.finish() == ["Question 0?"]
