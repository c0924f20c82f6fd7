"""The methods paragraph tells each setting as it held when the answers were given, and counts each person once."""

import re
from collections import Counter, defaultdict
from statistics import fmean, median

import pytest

from annotation.domain.text import counted
from annotation.models import LogEntry, Safeguards, Study
from annotation.services.accounts.access import COMMAND
from annotation.services.paper import paper_on
from annotation.services.studies.planning.studies import change_study
from annotation.services.studies.setting_history import History
from tests.site.helpers.driving import Annotator, add_study, command, question, signed_in
from tests.site.helpers.safeguarding import GATE, known, safeguard, take_check

PRACTICE, GOLD = {"Question 0?", "Question 1?"}, {"Question 2?", "Question 3?"}


def methods(name="s"):
    return paper_on(COMMAND, Study.objects.get(name=name)).chapters[0].methods


def change(**settings):
    change_study(COMMAND, Study.objects.get(), **settings)


class Diary:
    """The test's own record of the simulated answers that it sends, and of the settings at each."""

    def __init__(self):
        self.people, self.answers, self.gold = {}, [], defaultdict(list)
        self.settings = {"cap": 0, "threshold": 0, "wanted": 3}

    def work(self, name, limit=99, wrong=()):
        """Answer up to `limit` ordinary items, and return the state that stopped them before that."""
        person = self.people.setdefault(name, Annotator(name))
        seat = person.next()
        while seat["seat"]:
            asked, seconds = question(seat), 1 + len(self.answers)
            is_right = asked not in wrong
            reply = person.answer("right" if is_right else "wrong", seat, seconds=seconds)
            if asked in GOLD:
                self.gold[name].append(is_right)
            elif asked not in PRACTICE:
                self.answers.append({"by": name, "item": asked, "right": is_right, "seconds": seconds, **self.settings})
                limit -= 1
            if not limit:
                return None
            seat = reply
        return seat["state"]


def test_each_number_in_the_paragraph_matches_the_tests_own_count(study):
    study(12, 3)
    safeguard(*known("practice", 0, 1), *known("gold", 2, 3), "--gold-every=2", "--pass-mark=50")
    diary = Diary()
    assert diary.work("early", wrong={"Question 0?", "Question 5?"}) == "finished"

    safeguard("--pass-mark=100", "--cap=5", "--gold-threshold=60", "--gold-minimum=2")
    diary.settings |= {"cap": 5, "threshold": 60}
    assert diary.work("waived", wrong={"Question 0?"}) == "screened-out"
    safeguard("--resume=waived")
    assert diary.work("waived") == "finished"
    assert diary.work("failed", wrong=PRACTICE) == "screened-out"
    assert diary.work("excluded", wrong=GOLD) == diary.work("paused", wrong=GOLD) == "on-hold"
    command("exclude", "s", "excluded", "--reason=Simulated clicking")

    change(answers=4)
    safeguard("--cap=3")
    diary.settings |= {"cap": 3, "wanted": 4}
    assert diary.work("late", wrong={f"Question {n}?" for n in range(4, 12)}) == "finished"
    # Nobody worked under these.
    safeguard("--cap=77", "--pass-mark=88", "--gold-threshold=99")

    kept = [each for each in diary.answers if each["by"] != "excluded"]
    by, cap, threshold, wanted, item = (
        Counter(each[name] for each in kept) for name in ("by", *diary.settings, "item")
    )
    gold = [mark for name in by for mark in diary.gold[name]]
    marks = [[each["right"] for each in kept if each["item"] == name] for name in item]
    paired = [each for each in marks if len(each) > 1]
    # Every wrong answer is the same option, so two answers match when both are right or both are wrong.
    observed = fmean(sum(n * (n - 1) for n in Counter(each).values()) / len(each) / (len(each) - 1) for each in paired)
    withdrawn = len(diary.answers) - len(kept)
    full = sum(answers == 4 for answers in item.values())
    expected = [
        f"{len(by)} annotators gave {len(kept)} answers.",
        "The study used 8 items without sampling, in random order (seed 1).",
        f"Each item was to receive 4 answers from different people. Of 8 items, {full} received that many, "
        f"{len(item) - full} received fewer and {8 - len(item)} received none.",
        f"The number of answers per item was raised from 3 to 4 after {wanted[3]} answers had been given.",
        f"The median time per answer was {median(each['seconds'] for each in kept):.1f} s.",
        "Of them, 1 reached the pass mark of 50%, 2 reached the pass mark of 100% and 1 did not reach the pass "
        "mark but had it waived.",
        f"part of the results, was {100 * fmean(gold):.1f}% over {len(gold)} answers.",
        f"{threshold[0]} answers were given with no such rule and {threshold[60]} while annotators were paused if "
        "their accuracy on gold items was below 60% after at least 2 gold answers.",
        "4 items were reserved for practice and gold.",
        f"{cap[0]} answers were given with no limit, {cap[5]} under a limit of 5 items and {cap[3]} under a limit "
        "of 3 items.",
        "2 people were stopped: 1 for not reaching the pass mark in the practice and 1 for low accuracy on gold items.",
        f"The figures include the {counted(by['paused'], 'answer')} that 1 of them gave before being stopped.",
        f"A further 1 annotator was excluded, and no figure includes their {counted(withdrawn, 'answer')}.",
        f"Accuracy against the key was {100 * fmean(map(fmean, marks)):.1f}%",
        f", with n = {len(item)}.",
        f"observed agreement was {100 * observed:.1f}%",
        f"Brennan-Prediger coefficient was {(observed - 1 / 4) / (3 / 4):.3f}",
        f"over {len(paired)} items with two or more ratings.",
    ]
    rest = methods()
    for words in expected:
        assert words in rest
        rest = rest.replace(words, "", 1)
    # The intervals are checked against published values elsewhere. No other number may go unchecked.
    assert not re.search(r"\d", re.sub(r"\(95% CI [^)]*\)", "", rest)), rest


def test_a_setting_that_held_throughout_is_told_once_and_a_later_one_not_at_all(study):
    study(8, 1)
    safeguard(*known("practice", 0), *known("gold", 2), "--gold-every=2", "--cap=9", "--pass-mark=50")
    safeguard("--cap=1200", "--gold-threshold=60")
    change(instructions="Changed before anyone began")
    Annotator("a").finish()
    safeguard("--cap=0", "--pass-mark=0", "--gold-threshold=0")
    change(instructions="Changed afterwards")
    told = methods()
    assert "practice items with feedback, and reached the pass mark of 50%." in told
    assert "Each annotator was limited to 1,200 items." in told
    assert "paused if their accuracy on gold items was below 60% after at least 5 gold answers." in told
    assert "instructions" not in told


def test_checks_added_midway_are_not_claimed_for_earlier_answers(study, tmp_path):
    study(6, 1)
    ann = Annotator("a")
    ann.answer()
    (tmp_path / "consent.md").write_text("Simulated consent")
    safeguard(f"--consent={tmp_path / 'consent.md'}")
    browser = signed_in(ann.link)
    browser.post(GATE, {"consent": "yes", "version": 1})
    ann.answer()
    safeguard("--headphone-attempts=1")
    take_check(browser)
    ann.answer()
    change(instructions="Listen twice")
    safeguard("--draw-practice=1")
    ann.finish()
    told = methods()
    assert "agreed to a consent text, but 1 of their answers came before that." in told
    assert "passed a headphone check, but 2 of their answers came before that." in told
    assert "answered practice items with feedback, but 3 of their answers came before that." in told
    assert "first answered" not in told
    assert "2 versions of the instructions" in told


def test_a_lifted_pause_a_corrected_key_and_a_reinstatement_are_told(study, edit):
    study(12, 3)
    safeguard(*known("gold", 2, 3), "--gold-every=2", "--gold-threshold=60", "--gold-minimum=2")
    diary = Diary()
    assert diary.work("lifted", wrong=GOLD) == diary.work("wronged", wrong={"Question 2?"}) == "on-hold"
    safeguard("--resume=lifted")
    edit({"key": "o1"}, 2)
    command("exclude", "s", "lifted", "--reason=Simulated doubt"), command("reinstate", "s", "lifted")
    told = methods()
    assert "1 annotator was paused for low accuracy on gold items and later allowed to continue" in told
    assert "The key of 1 practice or gold item was corrected, and its answers were marked again." in told
    assert "1 person was allowed to continue because a faulty item had stopped them" in told
    assert "1 annotator was excluded for a time and then reinstated" in told
    assert "stopped:" not in told
    assert "No annotator was excluded" not in told


def test_gold_that_is_left_out_of_the_scores_is_told(study, decide):
    study(8, 3)
    safeguard(*known("gold", 0, 1, 2), "--gold-every=2")
    Annotator("a").finish()
    decide("drop", 0), safeguard("--remove=item-1")
    assert "was 100.0% over 1 answer." in methods()
    assert "Of them, 2 were later retired or dropped, and left out of people's scores." in methods()


def test_routes_are_told_by_when_they_held(study):
    study(6, 1)
    ann = Annotator("a")
    ann.answer()
    command("route", "s", "task=music", "a")
    assert "certain annotators" not in methods()
    ann.finish()
    command("route", "s", "task=music")
    assert "certain annotators according to their tags while at least 4 of the answers were given" in methods()


@pytest.mark.parametrize("unlogged", [{"cap": 4}, {"pass_mark": 70}, {"gold_threshold": 70}])
def test_a_setting_that_the_log_does_not_explain_is_not_claimed(study, unlogged):
    study(6, 1)
    safeguard(*known("practice", 0), *known("gold", 2), "--gold-every=2")
    Safeguards.objects.update(**unlogged)
    Annotator("a").finish()
    assert not re.search("limit|pass mark|pause", methods())


def test_the_log_has_the_words_that_the_methods_are_read_back_from(study):
    study(6, 1)
    safeguard(*known("practice", 0), "--cap=1200", "--pass-mark=50", "--gold-threshold=60", "--gold-minimum=2")
    change(answers=2)
    Diary().work("a", wrong=PRACTICE)
    safeguard("--resume=a")
    said = [
        words for entry in command("log", "b")["entries"] for words in (*entry["what"].split("; "), entry["reason"])
    ]
    settings = ["Item limit: 1,200", "Pass mark: 50", "Pause below: 60", "Gold answers before a pause: 2"]
    assert {*settings, "Answers wanted: 2", "Below the pass mark."} <= set(said)


def test_settings_are_read_back_from_the_words_of_release_0_1_0(study):
    study(6, 1)
    own = Study.objects.get()
    what = "Qualifying score: 50; Cap per person: 1,200"
    LogEntry.objects.create(action="edit", benchmark_number=own.benchmark_id, study=own.name, what=what)
    assert History(own, {"pass_mark": 0, "cap": 0}).values == [(0, 0), (50, 1200)]


def test_a_deleted_studys_settings_do_not_pass_to_its_namesake(study):
    study(3, 1)
    safeguard("--cap=2")
    command("delete", "study", "s")
    add_study("s", 1)
    safeguard("--cap=9")
    Annotator("a").finish()
    assert "limited to 9 items" in methods()
