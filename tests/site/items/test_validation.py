import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation.models import Decision, Dispute
from tests.site.helpers.driving import Annotator, add_study, command, item, status, vote
from tests.support.files import earmark_record, mmau_record, wav_bytes


def open_reasons():
    return list(Dispute.objects.filter(decision=None).values_list("reason", flat=True))


@pytest.mark.parametrize(
    ("answers", "votes", "expected", "reasons"),
    [
        (3, "right right", "not-reviewed", []),
        (3, "right right wrong", "validated", []),
        (3, "right wrong wrong", "disputed", ["other-option"]),
        (3, "right wrong odd", "disputed", ["split"]),
        (2, "right wrong", "disputed", ["split"]),
        (1, "right", "validated", []),
    ],
)
def test_more_than_half_of_all_n_answers_accept_an_item(study, answers, votes, expected, reasons):
    study(1, answers)
    vote(*votes.split())
    assert (status(), open_reasons(), item().revision.number) == (expected, reasons, 1)


def test_a_flag_disputes_an_item_until_it_is_taken_back(study):
    study(1)
    vote("right", "right")
    ann = Annotator("a")
    seat = ann.next()
    ann.answer("right", seat, flag=True, note="Two are right")
    assert open_reasons() == ["flagged"]
    ann.answer("right", seat, revise=True)
    assert status() == "validated"


def test_a_flag_on_a_skip_counts_too(study):
    study(1, 1)
    Annotator("a").skip(flag=True, note="Offensive")
    vote("right")
    assert open_reasons() == ["flagged"]


def test_an_item_that_two_people_could_not_hear_is_disputed(study):
    study(1)
    Annotator("a").answer(None, outcome="unheard")
    assert status() == "not-reviewed"
    Annotator("b").answer(None, outcome="unheard")
    assert open_reasons() == ["unheard"]


@pytest.mark.parametrize(("change", "expected"), [("wrong", "disputed"), (None, "not-reviewed")])
def test_a_change_of_mind_changes_the_outcome(study, change, expected):
    study(1, 1)
    ann = Annotator("a")
    seat = ann.next()
    ann.answer("right", seat)
    ann.answer(change, seat, revise=True, outcome="answered" if change else "skipped")
    assert status() == expected


def test_keeping_accepts_the_item_as_it_is(study, decide, exported):
    study(1, 1)
    vote("wrong")
    decide("keep", key="o1")
    assert exported() == [mmau_record(0)]


def test_a_new_key_is_exported_and_does_not_raise_human_accuracy(study, decide, exported):
    study(1)
    vote("wrong", "wrong", "wrong")
    decide("rekey", key="o1", **{"turn-0": "Typed before choosing to re-key"})
    assert exported() == [mmau_record(0, answer="wrong 0")]
    assert command("report", "s")["accuracy"]["value"] == 0


def test_an_edit_by_decision_is_accepted_and_the_key_follows_its_option(study, decide, exported):
    study(1, 1)
    vote("wrong")
    decide("edit", **{"option-o0": "better", "remove-o1": "on", "option-new": "fresh"})
    assert exported() == [mmau_record(0, choices=["better", "odd 0", "silly 0", "fresh"], answer="better")]


def test_dropping_leaves_an_item_out_of_every_export_but_not_out_of_the_accuracy(study, decide, exported):
    study(1, 1)
    vote("wrong")
    decide("drop")
    assert exported("all=1") == []
    assert command("report", "s")["accuracy"]["value"] == 0
    decide("restore")
    assert status() == "disputed"


@pytest.mark.parametrize(
    ("ruling", "fields"),
    [
        ("keep", {"reason": " "}),
        ("rekey", {"key": "o0"}),
        ("rekey", {"key": "o9"}),
        ("edit", {}),
        ("edit", {"remove-o0": "on"}),
        ("restore", {}),
        ("", {}),
        ("keep", {"base": 7}),
    ],
)
def test_an_incomplete_decision_is_refused_and_changes_nothing(study, decide, ruling, fields):
    study(1, 1)
    vote("wrong")
    decide(ruling, expect=400, **fields)
    assert (status(), Decision.objects.count(), item().revision.number) == ("disputed", 0, 1)


def test_a_second_adjudicator_does_not_overrule_the_first_unknowingly(study, decide):
    study(1, 1)
    vote("wrong")
    decide("keep", after=0)
    assert b"while you had it open" in decide("drop", after=0, expect=400).content
    assert status() == "validated"


def test_a_decision_cannot_validate_what_nobody_reviewed(study, decide):
    study(1)
    decide("keep", expect=400)
    assert status() == "not-reviewed"


def test_a_finding_blocks_an_accepted_item(study, decide):
    study([mmau_record(0, choices=["right", "wrong", "wrong"], answer="right")], 1)
    vote("right")
    assert status() == "blocked"
    decide("edit", **{"remove-o2": "on"})
    assert status() == "validated"


def test_an_edit_outside_a_study_accepts_nothing_and_a_tag_reopens_nothing(study, edit, exported):
    study(1, 1)
    vote("right")
    edit({"tag-0": "music"})
    assert exported() == [mmau_record(0, task="music")]
    edit({"turn-0": "Another question?"})
    assert status() == "not-reviewed"


def test_a_new_clip_reopens_the_question(study, edit):
    study(1, 1)
    vote("right")
    edit({"file-0": SimpleUploadedFile("new.wav", wav_bytes("new"))})
    assert status() == "not-reviewed"


def test_a_new_key_that_nobody_chose_does_not_settle_a_dispute(study, edit):
    study(1, 1)
    vote("wrong")
    edit({"key": "o2"})
    assert status() == "disputed"


def test_answers_to_two_wordings_do_not_accept_either(study, edit):
    study(1, 2)
    vote("right")
    edit({"turn-0": "Another question?"})
    vote("right")
    assert (status(), open_reasons()) == ("not-reviewed", [])
    report = command("report", "s")
    assert (report["accuracy"]["n"], report["agreement"]["observed"]["value"]) == (1, None)


def test_another_study_revokes_nothing_until_it_disputes(study):
    study(1, 1)
    vote("right")
    add_study("t", 1)
    assert status() == "validated"
    vote("wrong", study="t")
    assert status() == "disputed"


@pytest.mark.parametrize(("later", "expected"), [("wrong", "validated"), ("odd", "disputed")])
def test_only_answers_after_a_decision_can_reopen_it(study, decide, admin, later, expected):
    study(1, 1)
    vote("wrong")
    decide("rekey", key="o1")
    admin.post("/studies/s/settings/", {"answers": 2})
    vote(later)
    assert status() == expected


def test_a_withheld_key_gives_agreement_and_majority_answers_but_accepts_nothing(study, admin):
    study([mmau_record(0, answer="")])
    vote("odd", "odd", "wrong")
    report = command("report", "s")
    assert report["accuracy"] == {"value": None, "n": 0, "reason": "The key is withheld, so answers are not scored."}
    assert report["agreement"]["observed"]["value"] == pytest.approx(1 / 3)
    assert status() == "not-reviewed"
    assert "Majority: <bdi>odd 0" in admin.get("/studies/s/items/").text
    assert admin.get("/studies/s/?by=task").status_code == 200


def test_a_source_taken_as_sound_needs_no_study_but_findings_still_block(imported, admin):
    imported([mmau_record(0), mmau_record(1, answer="nowhere")])
    admin.post("/benchmarks/b/trust/", {"sound": "yes"})
    assert [status(0), status(1)] == ["validated", "blocked"]


def test_illustrations_need_their_own_review_and_images_as_options_do_not(study):
    pictures = [{"media": ["a.png"]}, {"media": ["b.png"]}]
    illustrated = [picture | {"text": text} for picture, text in zip(pictures, "xy", strict=True)]
    study([earmark_record(0, options=illustrated), earmark_record(1, options=pictures)], 1, "--set=shuffle=no")
    ann = Annotator("a")
    ann.post(ann.post(ann.next(), choice=0).json(), choice=0)
    assert [status(0), status(1)] == ["images-not-reviewed", "validated"]


def test_a_decision_does_not_settle_answers_that_the_adjudicator_has_not_seen(study, admin, decide):
    study(1)
    Annotator("a").answer("right", flag=True, note="A typo?")
    seen = admin.get(f"/items/{item().pk}/decide/").context["answers_seen"]
    Annotator("b").answer("wrong", flag=True, note="The key is wrong")
    refused = decide("keep", answers_seen=seen, expect=400)
    assert ("The key is wrong" in refused.text, status()) == (True, "disputed")
    decide("keep", answers_seen=refused.context["answers_seen"])


@pytest.mark.parametrize(("later", "expected"), [("wrong", "validated"), ("right", "disputed")])
def test_votes_that_were_under_way_are_held_against_the_new_key(study, decide, later, expected):
    study(1)
    others = [(ann, ann.next()) for ann in (Annotator("b"), Annotator("c"))]
    Annotator("a").answer("wrong", flag=True, note="Wrong key")
    decide("rekey", key="o1")
    for ann, seat in others:
        ann.answer(later, seat)
    assert status() == expected


def test_a_new_key_splits_no_votes_and_cannot_raise_accuracy_unnoticed(study, decide, admin):
    study(1)
    Annotator("a").answer("wrong", flag=True, note="Wrong key")
    decide("rekey", key="o1")
    vote("wrong", "odd")
    report = command("report", "s")
    assert (report["agreement"]["observed"]["value"], report["accuracy"]["value"]) == pytest.approx((1 / 3, 1 / 3))
    assert (report["answers_after_a_change"], report["accuracy_by_opening_key"]["value"]) == (2, 0)
    assert (status(), "Accuracy by the original keys" in admin.get("/studies/s/").text) == ("validated", True)


def test_an_answer_to_a_closed_study_settles_nothing_until_it_counts(study, admin):
    study(1)
    vote("right", "wrong")
    ann = Annotator("c")
    seat = ann.next()
    ann.answer("right", seat, flag=True, note="Unsure")
    admin.post("/studies/s/state/", {"state": "closed"})
    ann.answer("wrong", seat, revise=True)
    assert open_reasons() == ["flagged"]
    admin.post("/studies/s/state/", {"state": "open"})
    assert open_reasons() == ["other-option"]


@pytest.mark.parametrize(("first", "change", "expected"), [("wrong", "odd", "disputed"), ("right", "odd", "validated")])
def test_an_outcome_outlasts_a_raised_n_and_a_change_of_mind(study, admin, first, change, expected):
    study(1)
    vote(first, first)
    ann = Annotator("c")
    seat = ann.next()
    ann.answer(first, seat)
    admin.post("/studies/s/settings/", {"answers": 5})
    ann.answer(change, seat, revise=True)
    assert status() == expected


def test_after_an_edit_the_study_does_not_credit_old_votes_to_the_new_item(study, edit, admin):
    study(1, 1)
    vote("right")
    admin.post("/studies/s/state/", {"state": "closed"})
    edit({"option-o0": "something else"})
    assert command("report", "s")["stages"] == {"edited": 1}
    assert [row.voters for row in admin.get(f"/items/{item().pk}/").context["tally"]] == [[]] * 4


def test_a_source_taken_as_sound_does_not_vouch_for_an_edit(imported, admin, edit):
    imported(2)
    admin.post("/benchmarks/b/trust/", {"sound": "yes"})
    edit({"key": "o1"}, 0)
    edit({"tag-0": "noise"}, 1)
    assert [status(0), status(1)] == ["not-reviewed", "validated"]
