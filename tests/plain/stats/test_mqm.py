import csv
import json
from collections import defaultdict

import pytest

from annotation.domain.item import Content, Texts
from annotation.kinds import kind_named
from annotation.kinds.answers import Response
from annotation.stats.mqm import penalty, score
from tests.support.answer_columns import counted


def reported(reviews):
    """What a translation study reports of (unit, rater, errors): its mean, and each rater's."""
    marked, units = defaultdict(list), {}
    for unit, rater, errors in reviews:
        marked[units.setdefault(unit, len(units)), rater] += [{"category": c, "severity": s} for c, s in errors]
    raters = list({rater for _, rater in marked})
    responses = [
        Response(unit, unit, raters.index(rater), Content((), ()), [], "", {"form": form}, texts=Texts((), {}))
        for (unit, rater), errors in marked.items()
        for form in [{"verdict": "accept", "errors": errors, "ratings": {}}]
    ]
    kind = kind_named("translation")
    figures = kind.figures(counted(kind, responses))
    return figures.extras["mqm"], {raters[rater]: own["mqm"] for rater, own in figures.people.items()}


@pytest.fixture(scope="module")
def wmt(reference):
    folder = reference / "ratings" / "wmt23_mqm_ende"
    return folder, list(csv.DictReader((folder / "errors.csv").read_text().splitlines()))


@pytest.mark.parametrize(
    ("category", "severity", "points"),
    [
        ("accuracy/mistranslation", "major", 5),
        ("accuracy/mistranslation", "minor", 1),
        ("fluency/punctuation", "minor", 0.1),
        ("fluency/punctuation", "major", 5),
        ("non-translation", "minor", 25),
        ("Non-translation!", "Major", 25),
    ],
)
def test_penalties(category, severity, points):
    assert penalty(category, severity) == points


def test_an_unknown_severity_is_not_scored_as_nothing():
    with pytest.raises(ValueError, match="critical"):
        penalty("style", "critical")


def test_errors_are_summed_for_each_rater_and_unit_and_then_averaged():
    major, minor = ("accuracy/omission", "major"), ("style", "minor")
    overall, by_rater = reported([(1, "a", [major]), (1, "a", [minor]), (1, "b", []), (2, "a", [minor])])
    # Unit 1 is (6 + 0) / 2 = 3 and unit 2 is 1. Their mean is 2 with an error of 1, and t on 1 degree is 12.706.
    assert (overall.value, overall.n, overall.low) == (2, 2, 0)
    assert overall.high == pytest.approx(14.706, abs=1e-3)
    assert {rater: mean.value for rater, mean in by_rater.items()} == {"a": 3.5, "b": 0}
    assert "only one" in by_rater["b"].reason


def test_no_reviews_have_no_score():
    assert reported([])[0].value is None


def test_each_score_equals_that_of_wmt23(wmt):
    folder, rows = wmt
    errors = defaultdict(list)
    for row in rows:
        errors[row["item"], row["rater"]].append((row["category"], row["severity"]))
    scores = csv.DictReader((folder / "scores.csv").read_text().splitlines())
    expected = {(row["item"], row["rater"]): float(row["label"]) for row in scores}
    assert len(expected) == 3120
    assert {review: score(marked) for review, marked in errors.items()} == pytest.approx(expected)


def test_the_means_of_raters_and_systems_equal_those_of_wmt23(wmt):
    folder, rows = wmt
    expected = json.loads((folder / "expected.json").read_text())
    reviews = [(row["item"], row["rater"], [(row["category"], row["severity"])]) for row in rows]
    by_rater = {rater: mean.value for rater, mean in reported(reviews)[1].items()}
    assert by_rater == pytest.approx(expected["rater_mean_score"])
    for system, mean in expected["system_mean_score"].items():
        own = [review for review in reviews if review[0].startswith(f"{system}:")]
        assert reported(own)[0].value == pytest.approx(mean)
