"""Practice and gold are marked again when a key is corrected."""

import pytest

from annotation.models import Assignment, Purpose
from tests.site.helpers.driving import Annotator, add_study, command, question
from tests.site.helpers.safeguarding import known, safeguard
from tests.site.helpers.upgrading import upgrade
from tests.support.files import mmau_record, write_benchmark


def work(annotator, on_first="wrong"):
    """The key of item 0 is at fault: the option called wrong is the right one."""
    seat = annotator.next()
    while seat["seat"]:
        seat = annotator.answer(on_first if question(seat) == "Question 0?" else "right", seat)
    return seat


def standing(name="a"):
    return next(person for person in safeguard()["people"] if person["name"] == name)


@pytest.fixture(params=["edit", "decision", "version", "review"])
def correct(request, edit, decide, tmp_path):
    def by_version():
        records = [mmau_record(n) for n in range(8)]
        records[0] |= {"choices": records[0]["choices"][::-1], "answer": "wrong 0"}
        command("import", write_benchmark(tmp_path / "b", records), "--name=b")

    def by_review():
        command("study", "r", "--benchmark=b", "--kind=item-review", "--answers=1", "--set=listen=none")
        expert = Annotator("expert", "r")
        while question(seat := expert.next()) != "Question 0?":
            expert.skip()
        shown = expert.step(seat, choice=0).json()
        key = [option["text"] for option in shown["options"]].index("wrong 0")
        assert expert.post(shown, verdict="edit", edit={"key": key}).status_code == 200

    def by_decision():
        add_study("other", 1)
        work(Annotator("voter", "other"))
        decide("rekey", key="o1")

    routes = {"edit": lambda: edit({"key": "o1"}), "decision": by_decision, "version": by_version, "review": by_review}
    return routes[request.param]


def test_gold_is_marked_again_and_a_pause_that_rested_on_the_key_is_lifted(study, correct):
    study(8, 3)
    safeguard(*known("gold", 0), "--gold-every=2", "--gold-threshold=60", "--gold-minimum=1")
    careful, careless, lucky = (Annotator(name) for name in "abc")
    assert [work(careful)["state"], work(careless, "odd")["state"]] == ["on-hold", "on-hold"]
    work(lucky, "right")
    correct()
    assert [standing(name)["gold"]["value"] for name in "abc"] == [1, 0, 0]
    assert [standing(name)["state"] for name in "abc"] == ["Admitted", "Paused after wrong gold answers", "Admitted"]
    assert careful.next()["seat"]


def test_practice_is_marked_again_and_whoever_meets_the_score_is_let_in(study, correct):
    study(8, 3)
    safeguard(*known("practice", 0, 1), "--pass-mark=100")
    careful = Annotator("a")
    assert work(careful)["state"] == "screened-out"
    correct()
    assert (standing()["practice"]["value"], standing()["state"]) == (1, "Admitted")
    assert question(careful.next()) not in ("Question 0?", "Question 1?")


def test_an_item_that_was_on_screen_is_marked_by_the_corrected_key(study, edit):
    study(4, 1)
    safeguard(*known("practice", 0), "--pass-mark=100")
    ann = Annotator("a")
    seat = ann.next()
    edit({"key": "o1"})
    feedback = ann.answer("wrong", seat)["feedback"]
    assert (feedback["is_right"], seat["options"][feedback["key"]]["text"]) == (True, "wrong 0")


def test_an_answer_to_another_wording_is_held_against_nobody(study, edit):
    study(8, 3)
    safeguard(*known("practice", 0, 1), "--pass-mark=100")
    ann = Annotator("a")
    work(ann)
    edit({"turn-0": "Question 0, with a typo mended?"})
    assert (standing()["practice"]["value"], standing()["state"]) == (0.5, "Below the pass mark")
    edit({"key": "o1"})
    assert (standing()["practice"]["n"], standing()["state"]) == (1, "Admitted")


def test_practice_goes_on_past_an_answer_that_can_no_longer_be_marked(study, edit):
    study(8, 3)
    safeguard(*known("practice", 0), "--pass-mark=100")
    ann = Annotator("a")
    seat = ann.next()
    edit({"turn-0": "Another question?", "key": "o1"})
    assert question(ann.answer("right", seat)) not in ("Question 0?", "Another question?")


def test_a_change_of_mind_after_the_pause_is_not_what_is_marked_again(study, edit):
    study(8, 3)
    safeguard(*known("gold", 0), "--gold-every=2", "--gold-threshold=60", "--gold-minimum=1")
    ann = Annotator("a")
    while question(seat := ann.next()) != "Question 0?":
        ann.answer(seat=seat)
    ann.answer("odd", seat, sequence=1)
    ann.answer("wrong", seat, revise=True, sequence=2)
    assert Assignment.every.get(purpose=Purpose.GOLD).answers.count() == 2
    edit({"key": "o1"})
    assert (standing()["gold"]["value"], standing()["state"]) == (0, "Paused after wrong gold answers")


def test_retiring_an_item_lifts_a_pause_that_rested_on_it(study):
    study(8, 3)
    safeguard(*known("gold", 0), "--gold-every=2", "--gold-threshold=60", "--gold-minimum=1")
    work(Annotator("a"))
    safeguard("--remove=item-0")
    assert standing()["state"] == "Admitted"


@pytest.mark.parametrize("way", ["decision", "version"])
@pytest.mark.parametrize(
    ("purpose", "state"), [("gold", "Paused after wrong gold answers"), ("practice", "Below the pass mark")]
)
def test_a_dropped_item_is_held_against_nobody(study, decide, tmp_path, way, purpose, state):
    study(8, 3)
    rule = ["--gold-every=2", "--gold-threshold=60", "--gold-minimum=1"] if purpose == "gold" else ["--pass-mark=100"]
    safeguard(*known(purpose, 0, 1), *rule)
    ann = Annotator("a")
    work(ann)
    assert standing()["state"] == state
    if way == "decision":
        decide("drop")
    else:
        command("import", write_benchmark(tmp_path / "b", [mmau_record(n) for n in range(1, 8)]), "--name=b")
    assert standing()["state"] == "Admitted"
    assert work(ann)["state"] == "finished"
    assert (standing()[purpose]["n"], standing()[purpose]["value"]) == (1, 1)


def test_an_upgrade_marks_again_what_was_corrected_before_it(study, edit):
    study(8, 3)
    safeguard(*known("gold", 0), *known("practice", 1), "--gold-every=2")
    work(Annotator("a"))
    marks = dict(Assignment.every.exclude(purpose=Purpose.RESULTS).values_list("pk", "is_right"))
    edit({"key": "o1"}), edit({"key": "o1"}, 1)
    # As release 0.1.0 left them.
    for pk, is_right in marks.items():
        Assignment.every.filter(pk=pk).update(is_right=is_right)
    upgrade()
    assert (standing()["gold"]["value"], standing()["practice"]["value"]) == (1, 0)
