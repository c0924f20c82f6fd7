import csv
import json
from collections import defaultdict
from dataclasses import replace
from math import sqrt
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.stats import agreement
from annotation.stats.ratings import Level, Rated, Scale

OURS = {"gwet": "ac1", "bp": "brennan_prediger", "krippendorff": "alpha", "conger": "cohen"}


def scale_of(rows, categories=(), level=Level.NOMINAL):
    """A row for each item and a column for each rater."""
    rated = [
        Rated(n, {rater: str(label) for rater, label in enumerate(row) if label is not None})
        for n, row in enumerate(rows)
    ]
    return Scale("s", "S", rated, level, {str(label): str(label) for label in categories})


def scale_of_case(case, level=Level.NOMINAL):
    data = case["data"]
    if case["layout"] == "items_by_raters":
        return scale_of(data, case["categories"], level)
    if case["layout"] == "counts":
        rows = [[label for label, count in enumerate(row) for _ in range(count)] for row in data]
    else:
        rows = [[a, b] for a, row in enumerate(data) for b, count in enumerate(row) for _ in range(count)]
    return scale_of(rows, range(len(data[0])), level)


def scale_in(path, level, categories=()):
    votes = defaultdict(dict)
    with path.open() as file:
        for row in csv.DictReader(file):
            votes[row["item"]][row["rater"]] = row["label"]
    return Scale("s", "S", [Rated(*each) for each in enumerate(votes.values())], level, {c: c for c in categories})


def figure_named(statistic, figures):
    """`figures` are those of a ratio scale, which has them all."""
    family, *rest = statistic.removesuffix("_se").split("_")
    family, form = OURS.get(family, family), next(iter(set(rest) - {"identity", "kappa"}), "")
    if family == "alpha":
        return figures.get(f"alpha_{ {'': 'nominal', 'quadratic': 'interval'}.get(form, form) }", figures["alpha"])
    return figures["ac2" if (family, form) == ("ac1", "quadratic") else f"{family}_{form}".strip("_")]


def assert_matches(figures, known, form=""):
    for family, theirs in known.items():
        ours = figure_named(f"{family}_{form or 'identity'}", figures)
        assert ours.value == pytest.approx(theirs["value"], abs=1e-9), family
        # Their error for alpha is linearised, and ours is the jackknife's.
        assert ours.error == pytest.approx(theirs["se"], rel=0.012 if family == "krippendorff" else 1e-6), family
        assert [ours.low, ours.high] == pytest.approx(theirs["ci95"], abs=0.002 if family == "krippendorff" else 1e-8)


@pytest.fixture(scope="module")
def cases(reference):
    return json.loads((reference / "ratings" / "reference_cases.json").read_text())


def expected_in(reference, name):
    return json.loads((reference / "ratings" / name / "expected.json").read_text())


def test_every_published_coefficient_and_error(cases):
    checked = 0
    for case in (case for case in cases["published"] if not case["id"].startswith("dawid_skene")):
        figures = agreement.of_scale(scale_of_case(case, Level.RATIO)).estimates()
        for check in case["checks"]:
            name, published = check["statistic"], check["published"]
            ours, expected = figure_named(name, figures), pytest.approx(published, abs=0.6 * 10 ** -check["decimals"])
            if not name.endswith("_se"):
                assert ours.value == expected, (case["id"], name)
            elif name.startswith(("alpha", "krippendorff")):
                # Linearised, where ours is the jackknife's, which is wider on a dozen items.
                assert published <= ours.error < 1.1 * published, (case["id"], name)
            else:
                # For a two-rater table Gwet divides by n², and elsewhere by n(n - 1).
                is_table = case["layout"] == "two_rater_table" and name.startswith("gwet")
                assert ours.error * (sqrt(1 - 1 / ours.n) if is_table else 1) == expected, (case["id"], name)
            checked += 1
        extra = case.get("computed_only", {})
        assert_matches(figures, extra.get("irrCAC", {}))
        if jackknife := case.get("own_jackknife_se_nominal", extra.get("own_jackknife_se_alpha")):
            assert figures["alpha_nominal"].error == pytest.approx(jackknife)
        if "percent_agreement" in case:
            assert figures["observed"].value == pytest.approx(case["percent_agreement"], abs=1e-6)
    assert checked == 51


def test_degenerate_tables_are_undefined_with_a_reason_and_never_falsely_certain(cases):
    for case in cases["degenerate"]:
        figures = agreement.of_scale(scale_of_case(case)).estimates()
        for name, expected in case["expected"].items():
            value = figures["observed" if name == "percent_agreement" else name].value
            assert value == (None if expected is None else pytest.approx(expected, abs=1e-9)), (case["id"], name)
        for level in Level:
            for name, figure in agreement.of_scale(scale_of_case(case, level)).estimates().items():
                assert figure.reason if figure.low is None else figure.low < figure.high, (case["id"], level, name)


def test_bluebirds(reference):
    known = expected_in(reference, "bluebirds")["agreement"]
    figures = agreement.of_scale(scale_in(reference / "ratings/bluebirds/ratings.csv", Level.NOMINAL, "01")).estimates()
    assert_matches(figures, known["irrCAC"])
    assert figures["observed"].value == pytest.approx(known["irrCAC"]["bp"]["pa"])


def test_the_translation_ratings_at_every_level(reference):
    known, folder = expected_in(reference, "wmt23_mqm_ende"), reference / "ratings" / "wmt23_mqm_ende"
    worst = agreement.of_scale(scale_in(folder / "ratings.csv", Level.INTERVAL, "012")).estimates()
    assert_matches(worst, known["worst_severity"]["irrCAC"])
    assert_matches(worst, known["worst_severity"]["irrCAC_quadratic"], "quadratic")
    assert worst["alpha_ordinal"].value == pytest.approx(known["worst_severity"]["krippendorff_alpha"]["ordinal"])
    scores = agreement.of_scale(scale_in(folder / "scores.csv", Level.INTERVAL))
    found = {"ordinal": scores.more["alpha_ordinal"].value, "interval": scores.alpha.value}
    assert found == pytest.approx(known["mqm_score"]["krippendorff_alpha"])
    assert "any number" in scores.ac1.reason


def test_the_translation_penalties_without_faults_of_the_source(reference):
    penalties = defaultdict(lambda: defaultdict(float))
    with (reference / "ratings/wmt23_mqm_ende/errors.csv").open() as file:
        for row in csv.DictReader(file):
            category, weight = row["category"].lower(), {"Major": 5, "Minor": 1}.get(row["severity"], 0)
            if "source issue" in category or "reinterpretation" in category:
                weight = 0
            elif "non-translation" in category:
                weight = 25
            elif (category, weight) == ("fluency/punctuation", 1):
                weight = 0.1
            penalties[row["item"]][row["rater"]] += weight
    found = agreement.of_scale(scale_of([each.values() for each in penalties.values()], level=Level.INTERVAL))
    known = expected_in(reference, "wmt23_mqm_ende")["mqm_score_without_source_issue_and_creative_reinterpretation"]
    assert found.alpha.value == pytest.approx(known["krippendorff_alpha"]["interval"])


@pytest.mark.parametrize("mode", ["voice", "face", "audiovisual"])
def test_crema_d(reference, mode):
    with (reference / "ratings/crema_d/counts.csv").open() as file:
        clips = [row for row in csv.DictReader(file) if row["mode"] == mode]
    votes = [[emotion for emotion in "ADFHNS" for _ in range(int(row[emotion]))] for row in clips]
    known = expected_in(reference, "crema_d")[mode]["agreement"]
    assert_matches(agreement.of_scale(scale_of(votes, "ADFHNS")).estimates(), known["irrCAC"])


@pytest.mark.parametrize("level", Level)
def test_alphas_error_is_that_of_leaving_out_each_item_in_turn(level):
    random = Random(2)
    truths = random.choices(range(5), [8, 4, 2, 1, 1], k=80)
    rows = [[max(0, truth + random.randint(-1, 1)) for _ in range(random.randint(2, 4))] for truth in truths]
    without = [agreement.of_scale(scale_of(rows[:n] + rows[n + 1 :], range(6), level)).alpha.value for n in range(80)]
    found = agreement.of_scale(scale_of(rows, range(6), level)).alpha
    assert found.error == pytest.approx(sqrt(79 * np.var(without)), rel=0.005 if level is Level.ORDINAL else 1e-9)


def test_things_of_one_unit_are_not_taken_for_independent():
    scale = scale_of([[1, 1], [1, 2], [2, 2], [2, 2], [1, 1], [2, 1], [1, 1]], [1, 2])
    once, fourfold = agreement.of_scale(scale), agreement.of_scale(replace(scale, rated=scale.rated * 4))
    assert (fourfold.ac1.low, fourfold.ac1.high) == pytest.approx((once.ac1.low, once.ac1.high))


def test_guessers_get_no_credit_where_items_have_their_own_options():
    random = Random(3)
    options = [[f"{n}-{option}" for option in range(4)] for n in range(2000)]
    rated = [Rated(n, {rater: random.choice(own) for rater in "abc"}, own) for n, own in enumerate(options)]
    found = agreement.of_scale(Scale("s", "S", rated))
    assert found.headline is found.brennan_prediger
    assert found.headline.low < 0 < found.headline.high
    assert found.alpha.value is found.fleiss.value is None


def test_the_lead_suits_the_data():
    balanced, skewed = [[1, 1], [2, 2], [1, 2]], [[1, 1]] * 19 + [[1, 2]]
    assert agreement.of_scale(scale_of(balanced, [1, 2])).headline_title == "Krippendorff's alpha, nominal"
    assert agreement.of_scale(scale_of(skewed, [1, 2])).headline_title == "Gwet's AC1"
    assert agreement.of_scale(scale_of(skewed, [1, 2], Level.ORDINAL)).headline_title == "Krippendorff's alpha, ordinal"


@pytest.mark.parametrize(
    ("alike", "unlike", "reading"),
    [(500, 10, "reliable"), (500, 140, "tentative"), (5, 1, "unsure"), (50, 50, "low"), (5, 0, "unanimous")],
)
def test_labels_are_judged_by_the_whole_interval(alike, unlike, reading):
    assert agreement.of_scale(scale_of([[1, 1], [2, 2]] * alike + [[1, 2]] * unlike, [1, 2])).reading == reading


tables = st.lists(st.lists(st.none() | st.integers(0, 3), min_size=4, max_size=4), max_size=10)


def assert_same(one, other):
    ours, theirs = agreement.of_scale(one), agreement.of_scale(other)
    assert ours.estimates().keys() == theirs.estimates().keys()
    for name, a in ours.estimates().items():
        b = theirs.estimates()[name]
        assert (a.value, a.low, a.high, a.n) == pytest.approx((b.value, b.low, b.high, b.n), abs=1e-6), name


@settings(max_examples=60)
@given(tables, st.sampled_from(Level), st.booleans(), st.permutations("wxyz"), st.randoms())
def test_renaming_raters_and_reordering_items_change_nothing(rows, level, is_declared, names, random):
    scale = scale_of(rows, range(4) if is_declared else (), level)
    rated = [
        Rated(unit, dict(sorted((names[rater], label) for rater, label in thing.votes.items())))
        for unit, thing in enumerate(random.sample(scale.rated, len(rows)))
    ]
    assert_same(scale, replace(scale, rated=rated))


@settings(max_examples=60)
@given(tables, st.permutations(range(4)), st.randoms())
def test_shuffling_options_changes_nothing(rows, order, random):
    assert_same(scale_of(rows, range(4)), scale_of(rows, order))
    own = [replace(thing, options=list("01234"[: 4 + thing.unit % 2])) for thing in scale_of(rows).rated]
    shuffled = [replace(thing, options=random.sample(thing.options, len(thing.options))) for thing in own]
    assert_same(Scale("s", "S", own), Scale("s", "S", shuffled))


@pytest.mark.parametrize("level", list(Level))
def test_every_interval_is_inside_its_coefficients_range(level):
    random = Random(1)
    for _ in range(150):
        width, raters = random.randint(2, 4), random.randint(2, 3)
        rows = [[random.randrange(width) for _ in range(raters)] for _ in range(random.randint(2, 5))]
        for name, figure in agreement.of_scale(scale_of(rows, range(width), level)).estimates().items():
            if figure.low is None:
                continue
            # With no match at all, a fixed chance level c gives -c / (1 - c).
            chance = 1 - np.mean([((a - b) / (width - 1)) ** 2 for a in range(width) for b in range(width)])
            floors = dict.fromkeys(["brennan_prediger", "ac1"], -1 / (width - 1)) | {"observed": 0}
            floors |= dict.fromkeys(["brennan_prediger_quadratic", "ac2"], -chance / (1 - chance))
            assert floors.get(name, -1) - 1e-9 <= figure.low <= figure.value <= figure.high <= 1, (rows, name)
