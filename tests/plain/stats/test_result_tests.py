"""The paired test and the correction that mark the best in a table."""

import numpy as np
import pytest
from scipy import stats

from annotation.stats.results.paired_tests import LEVEL, holm, p_values_of_leads, sign_flip_p


def p_of(totals):
    return sign_flip_p(np.array([totals], float))[0]


@pytest.mark.parametrize(("wins", "losses"), [(0, 0), (3, 0), (6, 0), (9, 2), (40, 61), (5, 5)])
def test_on_unrelated_items_it_is_mcnemars_exact_test(wins, losses):
    differences = np.array([1.0] * wins + [-1.0] * losses + [0.0] * 7)
    expected = stats.binomtest(wins, wins + losses).pvalue if wins else 1
    assert p_of(differences) == pytest.approx(expected)


@pytest.mark.parametrize(("size", "tolerance"), [(9, 1e-9), (60, 0.015)])
def test_on_scores_it_is_the_permutation_test(size, tolerance):
    differences = np.random.default_rng(size).normal(0.3, 1, size)
    expected = stats.permutation_test([differences], np.sum, permutation_type="samples", rng=1).pvalue
    assert p_of(differences) == pytest.approx(expected, abs=tolerance)


def test_one_larger_group_among_single_items_gives_nearly_the_exact_value():
    """Of the sums 2 ± 1 ± 1 … with 19 single items, those as far from 0 as 9 are counted here."""
    exact = stats.binom.sf(12, 19, 0.5) + stats.binom.sf(14, 19, 0.5)
    assert p_of([2] + [1] * 13 + [-1] * 6) == pytest.approx(exact, abs=0.005)


def test_the_items_of_a_group_are_one_piece_of_evidence():
    assert p_values_of_leads(np.array([[1.0] * 18, [0.0] * 18]), np.arange(18) % 3).tolist() == [[1, 0.25], [1, 1]]


def test_a_macro_average_is_tested_with_each_part_counting_alike():
    scores, parts = (
        np.array([[1, 1, 1, 0, 0, 0, 0, 1], [0, 0, 0, 1, 1, 1, 1, np.nan]]),
        np.array([0, 1, 2, 3, 3, 3, 3, 0]),
    )
    expected = stats.permutation_test([[1, 1, 1] + [-1 / 4] * 4], np.sum, permutation_type="samples").pvalue
    assert p_values_of_leads(scores, np.arange(8), parts)[0, 1] == pytest.approx(expected)
    assert p_values_of_leads(scores, np.arange(8))[0, 1] == 1


def test_holms_correction_is_applied_to_the_tests_of_all_pairs():
    assert holm(np.array([0.3, 0.01, 0.011])) == pytest.approx([0.3, 0.03, 0.03])
    # The other five pairs are far apart, so the closest pair's test is the last of the six, and is not multiplied.
    scores = np.array([np.arange(60) < right for right in (60, 54, 30, 0)], float)
    assert p_values_of_leads(scores, np.arange(60))[0, 1] == pytest.approx(2 / 2**6)


def test_among_equal_models_one_is_seldom_called_worse():
    random = np.random.default_rng(1)
    tables = ((random.random((8, 200)) < 0.6).astype(float) for _ in range(300))
    assert sum(p_values_of_leads(each, np.arange(200)).min() <= LEVEL for each in tables) / 300 <= LEVEL
