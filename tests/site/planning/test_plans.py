"""The plan of a study: for every kind, in the form and in the command."""

import pytest
from django.core.management import CommandError

from annotation.kinds import all_kinds
from annotation.models import Asset, Person, Study
from tests.site.helpers.driving import Annotator, add_study, command
from tests.site.helpers.writing import Writer, start_writing, write_clips
from tests.support.audits import add_judged
from tests.support.files import earmark_record, mmau_record
from tests.support.languages import translated_record

FLAGS = {
    "baseline": ["--language=de", "--language=en"],
    "comparison": ["--run=m", "--run=rival"],
    **{kind: ["--run=m"] for kind in ("judge-audit", "marking", "rating")},
}


def plan(*flags, kind="baseline"):
    return command("study", "planned", "--benchmark=b", f"--kind={kind}", "--plan", *flags)


def test_every_kind_plans_what_it_then_makes(imported, tmp_path):
    imported([translated_record(n, pictured=True) for n in range(4)])
    command("clips", write_clips(tmp_path / "clips"), "--name=b")
    add_judged("m", ["A"] * 4, judge=[True, False] * 2)
    add_judged("rival", ["B"] * 4)
    for number, kind in enumerate(all_kinds()):
        flags = ["--answers=2", *FLAGS.get(kind, ())]
        planned = plan(*flags, "--rate=12", kind=kind)
        assert Study.every.count() == number
        made = command("study", kind, "--benchmark=b", f"--kind={kind}", *flags)
        assert (planned["units"], planned["people"]) == (made["units"], made["people_needed"]), kind
        assert planned["answers"] == made.get("questions_wanted", Study.objects.get(name=kind).seats.count())
        assert planned["cost"] == round(12 * planned["hours"], 2)
        assert planned["interval"]["margin"] > 0


def test_time_follows_the_clips_and_the_listening_rule(imported):
    imported(4)
    Asset.objects.update(duration=100)
    # Ten words take 3 s to read, half of which passes during a clip. Deciding takes 4 s.
    seconds = [plan(*flags)["seconds_per_answer"] for flags in ([], ["--set=listen=none"], ["--set=inputs=none"])]
    assert seconds == pytest.approx([125 + 7 - 1.5, 80 + 7 - 1.5, 7])
    assert plan("--answers=30", "--hours-each=0.1")["people"] == 44


def test_groups_need_more_people_and_widen_the_interval_and_blocked_items_are_left_out(imported):
    imported([earmark_record(n, group=f"g{n // 4}") for n in range(8)])
    imported([*map(mmau_record, range(8)), mmau_record(8, answer="no option")], name="apart")
    grouped, apart = plan(), command("study", "x", "--benchmark=apart", "--kind=baseline", "--plan")
    assert (grouped["people"], apart["people"], apart["units"], apart["not_askable"]) == (12, 3, 8, 1)
    assert grouped["interval"]["margin"] > apart["interval"]["margin"] > plan("--expected=99")["interval"]["margin"]


def test_real_times_replace_the_guess_but_not_simulated_ones_or_breaks(imported):
    imported(10)
    add_study("s", 1)
    ann = Annotator("Ann")
    for seconds in [30] * 9 + [100_000]:
        assert plan()["time_from"] == "clip-lengths"
        ann.answer(seconds=seconds)
    timed = plan("--set=listen=none")
    assert timed["seconds_per_answer"] == pytest.approx((9 * 30 + 300.3) / 10)
    assert "real times of 10 answers in s" in " ".join(timed["in_words"])
    # With the rule, listening to a clip of 0.3 s takes 0.375 s in place of 0.24 s. The rest stays as measured.
    assert plan()["seconds_per_answer"] == pytest.approx(timed["seconds_per_answer"] + 0.135)
    Person.objects.update(is_simulated=True)
    assert plan()["time_from"] == "clip-lengths"


def test_a_quick_pilot_does_not_shorten_clips_that_must_be_heard_and_a_smaller_one_does_not_replace_it(imported):
    imported(11)
    Asset.objects.update(duration=100)
    for name, answers, seconds in [("pilot", 11, 25), ("later", 10, 90)]:
        add_study(name, 1)
        person = Annotator(name, name)
        for _ in range(answers):
            person.answer(seconds=seconds)
    assert [plan(*flags)["seconds_per_answer"] for flags in (["--set=listen=none"], [])] == pytest.approx([25, 125])


def test_markers_read_the_reference_answer(imported):
    imported([earmark_record(0, options=[], answer=None, reference="word " * 200)])
    add_judged("m", ["A"])
    assert plan("--run=m", kind="marking")["seconds_per_answer"] == pytest.approx(60 + 6 + 1, abs=0.1)


def test_a_writing_study_is_planned_from_its_clips_and_writers(tmp_path):
    start_writing(tmp_path, "--answers=4")
    writer = Writer("Ann")
    for number in range(10):
        writer.write(question=f"What is sound {number}?", seconds=50)
    planned = plan("--answers=5", kind="writing")
    assert (planned["answers"], planned["seconds_per_answer"]) == (5, pytest.approx(50))


def test_the_form_shows_the_plan_or_what_is_wrong(imported, admin):
    imported(4)

    def shown(query="", **fields):
        return admin.post(f"/benchmarks/b/study-outlook/?{query}", {"answers": 2, "seed": 1} | fields).text

    assert all(text in shown(rate=3600) for text in ("8 answers", "at least 2", "<b>57.50</b>", "length of the clips"))
    assert "4 answers" in shown('tag=["task", "sound"]')
    assert "only 4 items" in shown(sample=5)
    assert "Answers per item: This field is required" in shown(answers="")
    assert "from 1 to 99" in shown(expected=100)
    assert not Study.every.exists()
    for flags, message in [(["--rate=5"], "Add --plan"), (["--plan", "--rate=nan"], "must be from 0")]:
        with pytest.raises(CommandError, match=message):
            add_study("s", 1, *flags)


def test_a_large_plan_reads_every_item_only_if_a_sample_has_some_that_do_not_suit(imported, monkeypatch):
    tied = ["A dog", "A cat", "A bird", "All of the above"]
    imported([*map(mmau_record, range(3)), *(mmau_record(n, choices=tied, answer="A dog") for n in range(3, 8))])
    monkeypatch.setattr("annotation.services.studies.planning.queues._PREVIEW_SAMPLE", 4)
    assert plan("--set=options=2")["units"] == 3
