"""Open studies follow their benchmark: changed questions are asked again, keys are judged, and added items join."""

import csv
import io
import zipfile

import pytest

from annotation.domain.errors import Refusal
from annotation.models import Answer, Dispute, Study, Unit
from annotation.services.accounts.access import COMMAND
from annotation.services.imports import importing
from annotation.services.studies.planning.studies import enlarge_sample
from tests.site.helpers import translating
from tests.site.helpers.driving import Annotator, add_study, answer_all, command, item, question, status, vote
from tests.site.helpers.exporting import bundle
from tests.site.helpers.reviewing import Speaker, error, review_study, state
from tests.site.helpers.translating import record
from tests.support.files import mmau_record

upload, german = translating.upload, translating.german
NEW = "Question 0? Listen to the end."
WRONG_KEY = {"verdict": "reject", "reasons": ["wrong-key"]}


def report(name="s"):
    return command("report", name)


def accuracies(name="s"):
    """Return the accuracy and its number of items as first asked, then on the present items."""
    found = report(name)
    return [(found[each]["value"], found[each]["n"]) for each in ("accuracy", "accuracy_on_present_items")]


def rulings():
    return list(Dispute.objects.order_by("pk").values_list("decision__ruling", flat=True))


def review(name, choice=0, verdict="accept", **body):
    reviewer = Annotator(name)
    reviewer.answer(None, reviewer.step(reviewer.next(), choice=choice).json(), verdict=verdict, **body)
    return reviewer


def items_of(name):
    return set(Unit.objects.filter(study__name=name).values_list("item__source_id", flat=True))


@pytest.fixture(params=["edit", "version"])
def change(request, edit, imported):
    """Reword or re-key the only item, by each route."""

    def make(text="Question 0?", key=0):
        if request.param == "edit":
            edit({"turn-0": text, "key": f"o{key}"})
        else:
            imported([mmau_record(0, question=text, answer=mmau_record(0)["choices"][key])])

    return make


@pytest.fixture
def set_state(admin):
    return lambda name: admin.post("/studies/s/state/", {"state": name})


def test_a_reworded_question_is_asked_again_of_new_people_and_reported_apart(study, change):
    study(1, 2)
    first, second = Annotator("a"), Annotator("b")
    first.answer("wrong")
    second.answer("right")
    change(NEW)
    assert (status(), rulings(), first.next()["seat"]) == ("not-reviewed", ["corrected"], None)
    found = report()
    assert (found["people_needed"], found["units"], found["stages"], found["replaced"]) == (2, 1, {"waiting": 1}, 1)
    assert accuracies() == [(0.5, 1), (None, 0)]
    assert Annotator("c").finish() == Annotator("d").finish() == [NEW]
    assert (status(), accuracies(), Answer.objects.count()) == ("validated", [(0.5, 1), (1, 1)], 4)
    found = report()
    assert (found["agreement"]["observed"]["value"], found["agreement"]["observed"]["n"]) == (0, 1)
    assert [each["agreement"]["observed"]["value"] for each in found["rounds"]] == [0, 1]


def test_whoever_saw_the_old_wording_is_not_asked_in_another_baseline_either(study, change):
    study(1, 1)
    Annotator("a").answer()
    change(NEW)
    add_study("t", 1)
    assert Annotator("a", "t").finish() == []


def test_the_same_person_is_asked_again_where_the_change_tells_nothing(study, change):
    study(1, 1)
    ann = Annotator("a")
    ann.answer()
    change("QUESTION  0?")
    assert (report()["people_needed"], ann.finish(), status()) == (0, ["QUESTION  0?"], "validated")


def test_a_question_that_nobody_was_shown_stays_in_its_first_round(study, change):
    study(1, 1)
    change(NEW)
    assert (Annotator("a").finish(), Unit.objects.count(), accuracies()) == ([NEW], 1, [(1, 1), (1, 1)])


def test_an_answer_to_the_wording_that_was_on_screen_is_kept_and_accepts_nothing(study, change):
    study(1, 1)
    ann = Annotator("a")
    seat = ann.next()
    change(NEW)
    assert ann.answer("right", seat)["seat"] is None
    assert (status(), Answer.objects.count(), report()["surplus"]) == ("not-reviewed", 1, 1)


@pytest.mark.parametrize(("word", "expected"), [("right", "validated"), ("wrong", "disputed")])
def test_undoing_a_change_brings_back_the_answers_and_their_outcome(study, change, word, expected):
    study(1, 1)
    vote(word)
    change(NEW)
    change()
    assert (status(), Unit.objects.count(), Annotator("a").finish()) == (expected, 1, [])


def test_a_third_wording_after_an_undone_one_gets_its_own_round(study, change):
    study(1, 1)
    vote("wrong")
    change(NEW)
    vote("wrong")
    change()
    change("Question 0? Once more.")
    vote("right")
    assert (status(), accuracies(), len(report()["rounds"])) == ("validated", [(0, 1), (1, 1)], 3)


def test_a_flag_holds_until_the_study_accepts_the_new_wording(study, change):
    study(1, 1)
    Annotator("a").answer(flag=True, note="Unclear")
    change(NEW)
    assert (status(), report()["stages"]) == ("disputed", {"disputed": 1})
    vote("right")
    assert (status(), rulings()) == ("validated", ["corrected"])
    command("exclude", "s", "a", "--reason=Careless")
    assert status() == "validated"


def test_a_decision_that_edits_asks_nobody(study, decide):
    study(1)
    Annotator("a").answer("wrong", flag=True, note="Unclear")
    decide("edit", **{"turn-0": NEW})
    found = report()
    assert (status(), Annotator("b").finish(), rulings()) == ("validated", [], ["edit"])
    assert (found["units"], found["stages"], found["people_needed"]) == (1, {"decided": 1}, 0)


def test_a_decision_that_keeps_an_edited_item_ends_its_new_round(study, edit, decide):
    study(1, 1)
    vote("right")
    edit({"turn-0": NEW})
    decide("keep")
    assert (status(), Annotator("b").finish()) == ("validated", [])
    edit({"turn-0": "Question 0? Once more."})
    assert Annotator("c").finish() == ["Question 0? Once more."]


@pytest.mark.parametrize("then", ["open", "closed"])
@pytest.mark.parametrize(
    ("word", "expected", "ended", "now"), [("wrong", "validated", ["corrected"], 1), ("right", "disputed", [None], 0)]
)
def test_a_corrected_key_is_judged_by_the_answers_given(study, change, set_state, then, word, expected, ended, now):
    study(1, 2)
    vote(word, word)
    set_state(then)
    change(key=1)
    assert (status(), rulings(), Unit.objects.count()) == (expected, ended, 1)
    assert accuracies() == [(1 - now, 1), (now, 1)]


def test_a_decision_on_the_old_key_does_not_speak_for_a_new_one(study, decide, change):
    study(1, 1)
    vote("wrong")
    decide("keep")
    change(key=2)
    assert status() == "disputed"


@pytest.mark.parametrize(
    ("choice", "body", "expected", "asked"),
    [
        (1, WRONG_KEY, "validated", False),
        (1, {"verdict": "edit", "edit": {"key": 1}}, "validated", False),
        (2, WRONG_KEY, "disputed", True),
        (1, {"verdict": "reject", "reasons": ["wrong-key", "harmful"]}, "disputed", True),
        (1, {}, "not-reviewed", True),
    ],
)
def test_reviewers_accept_a_new_key_only_if_that_was_all_they_wanted(study, change, choice, body, expected, asked):
    study(1, 2, "--kind=item-review")
    reviewers = [review(name, choice, **body) for name in "ab"]
    change(key=1)
    assert (status(), bool(reviewers[0].next()["seat"])) == (expected, asked)


def test_the_same_reviewer_reviews_a_new_wording_and_that_ends_their_rejection(study, change):
    study(1, 1, "--kind=item-review")
    review("a", 1, "reject", reasons=["unclear"])
    change(NEW)
    assert status() == "disputed"
    review("a")
    found = report()
    assert (status(), found["accept_share"]["value"], found["accuracy"]["n"]) == ("validated", 0, 1)


def test_a_sole_reviewers_edit_is_asked_again_in_a_baseline_but_not_in_their_review(study):
    study(1, 1, "--kind=item-review")
    add_study("t", 1)
    vote("right", study="t")
    reviewer = review("a", 0, "edit", edit={"turns": [NEW]})
    assert (status(), reviewer.next()["seat"], Annotator("b", "t").finish()) == ("validated", None, [NEW])


def test_a_closed_study_catches_up_when_it_is_reopened(study, imported, set_state):
    study(1, 1)
    vote("right")
    set_state("closed")
    imported([mmau_record(0, question=NEW), mmau_record(1)])
    assert (Unit.objects.count(), accuracies()) == (1, [(1, 1), (None, 0)])
    set_state("open")
    assert sorted(Annotator("a").finish()) == [NEW, "Question 1?"]


def test_answers_given_before_the_study_has_caught_up_go_to_the_new_round(study, imported, monkeypatch):
    study(1, 2)
    vote("wrong")
    monkeypatch.setattr(importing, "follow_now", lambda *_: None)
    imported([mmau_record(0, question=NEW)])
    assert Annotator("a").answer("right")["state"] == "waiting"
    assert report()["stages"] == {"started": 1}
    vote("right")
    assert (status(), accuracies()) == ("validated", [(0, 1), (1, 1)])


def test_a_baseline_in_translation_asks_a_new_translation_again(german, upload):
    german(1)
    add_study("s", 1, "--language=de")

    def speaker(name):
        command("invite", "s", name, "--language=de:native")
        return Annotator(name)

    first = speaker("a")
    first.post(first.next(), choice=0)
    upload([record(0, "de", question="Was für ein Tier ist zu hören?")])
    assert (first.next()["seat"], question(speaker("b").next())) == (None, "Was für ein Tier ist zu hören?")


def test_added_items_join_the_studies_whose_selection_they_fit(study, imported, tmp_path):
    study(3, 1)
    (tmp_path / "ids.txt").write_text("item-0\n")
    add_study("music", 1, "--only=task=music")
    add_study("left", 1, "--status=not-reviewed")
    add_study("sample", 1, "--sample=2")
    add_study("listed", 1, f"--ids={tmp_path / 'ids.txt'}")
    before = {name: items_of(name) for name in ("s", "music", "left", "sample", "listed")}
    imported(5)
    joined = {name: sorted(items_of(name) - had) for name, had in before.items()}
    both = ["item-3", "item-4"]
    assert joined == {"s": both, "music": ["item-4"], "left": both, "sample": [], "listed": []}
    assert len(Annotator("a").finish()) == 5


def test_an_added_item_joins_a_translation_review_and_is_asked_once_it_is_translated(german, imported, upload):
    german(1)
    command("study", "s", "--benchmark=b", "--kind=translation")
    imported([record(0), record(1)])
    assert report()["stages"] == {"waiting": 1, "unaskable": 1}
    upload([record(1, "de")])
    assert report()["stages"] == {"waiting": 2}


def test_an_enlarged_sample_is_the_one_that_would_have_been_drawn(study):
    study(12, 1, "--sample=3", "--stratify=task")
    add_study("larger", 1, "--sample=9", "--stratify=task")
    enlarge_sample(COMMAND, Study.objects.get(name="s"), 9)
    assert (items_of("s"), report()["units"]) == (items_of("larger"), 9)
    for size, reason in ((8, "not made smaller"), (13, "at most 12 items")):
        with pytest.raises(Refusal, match=reason):
            enlarge_sample(COMMAND, Study.objects.get(name="s"), size)


@pytest.mark.parametrize(("flags", "expected"), [((), "validated"), (("--reopen-decisions",), "disputed")])
def test_a_later_baseline_does_not_dispute_what_was_kept_against_the_votes(study, decide, flags, expected):
    study(1, 1)
    vote("wrong")
    decide("keep")
    add_study("t", 1, *flags)
    vote("wrong", study="t")
    assert (status(), accuracies("t")[0]) == (expected, (0, 1))


def test_a_tag_asks_nobody_again(study, edit):
    study(1, 1)
    vote("right")
    edit({"tag-0": "music"})
    assert (status(), item().revision.number, Unit.objects.count()) == ("validated", 2, 1)


def test_a_tag_set_meanwhile_outlasts_a_sole_reviewers_edit_and_its_taking_back(study, edit):
    study(1, 1, "--kind=item-review")
    reviewer = Annotator("a")
    seat = reviewer.step(reviewer.next(), choice=0).json()
    edit({"tag-0": "music"})
    for body, text in (({"verdict": "edit", "edit": {"turns": [NEW]}}, NEW), ({"verdict": "accept"}, "Question 0?")):
        reviewer.answer(None, seat, revise=True, **body)
        content = item().current.content
        assert (status(), content.question, content.tags) == ("validated", text, {"task": "music"})


def test_a_decision_that_edits_a_translation_ends_its_unfinished_review(german, admin):
    german(1)
    review_study("s", 3)
    Speaker("a", study="s").review("reject", errors=[error()])
    form = {"base": 1, "seen": 1, "ruling": "edit", "reason": "Clearer", "row-0": "Was für ein Tier ist zu hören?"}
    assert admin.post(f"/items/{item().pk}/translations/de/", form).status_code == 302
    assert (state(), Speaker("b", study="s").next()["seat"], report()["stages"]) == ("accepted", None, {"decided": 1})


def test_a_translation_edited_in_one_review_starts_anew_in_another_that_had_begun_it(german):
    german(1)
    review_study("s", 2)
    review_study("t", 1)
    first = Speaker("a", study="s")
    first.review()
    Speaker("b").edit({0: "Was für ein Tier ist zu hören?"})
    first.review()
    Speaker("c", study="s").review()
    assert (state(), rulings(), report("t")["replaced"], report()["stages"]) == ("accepted", [], 0, {"accepted": 1})


def test_the_models_page_the_paper_and_the_card_count_each_item_once(study, imported, admin):
    study(3, 1)
    answer_all("a", {0: "wrong", 1: "wrong", 2: "right"})
    imported([mmau_record(0, question=NEW), mmau_record(1, answer="wrong 1"), mmau_record(2)])
    Annotator("b").finish()
    for flags, expected in (((), 1 / 3), (("--present-keys",), 1)):
        [people] = command("leaderboard", "b", *flags)["entrants"]
        assert (people["accuracy"]["value"], people["accuracy"]["n"]) == (pytest.approx(expected), 3)
    with zipfile.ZipFile(io.BytesIO(admin.get("/studies/s/paper/?download").getvalue())) as paper:
        files = {name: paper.read(name).decode("utf-8-sig") for name in paper.namelist()}
    assert [len(files[f"answers/{name}.csv"].splitlines()) - 1 for name in ("choice", "choice-round-2")] == [3, 1]
    results = {row["Figure"]: row["Value"] for row in csv.DictReader(io.StringIO(files["tables/results.csv"]))}
    assert [float(results[name]) for name in ("Accuracy", "Accuracy on present items")] == pytest.approx(
        [1 / 3, 1], 1e-3
    )
    for words in ("1 item was changed in text", "1 item was given another key", "was 33.3%", "it was 100.0%"):
        assert words in files["methods.md"]
    for page in ("agreement/", "agreement/?scale=choice-round-2", "annotators/", "items/?stage=superseded"):
        assert admin.get(f"/studies/s/{page}").status_code == 200
    assert [len(row.voters) for row in admin.get(f"/items/{item().pk}/").context["tally"]] == [1, 0, 0, 0]
    command("release", "b")
    card = bundle(admin, "release=1")["README.md"].decode()
    assert "accuracy after cleaning | 100.0%" in card
    assert add_study("t", 1)["already_accepted"] == 3
