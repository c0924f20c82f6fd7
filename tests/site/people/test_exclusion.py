from random import Random

import pytest
from django.core.management import CommandError

from annotation.models import Acceptance, Answer, Dispute, Intervention, Seat, TranslationFinding, Unit
from tests.site.helpers.driving import Annotator, command, expire_leases, item, signed_in, status, vote
from tests.site.helpers.images import Reviewer, image_study
from tests.site.helpers.reviewing import Speaker, review_study, state, translation
from tests.site.helpers.safeguarding import act, counted, known, progress, safeguard
from tests.support.languages import ANIMAL, translated_record


def exclude(name, study="s"):
    return command("exclude", study, name, "--reason=Too fast")


def change(admin, **fields):
    assert admin.post("/studies/s/settings/", {"instructions": "Listen.", **fields}).status_code == 302


def test_an_accepted_item_is_incomplete_without_them_and_accepted_again_with_them(study, admin):
    study(1, 2)
    Annotator("a").answer()
    vote("right")
    act(admin, "exclude", "a")
    assert status() != "validated"
    assert (len(counted()), Answer.objects.count(), Dispute.objects.count()) == (1, 2, 0)
    act(admin, "reinstate", "a")
    assert (status(), len(counted())) == ("validated", 2)
    assert [(i.action, i.author) for i in Intervention.objects.all()] == [
        ("excluded", "admin"),
        ("reinstated", "admin"),
    ]


def test_every_unit_ends_with_exactly_n_and_reinstated_answers_take_only_what_is_free(study):
    study(4, 2)
    bad, good, late = Annotator("bad"), Annotator("good"), Annotator("late")
    bad.finish("wrong")
    good.finish()
    assert (late.next()["state"], Dispute.objects.count()) == ("finished", 4)
    assert exclude("bad")["answers"] == 4
    assert (counted(), Dispute.objects.count(), good.next()["state"]) == (["good"] * 4, 0, "finished")
    late.answer()
    late.answer()
    # The third is on their screen. The fourth is only loaded ahead.
    assert command("reinstate", "s", "bad") == {"name": "bad", "answers": 1, "surplus": 3}
    late.finish()
    assert counted() == ["bad"] + ["good"] * 4 + ["late"] * 3
    assert (Seat.objects.count(), Answer.objects.count(), Dispute.objects.count()) == (8, 11, 1)


def test_they_get_no_more_and_what_was_on_screen_is_kept_uncounted(study, admin):
    study(3, 1)
    ann = Annotator("a")
    seat = ann.answer()
    exclude("a")
    assert set(Seat.objects.values_list("state", flat=True)) == {"free"}
    reply = ann.answer(seat=seat, flag=True, note="All wrong")
    assert reply == {"seat": None, "state": "excluded", "page": "/annotate/s/gate/"}
    assert "Too fast" not in signed_in(ann.link).get(reply["page"]).text
    assert (Answer.objects.count(), counted(), Dispute.objects.count(), progress(ann)["left"]) == (2, [], 0, 0)
    change(admin, answers=2)
    report = command("report", "s")
    assert (counted(), report["surplus"], report["people_needed"]) == ([], 0, 2)
    command("reinstate", "s", "a")
    assert (counted(), Dispute.objects.get().reason, len(ann.finish())) == (["a", "a"], "flagged", 1)


def test_their_flag_stops_disputing_and_another_persons_does_not(study):
    study(1, 1)
    Annotator("a").skip(flag=True, note="Bad")
    Annotator("b").skip(flag=True, note="Worse")
    vote("right")
    exclude("a")
    assert status() == "disputed"
    exclude("b")
    assert status() == "validated"
    command("reinstate", "s", "a")
    assert status() == "disputed"


def test_somebodys_surplus_takes_the_reopened_seat(study):
    study(1, 1)
    slow = Annotator("slow")
    seat = slow.next()
    expire_leases()
    Annotator("a").answer("wrong")
    slow.answer(seat=seat)
    exclude("a")
    assert (counted(), status()) == (["slow"], "validated")


def test_a_decision_stands_and_is_named(study, decide):
    study(1, 1)
    Annotator("a").answer("wrong")
    decide("keep")
    assert (exclude("a")["decided"], status()) == (["item-0"], "validated")
    command("reinstate", "s", "a")
    assert (status(), counted()) == ("validated", ["a"])


def test_in_a_closed_study_what_counted_comes_back_and_what_came_late_does_not(study, admin):
    study(2, 1)
    ann = Annotator("a")
    first = ann.next()
    second = ann.answer(seat=first)
    admin.post("/studies/s/state/", {"state": "closed"})
    ann.answer(seat=second)
    ann.answer("wrong", first, revise=True)
    before = command("report", "s")
    exclude("a")
    assert counted() == []
    command("reinstate", "s", "a")
    assert command("report", "s") == before
    assert (before["answers"], before["accuracy"]["value"], before["stages"]["accepted"]) == (1, 1, 1)


def test_an_answer_to_a_dropped_item_leaves_the_figures_and_returns(study, decide):
    study(1, 1)
    Annotator("a").answer("wrong")
    decide("drop")
    exclude("a")
    assert (command("report", "s")["answers"], Seat.objects.count()) == (0, 0)
    command("reinstate", "s", "a")
    assert command("report", "s")["accuracy"]["value"] == 0


def test_after_n_was_raised_an_outcome_needs_as_many_answers_as_it_first_did(study, admin):
    study(1, 2)
    Annotator("a").answer()
    Annotator("b").answer()
    change(admin, answers=5)
    Annotator("c").answer()
    exclude("a")
    assert status() == "validated"
    exclude("b")
    assert status() != "validated"


def test_a_sole_reviewers_edit_is_taken_back_in_the_owners_name(imported, admin):
    imported(1)
    command("study", "s", "--benchmark=b", "--kind=item-review", "--answers=1", "--set=listen=none")
    ann = Annotator("a")
    ann.post(ann.step(ann.next(), choice=1).json(), verdict="edit", edit={"key": 1})
    assert (item().current.key_position, status()) == (1, "validated")
    act(admin, "exclude", "a")
    assert (item().current.key_position, item().current.author) == (0, "admin")
    assert status() != "validated"
    act(admin, "reinstate", "a")
    assert (item().current.key_position, item().current.author, status()) == (1, "a", "validated")


def test_an_edit_that_someone_has_built_on_stays_and_is_not_accepted(imported, edit):
    imported(1)
    command("study", "s", "--benchmark=b", "--kind=item-review", "--answers=1", "--set=listen=none")
    ann = Annotator("a")
    ann.post(ann.step(ann.next(), choice=1).json(), verdict="edit", edit={"key": 1})
    edit({"turn-0": "Better?"})
    exclude("a")
    assert (item().current.content.turns[0].text, item().current.key_position) == ("Better?", 1)
    assert status() != "validated"


def test_a_retranslation_and_a_dismissed_warning_are_taken_back(imported):
    imported([translated_record(0, languages=["de"], de=[ANIMAL["en"][0], *ANIMAL["de"][1:]])])
    review_study()
    Speaker("a").edit({1: "Ein Dackel"}, dismissed=["untranslated"])
    assert TranslationFinding.objects.filter(is_dismissed=True).exists()
    exclude("a", "t")
    assert "Ein Hund" in translation().texts.options.values()
    assert state() != "accepted"
    assert not translation().findings.filter(is_dismissed=True).exists()
    command("reinstate", "t", "a")
    assert ("Ein Dackel" in translation().texts.options.values(), state()) == (True, "accepted")


def test_a_replaced_image_and_a_mark_are_taken_back(tmp_path):
    image_study(tmp_path, 2)

    def standing():
        return [item(n).current.illustrations_hash for n in (0, 1)], Acceptance.objects.count(), Dispute.objects.count()

    before, ann = standing(), Reviewer("a")
    ann.review({"image": 0, "reasons": ["unclear"], "replacement": ann.attach("better")})
    ann.review({"image": 1, "reasons": ["unclear"]})
    after = standing()
    assert (after[0] != before[0], after[1:]) == (True, (1, 1))
    exclude("a")
    assert (standing(), Seat.objects.filter(state="free").count()) == (before, 2)
    command("reinstate", "s", "a")
    assert (standing(), counted()) == (after, ["a", "a"])


def test_neither_gold_nor_an_excluded_persons_answers_make_a_suspect(study):
    study(3, 1)
    safeguard(*known("gold", 0), "--gold-every=2")
    assert len(Annotator("a").finish("wrong")) == 3
    assert {row["id"] for row in command("suspects", "b")["items"]} == {"item-1", "item-2"}
    exclude("a")
    assert command("suspects", "b")["items"] == []


def test_the_report_and_the_page_say_who_and_why(study, admin):
    study(2, 1)
    Annotator("a").finish()
    act(admin, "exclude", "a", reason="<b>Too</b> fast")
    [said] = command("report", "s")["excluded"]
    assert [said[name] for name in ("name", "reason", "by", "answers")] == ["a", "<b>Too</b> fast", "admin", 2]
    assert "&lt;b&gt;Too&lt;/b&gt; fast" in admin.get("/studies/s/").text
    assert "excluded" in admin.get(f"/items/{item().pk}/").text.lower()


def test_refusals_change_nothing(study, admin):
    study(1, 1)
    Annotator("a").answer()
    for reason in (" ", "\0", "x" * 1001):
        act(admin, "exclude", "a", 400, reason)
    act(admin, "reinstate", "a", 400)
    assert admin.post("/studies/s/exclude/", {"person": "9" * 30, "reason": "x"}).status_code == 404
    with pytest.raises(CommandError, match="nobody with the name"):
        exclude("nobody")
    assert (counted(), Intervention.objects.count()) == (["a"], 0)
    act(admin, "exclude", "a")
    act(admin, "exclude", "a", 400)


@pytest.mark.parametrize("seed", range(3))
def test_in_any_order_of_events_outcomes_follow_the_counted_answers(study, seed):
    study(7, 2)
    safeguard(*known("gold", 0, 1), "--gold-every=2", "--cap=4")
    random, people, out = Random(seed), {name: Annotator(name) for name in "abcde"}, set()
    on_screen = {}
    for _ in range(60):
        name, event = random.choice("abcde"), random.random()
        if event < 0.2:
            command("reinstate", "s", name) if name in out else exclude(name)
            out ^= {name}
        elif event < 0.3:
            expire_leases()
        elif (seat := on_screen.get(name) or people[name].next())["seat"]:
            reply = people[name].answer(random.choice(["right", "right", "wrong"]), seat)
            on_screen[name] = reply if reply["seat"] else None
        assert not out & set(counted())
        assert max(map(counted().count, people)) <= 4
        for unit in Unit.objects.all():
            votes = [
                seat.answer and seat.answer.data["option"] == unit.initial_revision.content.key
                for seat in unit.seats.all()
            ]
            assert len(votes) == 2
            assert (unit.acceptances.exists(), unit.disputes.exists()) == (
                all(votes),
                None not in votes and not all(votes),
            )


def test_an_answer_returns_though_a_change_of_mind_came_after_they_saw_the_key(study):
    study(1, 1)
    ann = Annotator("a")
    seat = ann.next()
    ann.answer("wrong", seat)
    command("study", "r", "--benchmark=b", "--kind=item-review", "--set=listen=none")
    reviewer = Annotator("a", "r")
    reviewer.step(reviewer.next(), choice=0)
    Annotator("a").answer("right", seat, revise=True)
    exclude("a")
    command("reinstate", "s", "a")
    report = command("report", "s")
    assert (report["answers"], report["accuracy"]["value"]) == (1, 0)
