import csv
import json
from collections import Counter
from random import Random

import pytest

from annotation.domain.item import Content, Option
from annotation.kinds import kind_named
from annotation.kinds.answers import Response
from annotation.stats import agreement
from annotation.stats.estimate import wilson
from annotation.stats.proportions import mean_share
from annotation.stats.ratings import Rated, Scale
from annotation.stats.sampling import stratified_sample
from tests.support.answer_columns import counted


def baseline_figures(items):
    """Each item is its options' texts, its key's, and by rater the text chosen."""
    kind, responses = kind_named("baseline"), []
    for unit, (texts, key, votes) in enumerate(items):
        ids = [f"o{n}" for n in range(len(texts))]
        content = Content((), tuple(map(Option, ids, texts)), ids[texts.index(key)])
        for rater, text in votes.items():
            responses.append(Response(unit, unit, rater, content, ids, "", {"option": ids[texts.index(text)]}))
    return kind.figures(counted(kind, responses))


def test_wilson_matches_the_worked_example():
    assert wilson(396 / 400, 400) == pytest.approx((0.9746, 0.9961), abs=5e-5)


def test_accuracy_matches_the_worked_example():
    estimate = mean_share([1, 2 / 3, 0, 1, 1, 1 / 2], 17)
    assert (estimate.value, estimate.low, estimate.high) == pytest.approx((0.69444, 0.3606, 0.9016), abs=5e-5)


def test_the_effective_size_is_the_items_without_spread_and_never_more_than_the_answers():
    assert mean_share([2 / 3] * 10, 30).low == pytest.approx(wilson(2 / 3, 10)[0])
    assert mean_share([0.5] * 9 + [0.51], 20).low == pytest.approx(wilson(0.501, 20)[0])


def test_real_ratings_give_the_reference_figures(reference):
    folder = reference / "ratings" / "bluebirds"
    with (folder / "ratings.csv").open() as ratings, (folder / "truth.csv").open() as truths:
        rows, keys = list(csv.DictReader(ratings)), {row["item"]: row["truth"] for row in csv.DictReader(truths)}
    raters = sorted({row["rater"] for row in rows})
    figures = baseline_figures(
        [("01", key, {raters.index(r["rater"]): r["label"] for r in rows if r["item"] == n}) for n, key in keys.items()]
    )
    expected = json.loads((folder / "expected.json").read_text())
    for ours, theirs in {"fleiss": "fleiss", "ac1": "gwet", "brennan_prediger": "bp"}.items():
        figure, known = figures.agreement.estimates()[ours], expected["agreement"]["irrCAC"][theirs]
        assert [figure.value, figure.low, figure.high] == pytest.approx([known["value"], *known["ci95"]])
    assert figures.accuracy.error == pytest.approx(expected["accuracy"]["item_mean_se"])
    assert figures.extras["accuracy_across_people"].error == pytest.approx(expected["accuracy"]["se_two_way"])
    assert figures.extras["majority_accuracy"].value == pytest.approx(
        expected["accuracy"]["plurality_accuracy_ties_split"]
    )


def test_the_interval_with_each_items_own_chance_covers_the_truth():
    # Each of three people knows the answer with chance 0.7 and guesses otherwise, so the true value is 0.7².
    random, covered = Random(1), 0
    for _ in range(1000):
        rated = []
        for unit, options in enumerate(random.choices([2, 4, 8], k=100)):
            votes = [0 if random.random() < 0.7 else random.randrange(options) for _ in range(3)]
            rated.append(Rated(unit, dict(enumerate(votes)), range(options)))
        estimate = agreement.of_scale(Scale("s", "S", rated)).brennan_prediger
        covered += estimate.low < 0.49 < estimate.high
    assert 930 <= covered <= 970


def test_the_best_constant_letter_counts_a_duplicate_of_the_key():
    figures = baseline_figures([(texts, "k", {0: "k"}) for texts in ["kk", "xk", "kx", "xk"]])
    assert figures.extras["best_constant"] == {"letter": "B", "accuracy": 0.75}


def test_a_sample_gives_spare_places_to_the_largest_remainders():
    # 7 of 10 from strata of 5, 3 and 2 is 3.5, 2.1 and 1.4.
    strata = dict(zip("0123456789", "aaaaabbbcc", strict=True))
    assert Counter(strata[name] for name in stratified_sample(strata, 7, 1)) == {"a": 4, "b": 2, "c": 1}
