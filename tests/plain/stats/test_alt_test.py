import csv
from collections import defaultdict

import numpy as np
import pytest
from scipy import stats

from annotation.domain.errors import Refusal
from annotation.stats.alt_test import alt_test
from annotation.stats.ratings import Level


def rated(*blocks):
    """Each block is (times, the people's labels, the judge's label)."""
    rows = [(labels, judged) for times, labels, judged in blocks for _ in range(times)]
    people = {item: dict(zip("abcd", labels, strict=False)) for item, (labels, _) in enumerate(rows)}
    return people, {item: judged for item, (_, judged) in enumerate(rows)}


def test_a_case_worked_by_hand():
    # 30 items tie. On 6, everyone beats the judge. On 4, `a` is alone, so the judge beats `a` and ties with the rest.
    result = alt_test(*rated((30, "yyy", "y"), (6, "yyy", "n"), (4, "nyy", "y")))
    a, b, _ = result.matches
    assert (a.lead, b.lead) == pytest.approx((2 / 40, 6 / 40))
    assert a.p_value == pytest.approx(stats.ttest_1samp([0] * 30 + [1] * 6 + [-1] * 4, 0.2, alternative="less").pvalue)
    # p is .033 for `a`: below .05, but above the first Benjamini-Yekutieli step, .05 / 3 / (1 + 1/2 + 1/3) = .009.
    assert 0.009 < a.p_value < 0.05
    assert (result.winning_rate, result.advantage_probability, result.passed) == (0, pytest.approx(34 / 40), False)


@pytest.mark.parametrize(("judged", "epsilon", "rate"), [("y", 0.2, 1), ("y", 0, 0), ("n", 0.2, 0)])
def test_a_constant_difference_is_compared_with_epsilon_and_says_so(judged, epsilon, rate):
    result = alt_test(*rated((30, "yyy", judged)), epsilon=epsilon)
    assert result.winning_rate == rate
    assert "no t-test" in result.to_json()["note"]


@pytest.mark.parametrize("blocks", [[(50, "yy", "y")], [(29, "yyy", "y"), (40, "y", "y")], []])
def test_it_takes_three_people_with_thirty_shared_items(blocks):
    result = alt_test(*rated(*blocks)).to_json()
    assert (result["winning_rate"], result["advantage_probability"], result["passed"]) == (None, None, None)
    assert "three people" in result["reason"]


def test_items_without_the_judge_and_people_with_few_items_are_left_out():
    people, judge = rated((30, "yyy", "y"), (5, "yyyn", "y"), (5, "nnn", "y"))
    result = alt_test(people, {item: label for item, label in judge.items() if item < 35})
    assert (result.items, len(result.matches), result.untested, result.winning_rate) == (35, 3, 1, 1)


def test_numbers_are_scored_by_distance():
    # The judge's 3 matches nobody, but is nearer to the other two than any person is.
    case = rated((30, "155", "3"))
    assert [match.lead for match in alt_test(*case).matches] == [0, 1, 1]
    assert [match.lead for match in alt_test(*case, Level.INTERVAL).matches] == [-1, -1, -1]


@pytest.mark.parametrize("epsilon", [-0.1, 1, float("nan")])
def test_an_impossible_epsilon_is_refused(epsilon):
    with pytest.raises(Refusal, match="Epsilon"):
        alt_test({}, {}, epsilon=epsilon)


def test_real_ratings_give_what_the_papers_steps_give_in_arrays(reference):
    people = defaultdict(dict)
    with (reference / "ratings" / "bluebirds" / "ratings.csv").open() as file:
        for item, rater, label in list(csv.reader(file))[1:]:
            people[item][rater] = label
    raters = sorted(next(iter(people.values())))
    table = np.array([[votes[rater] for rater in raters] for votes in people.values()])
    judged, table = table[:, 0], table[:, 1:]
    leads = []
    for column in range(table.shape[1]):
        rest = np.delete(table, column, axis=1)
        leads.append(np.sign((rest == table[:, [column]]).mean(axis=1) - (rest == judged[:, None]).mean(axis=1)))
    p_values = np.sort(stats.ttest_1samp(leads, 0.1, axis=1, alternative="less").pvalue)
    ranks = np.arange(1, len(leads) + 1)
    wins = ranks[p_values <= ranks / len(leads) * 0.05 / (1 / ranks).sum()].max()

    judge = {item: votes.pop(raters[0]) for item, votes in people.items()}
    result = alt_test(people, judge, epsilon=0.1)
    assert 0 < wins < len(leads)
    assert result.winning_rate == pytest.approx(wins / len(leads))
    assert result.advantage_probability == pytest.approx((np.array(leads) <= 0).mean())
