from random import Random

import pytest

from annotation.domain.item import Option
from annotation.domain.option_order import depend_on_letters, shuffled_ids


def orders(texts):
    options = [Option(str(position), text) for position, text in enumerate(texts)]
    return {tuple(map(int, shuffled_ids(options, Random(seed)))) for seed in range(300)}


def fixed(texts):
    seen = orders(texts)
    return [position for position in range(len(texts)) if all(order[position] == position for order in seen)]


@pytest.mark.parametrize(
    "last",
    [
        "None of the above",
        "All of the above.",
        "none of these",
        "All the above sounds",
        "None of the previous",
        "Neither of them",
        "以上都不是",
        "Keine der oben genannten",
    ],
)
def test_an_option_that_points_at_the_others_stays_last(last):
    assert fixed(["dog", "cat", "cow", last]) == [3]


def test_what_is_above_stays_above():
    assert {order[2:] for order in orders(["dog", "cat", "All of the above", "silence"])} == {(2, 3)}


@pytest.mark.parametrize(
    "naming",
    [
        "Both A and B",
        "A & B",
        "a and b",
        "(a) and (b)",
        "Neither A nor B",
        "Options 1 and 2",
        "the first and second options",
        "A和B",
    ],
)
def test_an_option_that_names_others_stays_and_so_do_they(naming):
    assert fixed(["dog", "cat", "cow", "hen", naming]) == [0, 1, 4]


def test_options_that_carry_their_letters_are_not_shuffled():
    assert fixed(["(A) dog", "(B) cat", "(C) cow"]) == [0, 1, 2]


@pytest.mark.parametrize(
    "texts",
    [
        ["G", "A#", "D", "E"],
        ["both speakers", "none of the speakers", "first speaker", "second speaker"],
        ["A dog and a cat", "A bird flying above the trees", "Above 100 Hz", "A:min, G:maj"],
    ],
)
def test_ordinary_options_take_every_order(texts):
    assert len(orders(texts)) == 24


@pytest.mark.parametrize("naming", ["Both of the first two", "The first two options"])
def test_the_first_two_stay_the_first_two(naming):
    assert {order[:2] + order[4:] for order in orders(["dog", "cat", "cow", "hen", naming])} == {(0, 1, 4)}


@pytest.mark.parametrize(
    ("last", "expected"), [("Both A and B", True), ("Both of the first two", True), ("hen", False)]
)
def test_no_option_can_be_removed_where_one_names_others(last, expected):
    assert depend_on_letters([Option(text, text) for text in ("dog", "cat", "cow", last)]) == expected
