"""From auditors' answers to the figures on the page."""

import io
import re
from html import unescape

import pytest
from django.core.management import call_command

from annotation.domain.outputs import Judgement, SourceOutput
from annotation.models import Benchmark, Person, Study
from annotation.services.accounts.access import COMMAND
from annotation.services.runs.run_reports import report_on_run
from annotation.services.runs.runs import RunPlan, add_outputs
from annotation.services.studies.quality.exclusion import exclude
from annotation.stats.estimate import wilson
from tests.site.helpers.driving import Annotator, audit, command, question
from tests.support.audits import add_judged, audit_as, honestly
from tests.support.files import earmark_record


def replies(*words):
    return [f"{word} {n}" for n, word in enumerate(words)]


def report(*options):
    return command("report", "s", *options)["audit"]


def listed(admin, query):
    return admin.get(f"/studies/s/outputs/?{query}").context["page"].paginator.count


@pytest.fixture
def lenient(imported):
    """It passes 30 of 40: 20 right, and 10 wrong. Another judge is perfect. Half the sample is its 10 fails."""
    imported(40, media=False)
    truth = [n < 20 or n == 39 for n in range(40)]
    words = ["right" if right else "wrong" for right in truth]
    add_judged("m", replies(*words), lenient=[n < 30 for n in range(40)], perfect=truth)
    audit("--run=m", "--sample=20", "--set=allocation=equal")
    return [int(name[5:]) for name in Study.objects.get().units.values_list("item__source_id", flat=True)]


def test_every_figure_is_weighted_and_reaches_the_page(lenient, admin):
    audit_as(Annotator("a"))
    false_passes = sum(20 <= n < 30 for n in lenient)
    passed, found = 1 - false_passes / 10, report("--by=task")
    assert 0 < passed < 1
    assert found["judges_score"]["value"] == 0.75
    assert found["corrected_score"]["value"] == pytest.approx(0.75 * passed + 0.25 * 0.1)
    assert found["agreement"]["value"] == pytest.approx(0.75 * passed + 0.25 * 0.9)
    assert [(row["people"]["correct"], row["people"]["incorrect"]) for row in found["confusion"]] == [
        (10 - false_passes, false_passes),
        (1, 9),
    ]
    sound = [n for n in lenient if n % 3 == 0]
    [row] = [row for row in found["by_tag"] if row["value"] == "sound"]
    weights = {n: 3 if n < 30 else 1 for n in sound}
    agreeing = sum(weight for n, weight in weights.items() if n < 20 or 30 <= n < 39)
    assert row["agreement"]["value"] == pytest.approx(agreeing / sum(weights.values()))
    assert (row["false_passes"]["count"], row["false_fails"]["count"]) == (sum(20 <= n < 30 for n in sound), 1)

    ranks = {row["judge"]: row for row in found["ranking"]}
    assert (ranks["perfect"]["rank"], ranks["mmau"]["rank"], ranks["letter"]["rank"]) == (1, 1, 5)
    assert ranks["perfect"]["lead"]["value"] == pytest.approx(1 - found["agreement"]["value"])
    assert ranks["letter"]["agreement"]["value"] == pytest.approx(1 - found["corrected_score"]["value"])

    page, printed = admin.get("/studies/s/").text, io.StringIO()
    call_command("report", "s", "--by=task", stdout=printed)
    for text in (page, printed.getvalue()):
        assert found["claim"]["sentence"] in text
        assert all(f"{found['corrected_score'][bound]:.1%}" in text for bound in ("value", "low", "high"))
    links = re.findall(r'href="/studies/s/outputs/\?([^"]+)">(?:n = )?(\d+)', page)
    assert len(links) > 15
    assert all(listed(admin, unescape(query)) == int(count) for query, count in links)
    disagreements = admin.get("/studies/s/outputs/").text
    assert disagreements.count("<article") == false_passes + 1
    assert "Reasoning &lt;i&gt;39" in disagreements


def test_a_partly_finished_audit_gives_figures_and_no_claim(imported):
    imported(40, media=False)
    add_judged("m", replies(*["right"] * 30, *["wrong"] * 10), j=[n < 30 for n in range(40)])
    audit("--run=m", "--set=target=0.9")
    auditor = Annotator("a")
    audit_as(auditor, limit=1)
    assert "not yet decided any output that" in report()["corrected_score"]["reason"]
    audit_as(auditor, limit=29)
    found = report()
    assert (found["corrected_score"]["value"], found["agreement"]["n"], found["claim"]["shown"]) == (0.75, 30, False)
    assert "still missing for 10 of its 40" in found["claim"]["sentence"]
    audit_as(auditor)
    assert report()["claim"]["sentence"] == (
        "The audit shows that the judge agrees with people on more than 90% of outputs: "
        "the one-sided 95% lower bound is 92.78%."
    )


def test_an_audit_says_early_that_its_target_is_out_of_reach(imported):
    imported(30, media=False)
    add_judged("m", replies(*["wrong"] * 30), j=[True] * 30)
    audit("--run=m", "--set=target=0.9")
    audit_as(Annotator("a"), limit=1)
    assert "still missing cannot change that" in report()["claim"]["sentence"]


def test_no_verdict_cannot_tell_and_split_auditors(imported, admin):
    imported(6, media=False)
    words = replies("right", "right", "garbled", "wrong", "right", "wrong")
    add_judged("m", words, j=[True, True, True, False, None, None])
    audit("--run=m", "--answers=2")
    audit_as(Annotator("a"))
    audit_as(Annotator("b"), lambda seat: "incorrect" if seat["details"]["reply"] == "right 1" else honestly(seat))
    found = report()
    # Of the three passes, one is right, one is split and one undecided. One of the two without a verdict is right.
    assert found["corrected_score"]["value"] == pytest.approx(3 / 6 * 0.75 + 2 / 6 * 0.5)
    assert found["score_range"] == pytest.approx([2.5 / 6, 3.5 / 6])
    assert (found["false_passes"]["count"], found["false_fails"]["count"]) == (0.5, 1)
    assert "too small" in found["claim"]["sentence"]
    assert [listed(admin, f"show=all&{query}") for query in ("people=split", "people=undecided", "said=none")] == [
        1,
        1,
        2,
    ]
    assert command("report", "s")["agreement"]["observed"]["value"] == pytest.approx(5 / 6)
    assert "People: evenly split" in admin.get("/studies/s/").text


def test_several_runs_each_keep_their_own_weights_and_later_imports_change_none(imported):
    imported(12, media=False)
    add_judged("good", replies(*["right"] * 8, "wrong", "wrong"), j=[n < 8 for n in range(10)], partial=[True] * 10)
    add_judged("poor", replies(*["wrong"] * 10), j=[n < 4 for n in range(10)])
    audit("--run=good", "--run=poor")
    audit_as(Annotator("a"))
    found = report()
    scores = [(row["run"], row["judges_score"]["value"], row["corrected_score"]["value"]) for row in found["by_model"]]
    assert scores == [("good", 0.8, 0.8), ("poor", 0.4, 0)]
    assert found["by_model"][1]["false_passes"]["low"] == pytest.approx(wilson(1, 4)[0])
    assert (found["corrected_score"]["value"], found["unranked"]) == (pytest.approx(0.4), ["partial"])
    add_judged("poor", replies(*["wrong"] * 12), j=[n < 4 or n > 9 for n in range(12)])
    assert report() == found


def test_the_judges_score_has_the_interval_that_its_run_gives_it(imported):
    imported([earmark_record(n, group=f"g{n // 4}") for n in range(16)])
    runs = [add_judged(name, replies(*["right"] * 16), j=[n < 8 for n in range(16)]) for name in "mn"]
    audit("--run=m", "--run=n")
    found, own = report(), report_on_run(COMMAND, runs[0]).to_json()["judges"]["j"]["accuracy"]
    assert [row["judges_score"] for row in found["by_model"]] == [own, own]
    # A second run that is right on the same four groups says no more about other groups.
    assert found["judges_score"] == pytest.approx(own | {"n": 32})


def test_a_judge_that_saw_only_some_of_the_sample_is_not_ranked(imported):
    imported(4, media=False)
    add_judged("m", replies(*["right"] * 4), j=[True] * 4, silent=[True, True, None, None])
    add_judged("m", replies(*["right"] * 2), partial=[True] * 2)
    audit("--run=m")
    audit_as(Annotator("a"))
    found = report()
    assert found["unranked"] == ["partial"]
    assert [row["no_verdict"] for row in found["ranking"] if row["judge"] == "silent"] == [2]


def test_three_auditors_give_the_alternative_annotator_test(imported, admin):
    imported(30, media=False)
    add_judged("m", replies(*["right", "wrong"] * 15), j=[True, False] * 15)
    audit("--run=m", "--answers=3")
    for name in "abc":
        assert report()["alt_test"]["winning_rate"] is None
        audit_as(Annotator(name))
    assert (report()["alt_test"]["winning_rate"], report()["alt_test"]["advantage_probability"]) == (1, 1)
    assert "<b>Passed</b>" in admin.get("/studies/s/").text


@pytest.mark.parametrize("query", ["show=x", "judge=%00", "tag=[%22%00%22,1]", "run=%00&unit=x&language=%00&page=-1"])
def test_a_mangled_address_is_no_server_error(lenient, admin, query):
    assert admin.get(f"/studies/s/outputs/?{query}").status_code in (200, 400)


def test_outputs_in_a_translation_go_to_its_speakers_and_are_reported_apart(imported, admin):
    german = {"de": {"turns": ["Frage?"], "options": ["richtig", "falsch", "seltsam"]}}
    imported([earmark_record(0, translations=german)])
    outputs = [
        SourceOutput(reply, id="item-0", language=language, verdicts={"j": Judgement(True)})
        for reply, language in [("right", "en"), ("falsch", "de")]
    ]
    add_outputs(COMMAND, Benchmark.objects.get(), RunPlan("m"), outputs)
    assert "may not be typical" in audit("--run=m")["audit"]["cautions"][0]
    assert [seat["language"] for seat in audit_as(Annotator("a"))] == ["en"]
    command("invite", "s", "b", "--language=de:native")
    assert [question(seat) for seat in audit_as(Annotator("b"))] == ["Frage?"]
    assert [(row["value"], row["false_passes"]["count"]) for row in report()["by_language"]] == [("de", 1), ("en", 0)]
    assert "By language" in admin.get("/studies/s/").text
    assert "Frage?" in admin.get("/studies/s/outputs/?language=de").text


def test_an_excluded_auditor_and_a_dropped_item_leave_the_figures(imported, decide):
    imported(3, media=False)
    add_judged("m", replies("right", "right", "right"), j=[True] * 3)
    audit("--run=m")
    audit_as(Annotator("careless"), lambda seat: "incorrect")
    assert report()["corrected_score"]["value"] == 0
    exclude(COMMAND, Study.objects.get(), Person.objects.get().pk, "Pressed one key")
    decide("drop", 2)
    assert len(audit_as(Annotator("careful"))) == 2
    found = report()
    assert (found["corrected_score"]["value"], found["corrected_score"]["n"], found["unfinished"]) == (1, 2, 0)
    assert found["score_range"] == pytest.approx([2 / 3, 1])
