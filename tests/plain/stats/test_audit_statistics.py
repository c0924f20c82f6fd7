from collections import Counter
from dataclasses import replace
from itertools import count
from random import Random

import pytest
from scipy import stats

from annotation.domain.errors import Refusal
from annotation.stats import audit_sample
from annotation.stats.audit import Audit, Audited, pooled
from annotation.stats.audit_sample import allocate, draw, stratum_of
from annotation.stats.estimate import wilson
from annotation.stats.proportions import mean_share
from annotation.stats.strata import Stratum, lower_bound


def audit_of(**strata):
    """Each stratum is (outputs, the truths of those drawn)."""
    units = count()
    sample = [Audited(next(units), name, truth) for name, (_, truths) in strata.items() for truth in truths]
    return Audit({name: size for name, (size, _) in strata.items()}, sample)


def passes(passed, of):
    return [1.0] * passed + [0.0] * (of - passed)


def bounds(estimate):
    return estimate.value, estimate.low, estimate.high


WORKED = audit_of(correct=(1440, passes(90, 100)), incorrect=(560, passes(11, 100)))


def test_the_corrected_score_is_weighted_by_stratum():
    assert bounds(WORKED.corrected_score()) == pytest.approx((0.6788, 0.6236, 0.7175), abs=5e-5)
    assert sum(output.truth for output in WORKED.decided) / WORKED.n == 0.505
    assert WORKED.corrected_score().n == 200


def test_the_other_figures_take_the_same_weights():
    # Of all outputs: .648 rightly passed, .072 wrongly passed, .0308 wrongly failed, .2492 rightly failed.
    assert WORKED.agreement().value == pytest.approx(0.8972)
    assert WORKED.sensitivity().value == pytest.approx(0.648 / 0.6788)
    assert WORKED.specificity().value == pytest.approx(0.2492 / 0.3212)
    chance = 0.72 * 0.6788 + 0.28 * 0.3212
    assert WORKED.kappa().value == pytest.approx((0.8972 - chance) / (1 - chance))
    chance = 2 * 0.6994 * 0.3006
    assert WORKED.ac1().value == pytest.approx((0.8972 - chance) / (1 - chance))
    assert bounds(WORKED.error_rate(True)) == pytest.approx((0.1, *wilson(0.1, 100)))
    assert WORKED.error_rate(False).value == pytest.approx(0.11)


def test_a_part_of_the_sample_keeps_the_weights():
    # Five true and ten false passes that stand for 14.4 outputs each, and two false fails and one true for 5.6.
    part = {*range(85, 100), 109, 110, 111}
    assert WORKED.agreement_within(part).value == pytest.approx((5 * 14.4 + 5.6) / (15 * 14.4 + 3 * 5.6))
    assert (WORKED.error_rate(True, part).value, WORKED.error_rate(True, part).n) == (pytest.approx(10 / 15), 15)
    assert WORKED.error_rate(False, {0}).value is None


def test_396_of_400_does_not_establish_98_percent():
    audit = audit_of(correct=(5000, passes(396, 400)))
    assert bounds(audit.agreement()) == pytest.approx((0.99, 0.9746, 0.9961), abs=5e-5)
    exact = stats.binomtest(396, 400, alternative="greater").proportion_ci().low
    assert audit.safe_bound() == pytest.approx(exact)
    assert 0.95 < exact < 0.98


def test_the_sizes_that_claims_need():
    assert [audit_sample.flawless_size(target) for target in (0.95, 0.99)] == [59, 299]
    assert [audit_sample.likely_size(target, 0.99) for target in (0.95, 0.98, 0.99)] == [124, 969, None]


@pytest.mark.parametrize(("target", "size"), [(0.95, 59), (0.99, 299)])
def test_the_promised_size_shows_the_target_and_one_fewer_does_not(target, size):
    population = {"correct": 1440, "incorrect": 560}
    assert audit_sample.flawless_size_for(population, target) == size
    for drawn in (size - 1, size):
        places = allocate(population, drawn)
        audit = audit_of(correct=(1440, [1.0] * places["correct"]), incorrect=(560, [0.0] * places["incorrect"]))
        assert (audit.safe_bound() > target) == (drawn == size)


def test_an_uneven_sample_shows_less():
    # All failures may sit in the thinly sampled nine tenths.
    assert lower_bound([Stratum(0.9, 100, 1), Stratum(0.1, 100, 1)]) == pytest.approx(0.1 + 0.9 * 0.05 ** (1 / 100))
    assert audit_sample.flawless_size_for({"correct": 9000, "incorrect": 1000}, 0.95, equally=True) == 105
    assert audit_sample.flawless_size_for({"correct": 40, "incorrect": 10}, 0.95) is None


def test_places():
    assert allocate({"correct": 1440, "incorrect": 560}, 200) == {"correct": 144, "incorrect": 56}
    assert allocate({"correct": 1440, "incorrect": 560}, 200, equally=True) == {"correct": 100, "incorrect": 100}
    assert allocate({"correct": 990, "incorrect": 8, "none": 2}, 100) == {"correct": 93, "incorrect": 5, "none": 2}
    assert allocate({"correct": 90, "incorrect": 10, "none": 0}, 60, equally=True) == {"correct": 50, "incorrect": 10}
    assert allocate({"correct": 3, "incorrect": 2}, 60) == {"correct": 3, "incorrect": 2}
    with pytest.raises(Refusal, match="at least 2"):
        allocate({"correct": 3, "incorrect": 2}, 1)


def test_a_draw_depends_on_the_seed_alone_and_its_order_hides_the_verdict():
    strata = {f"output-{n}": stratum_of(n % 10 > 0) for n in range(2000)}
    sample = draw(strata, 200, 7, equally=True)
    assert sample == draw(dict(reversed(strata.items())), 200, 7, equally=True) != draw(strata, 200, 8, equally=True)
    assert Counter((d.stratum, d.probability) for d in sample) == {
        ("correct", 100 / 1800): 100,
        ("incorrect", 0.5): 100,
    }
    assert 35 < sum(drawn.stratum == "correct" for drawn in sample[:100]) < 65


@pytest.mark.parametrize(
    ("votes", "truth"),
    [("", None), ("y", 1), ("yyn", 1), ("ynn", 0), ("yn", 0.5), ("yn?", 0.5), ("n?", 0), ("y??", None), ("?", None)],
)
def test_several_auditors_make_one_verdict(votes, truth):
    assert pooled([{"y": "correct", "n": "incorrect", "?": "cannot-tell"}[vote] for vote in votes]) == truth


def test_an_unaudited_verdict_leaves_the_figures_undefined():
    audit = audit_of(correct=(90, passes(9, 10)), incorrect=(10, [None]))
    for estimate in (audit.corrected_score(), audit.agreement(), audit.kappa(), audit.agreement_within({0})):
        assert estimate.value is None
        assert "the judge failed" in estimate.reason
    assert audit.error_rate(True).value == pytest.approx(0.1)


def test_outputs_without_a_verdict_count_as_fails_and_are_corrected():
    strata = {"correct": (60, passes(10, 10)), "incorrect": (30, passes(1, 10))}
    audit = audit_of(**strata, none=(10, passes(4, 5)))
    assert audit.corrected_score().value == pytest.approx(0.6 + 0.03 + 0.08)
    assert audit.agreement().value == pytest.approx(0.6 + 0.27 + 0.02)
    assert audit_of(**strata, none=(10, [None])).corrected_score().value == pytest.approx(0.6 + 0.04)


def test_a_judge_with_one_verdict():
    flawless, flawed = audit_of(correct=(50, passes(20, 20))), audit_of(correct=(50, passes(15, 20)))
    assert (flawless.kappa().value, flawless.specificity().value, flawless.ac1().value) == (None, None, 1)
    assert bounds(flawed.kappa()) == (pytest.approx(0), None, None)


def test_undecided_and_unfinished_outputs_cannot_help_to_show_a_target():
    audit = audit_of(correct=(1000, [*passes(95, 95), *[None] * 5]))
    assert audit.agreement().value == 1
    assert audit.score_range() == (0.95, 1)
    assert audit.safe_bound() == audit_of(correct=(1000, passes(95, 100))).safe_bound() < 0.95 < audit.agreement_bound()
    waiting = Audit(audit.population, [replace(o, truth=1.0, is_finished=o.unit < 95) for o in audit.sample])
    assert (waiting.safe_bound(), waiting.score_range()) == (audit.safe_bound(), None)


def test_a_paired_difference_counts_only_where_two_judges_part():
    # Another judge mends the 10 false passes, and wrongly passes the last 5 fails.
    lead = WORKED.lead(lambda o: o.agrees_with(o.unit < 90 or o.unit >= 195), lambda o: o.agrees_with(o.is_passed))
    assert lead.value == pytest.approx(0.72 * 0.1 - 0.28 * 0.05)
    assert 0 < lead.low < lead.value < lead.high


@pytest.mark.parametrize(("equally", "answered"), [(False, 200), (True, 200), (True, 80)])
def test_the_corrected_interval_covers_a_known_truth_and_a_lenient_judges_score_does_not(equally, answered):
    random = Random(1)
    truth = {str(n): random.random() < 0.6 for n in range(1000)}
    strata = {name: stratum_of(random.random() < (0.98 if right else 0.3)) for name, right in truth.items()}
    population = Counter(strata.values())
    census = Audit(population, [Audited(int(name), strata[name], float(truth[name])) for name in truth])
    figures = (Audit.corrected_score, Audit.agreement, Audit.kappa, Audit.ac1, Audit.sensitivity, Audit.specificity)
    known, score = {figure: figure(census).value for figure in figures}, sum(truth.values()) / len(truth)
    assert known[Audit.corrected_score] == pytest.approx(score)

    covered = Counter()
    for seed in range(1000):
        sample = draw(strata, 200, seed, equally)[:answered]
        audit = Audit(population, [Audited(int(d.name), d.stratum, float(truth[d.name])) for d in sample])
        covered.update(f for f in figures if (estimate := f(audit)).low <= known[f] <= estimate.high)
        covered["bound"] += audit.agreement_bound() <= known[Audit.agreement]
    assert min(covered[figure] for figure in (*figures, "bound")) >= 930, covered
    assert mean_share([stratum == "correct" for stratum in strata.values()], len(strata)).low > score
