"""Open-ended items go through an item review and a baseline, whose typed answers are marked by others."""

import json

import numpy as np
import pytest
from django.core.management import CommandError

from annotation.http import long_requests
from annotation.models import Output, Release, Run, Status
from annotation.services.accounts.access import COMMAND
from annotation.services.runs.runs import delete_run
from annotation.stats.proportions import mean_share
from annotation.stats.strata import Stratum, corrected_share
from tests.site.helpers.driving import Annotator, add_study, command, item, number_of, status
from tests.site.helpers.long_requests import through_its_job
from tests.site.helpers.rating import rate_all
from tests.site.helpers.safeguarding import Worker, safeguard
from tests.site.helpers.spoken import spoken_run
from tests.support.audits import add_judged, audit_as
from tests.support.endpoints.mock_server import MockServer
from tests.support.files import earmark_record

# Item 0 is easy, most get item 1, and most miss item 2. Item 3 has options.
TYPED = {
    "ann": ["right a", "right a", "right a"],
    "bob": ["right b", "right b", "no b"],
    "cy": ["right c", "no c", "garbled"],
}


def open_record(number):
    return earmark_record(number, options=[], answer=None, reference=f"secret {number}\nalso {number}")


def type_all(name, texts, choice="right"):
    person, seats = Annotator(name), []
    seat = person.next()
    while seat["seat"]:
        seats.append(seat)
        is_open = seat.get("details", {}).get("typed")
        seat = person.answer(None, seat, text=texts[number_of(seat)]) if is_open else person.answer(choice, seat)
    return seats


@pytest.fixture
def typed(imported):
    imported([*map(open_record, range(3)), earmark_record(3)])
    add_study("s", 3)
    seats = [seat for name, texts in TYPED.items() for seat in type_all(name, texts)]
    assert len(seats) == 12
    assert "secret" not in json.dumps(seats)


def mark_by_people(name="marks"):
    command("study", name, "--benchmark=b", "--kind=marking", "--run=s-answers", "--run=zephyr")


def judge_by_file(tmp_path, is_correct):
    path = tmp_path / "answers.jsonl"
    command("collect", "s", "--to", path, "--overwrite")
    rows = list(map(json.loads, path.read_text().splitlines()))
    path.write_text("".join(json.dumps(row | {"verdict": is_correct(row["reply"])}) + "\n" for row in rows))
    return command("outputs", "b", path, "--name=s-answers", "--judge=llm")


def test_many_typed_answers_are_collected_by_a_job(typed, admin, monkeypatch):
    monkeypatch.setattr(long_requests, "MAX_SECONDS", 0)
    started = admin.post("/studies/s/collect/", {"then": "download"})
    assert "Download it" in through_its_job(admin, started).text
    assert admin.get(f"{started.url}file/").getvalue().count(b'"reply"') == 9


def test_from_import_to_a_validated_release_with_a_human_baseline(typed, admin, decide, exported, tmp_path):
    waiting = command("report", "s")
    assert (waiting["accuracy"]["value"], waiting["typed"]["unmarked"]) == (None, 9)
    assert waiting["accuracy_on_multiple_choice_items"]["value"] == 1
    assert [status(n) for n in range(4)] == [Status.NOT_REVIEWED] * 3 + [Status.VALIDATED]
    assert "Have 9 typed answers of s marked" in admin.get("/benchmarks/b/").text
    assert "9 typed answers have not been marked yet" in admin.get("/studies/s/").text

    assert admin.post("/studies/s/collect/", {"then": "people"}).url.endswith("kind=marking&run=s-answers")
    add_judged("zephyr", ["right m", "no m", "no m", "right 3"], llm=[True, False, False, True])
    mark_by_people()
    seen = {name: audit_as(Annotator(name, "marks")) for name in ("ann", "bob")}
    for name, seats in seen.items():
        assert seats
        assert not {seat["details"]["reply"] for seat in seats} & set(TYPED[name])
        assert not any(word in json.dumps(seats) for word in ("s-answers", "zephyr", '"bob', '"cy'))
    assert sum(map(len, seen.values())) == 13

    report = command("report", "s")
    expected = mean_share([1, 2 / 3, 1 / 3, 1], 12, range(4))
    assert report["accuracy"] == pytest.approx(expected.to_json())
    assert report["accuracy_of_marked_typed_answers"]["value"] == pytest.approx(2 / 3)
    assert [report["typed"][name] for name in ("right", "wrong", "unclear", "marked_by_people")] == [6, 2, 1, 9]
    assert report["chance"] == pytest.approx(1 / len(item(3).current.content.options) / 4)
    assert {each["name"]: each["accuracy"]["value"] for each in report["annotators"]} == {
        "ann": 1,
        "bob": 0.75,
        "cy": 0.5,
    }
    marked = {row["run"]: row["accuracy"]["value"] for row in command("report", "marks")["runs"]}
    assert marked == pytest.approx({"zephyr": 0.5, "s-answers": 2 / 3})
    assert [status(n) for n in range(3)] == [Status.VALIDATED, Status.VALIDATED, Status.DISPUTED]
    assert "Marked wrong by <bdi>people" in admin.get(f"/items/{item(2).pk}/").text

    admin.post(f"/runs/{Run.objects.get(name='zephyr').pk}/change/", {"scorer": "judge"})
    board = {row["name"]: row["accuracy"]["value"] for row in command("leaderboard", "b")["entrants"]}
    assert board == pytest.approx({"People": 0.75, "zephyr": 0.5})

    decide("edit", 2, reference="secret 2\nno b")
    command("release", "b")
    assert [record["id"] for record in exported("release=1")] == [f"item-{n}" for n in range(4)]
    after = command("report", "s")
    assert (after["accuracy"], after["accuracy_on_present_items"]["value"]) == (
        report["accuracy"],
        pytest.approx(8 / 9),
    )
    for study in ("marks", "s"):
        for page in ("", "items/", "agreement/", "annotators/"):
            assert admin.get(f"/studies/{study}/{page}").status_code == 200
        [methods] = command("paper", study, "--to", tmp_path / study)["methods"]
    assert "Of 9 typed answers, 9 were marked by other people." in methods


def test_people_overrule_a_judge_and_marks_go_with_what_they_rest_on(typed, tmp_path):
    def statuses():
        return [status(n) == Status.VALIDATED for n in range(3)]

    assert judge_by_file(tmp_path, lambda reply: True)["outputs"] == 9
    report = command("report", "s")
    assert (report["accuracy"]["value"], report["typed"]["marked_by_judges"], statuses()) == (1, {"llm": 9}, [True] * 3)

    command("study", "audit", "--benchmark=b", "--kind=judge-audit", "--run=s-answers")
    audit_as(Annotator("dee", "audit"))
    assert (command("report", "s")["accuracy"]["value"], statuses()) == (0.75, [True, True, False])
    command("exclude", "audit", "dee", "--reason=Careless")
    assert statuses() == [True] * 3
    command("reinstate", "audit", "dee")
    assert statuses() == [True, True, False]
    command("delete", "study", "audit", "--confirm=audit")
    assert statuses() == [True] * 3

    command("exclude", "s", "cy", "--reason=Careless")
    type_all("eve", ["right e"] * 3)
    assert (command("report", "s")["typed"]["unmarked"], statuses()) == (3, [False] * 3)
    collected = command("collect", "s")
    assert (collected["outputs"], collected["added"], collected["withdrawn"]) == (9, 3, 3)
    judge_by_file(tmp_path, lambda reply: True)
    assert statuses() == [True] * 3

    (tmp_path / "other.csv").write_text("id,reply,verdict\nitem-0,Nobody typed this,correct\n")
    with pytest.raises(CommandError, match="takes only verdicts"):
        command("outputs", "b", tmp_path / "other.csv", "--name=s-answers")
    with pytest.raises(CommandError, match="Delete it first"):
        command("delete", "study", "s", "--confirm=s")
    delete_run(COMMAND, Run.objects.get())
    assert (command("report", "s")["typed"]["unmarked"], statuses()) == (9, [False] * 3)


def test_a_changed_answer_needs_a_new_mark_and_a_blank_one_is_refused(imported, tmp_path, admin):
    imported([open_record(0)])
    add_study("s", 1)
    person = Annotator("ann")
    seat = person.next()
    assert [person.post(seat, text=text).status_code for text in (" ", None, "x" * 2001, "a\0")] == [400] * 4
    assert person.answer(None, seat, text=" right ")["previous"]["given"]["text"] == "right"
    judge_by_file(tmp_path, lambda reply: True)
    assert status() == Status.VALIDATED
    person.answer(None, seat, text="no", revise=True)
    assert status() == Status.NOT_REVIEWED
    judge_by_file(tmp_path, lambda reply: False)
    assert (status(), Output.objects.exclude(item=None).get().reply) == (Status.DISPUTED, "no")
    for page in ("/studies/s/", "/studies/s/agreement/", "/benchmarks/b/models/", f"/runs/{Run.objects.get().pk}/"):
        assert admin.get(page).status_code == 200
    command("paper", "s", "--to", tmp_path / "paper")
    command("delete", "benchmark", "b", "--confirm=b")
    assert not Output.every.exists()


def test_a_reviewer_types_an_answer_and_then_mends_the_references(imported, admin, tmp_path):
    imported([open_record(0)])
    add_study("s", 1, "--kind=item-review")
    reviewer = Annotator("ann")
    first = reviewer.next()
    assert "secret" not in json.dumps(first)
    assert reviewer.step(first, choice=None).status_code == 400
    seat = reviewer.step(first, text="mine").json()
    assert (seat["revealed"]["reference"], seat["revealed"]["text"]) == ("secret 0\nalso 0", "mine")
    assert reviewer.post(seat, verdict="edit", edit={"reference": " "}).status_code == 400
    reviewer.answer(None, seat, verdict="edit", edit={"reference": "secret 0\nmine"})
    assert (item().current.content.reference, status()) == ("secret 0\nmine", Status.VALIDATED)
    report = command("report", "s")
    assert (report["edit_share"]["value"], report["accuracy"]["value"]) == (1, None)
    assert "typed “<bdi>mine" in admin.get(f"/items/{item().pk}/").text
    command("paper", "s", "--to", tmp_path / "paper")


def test_a_typed_practice_answer_is_right_if_it_has_one_of_the_owners_phrases(imported):
    imported([open_record(0), open_record(1)])
    add_study("s", 1)
    with pytest.raises(CommandError, match="open-ended"):
        safeguard("--practice=item-0")
    safeguard("--practice=item-0", "--answer=contains=ten", "--answer=contains=十")
    for text, is_right in (("About TEN.", True), ("often", False), ("大约十次", True)):
        feedback = Annotator(text).answer(None, text=text)["feedback"]
        assert (feedback["is_right"], feedback["known"][0][1]) == (is_right, "ten\n十")


def test_neither_dropping_an_item_nor_using_an_answer_as_gold_leaves_the_accuracy_waiting(typed, decide):
    decide("drop", 2)
    command("collect", "s")
    command("study", "marks", "--benchmark=b", "--kind=marking", "--run=s-answers")
    safeguard("--gold=item-0", "--run=s-answers", "--answer=verdict=correct", study="marks")
    audit_as(Annotator("dee", "marks"))
    report = command("report", "s")
    assert [report["typed"][name] for name in ("marked_by_people", "dropped", "unmarked")] == [6, 3, 0]
    assert (report["accuracy"]["value"], status(0)) == (pytest.approx((1 + 2 / 3 + 0 + 1) / 4), Status.VALIDATED)


def test_an_excluded_person_s_typed_answers_are_not_said_to_wait_for_a_fix(typed, admin):
    command("collect", "s")
    command("study", "marks", "--benchmark=b", "--kind=marking", "--run=s-answers")
    audit_as(Annotator("dee", "marks"))
    command("exclude", "s", "cy", "--reason=Careless")
    assert command("report", "marks")["stages"] == {"measured": 6, "withdrawn": 3}
    assert "cannot be shown" not in admin.get("/studies/marks/").text
    assert admin.get("/studies/marks/items/?stage=withdrawn").text.count("badge withdrawn") == 3
    methods = admin.get("/studies/marks/paper/").text
    assert ("3 had a typed answer that was later changed" in methods, "flawed" in methods) == (True, False)


def test_a_judge_that_earmark_calls_marks_them_as_it_marks_a_model(typed):
    with MockServer(
        lambda seen: {"reasoning": "", "verdict": "correct" if '"right' in seen.text else "incorrect"}
    ) as server:
        command("endpoint", "e", "--url", server.url, "--model=llm")
        command("collect", "s")
        assert command("judge", "b", "--run=s-answers", "--endpoint=e")["verdicts"] == 9
    report = command("report", "s")
    assert (report["accuracy"]["value"], report["typed"]["marked_by_judges"]) == (0.75, {"llm": 9})


def test_a_crowd_types_answers_and_a_participant_who_returns_does_not_mark_their_own(imported):
    imported([open_record(0)])
    add_study("s", 2)
    link, first = command("crowd", "s")["link"], Worker()
    for worker, name in ((first, "ONE"), (Worker(), "TWO")):
        assert worker.enter(link, name).answer(None, text=f"right {name}")["completion"]["code"]
    command("collect", "s")
    command("study", "marks", "--benchmark=b", "--kind=marking", "--run=s-answers")
    first.study = "marks"
    first.enter(command("crowd", "marks")["link"], "ONE")
    assert [seat["details"]["reply"] for seat in audit_as(first)] == ["right TWO"]


def test_nobody_meets_their_own_answer_in_practice_gold_or_any_kind(imported):
    imported([open_record(n) for n in range(3)])
    add_study("s", 1)
    type_all("ann", ["mine"] * 3)
    command("collect", "s")
    add_judged("zephyr", ["no m"] * 3, llm=[False] * 3)
    runs = ("--run=s-answers", "--run=zephyr")
    kinds = {
        "marking": (runs[:1], "verdict=correct", {"verdict": "correct"}),
        "rating": (runs[:1], "correctness=5", {"scores": {"correctness": 5}}),
        "comparison": (runs[::-1], "better=second", {"preferred": 0}),
    }
    for kind, (about, known, body) in kinds.items():
        command("study", kind, "--benchmark=b", f"--kind={kind}", *runs)
        for option in ("--practice=item-0", "--gold=item-1"):
            safeguard(option, *about, f"--answer={known}", study=kind)
        safeguard("--gold-every=2", study=kind)
        assert Annotator("bob", kind).next()["practice"]
        ann = Annotator("ann", kind)
        seat = ann.next()
        while seat["seat"]:
            assert "mine" not in json.dumps(seat["details"])
            seat = ann.answer(None, seat, **body)


def test_an_exclusion_after_collecting_reaches_the_run_and_the_studies_that_show_it(typed, admin, tmp_path):
    def figures():
        marked = command("report", "marks")["runs"][0]["accuracy"]["value"]
        rated = command("report", "rating")["scales"]["correctness"]["mean"]["value"]
        return pytest.approx((Output.objects.exclude(item=None).count(), marked, rated))

    path = tmp_path / "answers.jsonl"
    command("collect", "s", "--to", path)
    for name, kind in (("marks", "marking"), ("more", "rating"), ("rating", "rating")):
        command("study", name, "--benchmark=b", f"--kind={kind}", "--run=s-answers", "--answers=1")
    audit_as(Annotator("dee", "marks"))
    rate_all("dee", lambda seat: {"correctness": 5 if "right" in seat["details"]["reply"] else 1}, "rating")
    assert figures() == (9, 2 / 3, 11 / 3)

    command("exclude", "s", "cy", "--reason=Careless")
    assert figures() == (6, 5 / 6, 13 / 3)
    assert len(rate_all("eve", lambda seat: {"correctness": 3}, "more")) == 6
    # The judge was given the answers before the exclusion.
    path.write_text(path.read_text().replace('"reply"', '"verdict": "correct", "reply"'))
    assert command("outputs", "b", path, "--name=s-answers", "--judge=llm")["outputs"] == 6
    for study in ("marks", "rating"):
        for page in ("", "items/", "agreement/", "annotators/"):
            assert admin.get(f"/studies/{study}/{page}").status_code == 200
        command("paper", study, "--to", tmp_path / study)

    command("reinstate", "s", "cy")
    assert figures() == (9, 2 / 3, 11 / 3)
    command("settings", "s", "--answers=2")
    assert figures() == (6, 5 / 6, 13 / 3)


def test_an_audit_of_a_sample_corrects_the_human_accuracy_for_the_judges_errors(typed, admin, tmp_path):
    judge_by_file(tmp_path, lambda reply: reply != "garbled")
    assert command("report", "s")["corrected_accuracy"]["value"] is None
    assert "Audit the judge" in admin.get("/studies/s/").text
    command("study", "audit", "--benchmark=b", "--kind=judge-audit", "--run=s-answers", "--sample=5")
    # The marks go by turn and not by text, so that the figures are the same whichever answers are drawn.
    right, marks = 1, iter(["correct", "incorrect", "incorrect", "incorrect"])
    seats = audit_as(
        Annotator("dee", "audit"), lambda seat: "incorrect" if seat["details"]["reply"] == "garbled" else next(marks)
    )
    assert ("garbled" in [seat["details"]["reply"] for seat in seats], list(marks)) == (True, [])
    # Four of the judge's eight passes were audited, and they stand for the other four. Item 3 has three right choices.
    report = command("report", "s")
    assert report["accuracy"]["value"] == pytest.approx((right + 4 + 3) / 12)
    assert report["corrected_accuracy"]["value"] == pytest.approx((2 * right + 3) / 12)
    command("release", "b")
    [(_, released)] = Release.objects.get().figures[0]["figures"]
    assert released["corrected_accuracy"] == report["corrected_accuracy"]
    assert "Corrected for the judge's errors" in command("paper", "s", "--to", tmp_path / "paper")["methods"][0]


def test_the_interval_of_a_corrected_accuracy_covers_the_truth():
    random, covered = np.random.default_rng(1), 0
    for _ in range(400):
        is_right = random.random((150, 3)) < random.beta(1.4, 0.6, (150, 1))
        passed = random.random(is_right.shape) < np.where(is_right, 0.95, 0.4)
        audited = random.random(is_right.shape) < 0.2
        strata = [
            Stratum((said & ~audited).mean(), (said & audited).sum(), is_right[said & audited].mean())
            for said in (passed, ~passed)
        ]
        judged = mean_share(np.where(audited, is_right, passed).mean(axis=1), is_right.size)
        found = corrected_share(judged, strata[0].weight, strata)
        covered += found.low <= 0.7 <= found.high
    assert 0.93 <= covered / 400 <= 0.995


def test_a_comparison_takes_one_typed_answer_to_an_item_and_says_so(typed):
    command("collect", "s")
    add_judged("zephyr", ["no m"] * 2, llm=[False] * 2)
    made = command("study", "pairs", "--benchmark=b", "--kind=comparison", "--run=s-answers", "--run=zephyr")
    design = made["comparison"]
    assert (made["units"], design["possible"], design["left_out"]) == (2, 2, {"another-answer": 6, "no-partner": 1})


def test_typed_answers_are_not_mixed_with_spoken_replies(typed, tmp_path):
    command("collect", "s")
    command("outputs", "b", spoken_run(tmp_path / "run", ["A cat"]), "--name=zephyr")
    with pytest.raises(CommandError, match="could tell which are people's"):
        mark_by_people()
