"""Test whether an option's position affects how often it is chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from annotation.stats.arrays import Ints, rows_by

FEWEST_EXPECTED = 5


@dataclass(frozen=True)
class ChiSquare:
    statistic: float | None = None
    degrees: int = 0
    p: float | None = None
    n: int = 0
    reason: str = ""
    """Why there is no statistic."""
    is_rough: bool = False
    """Some cell expects fewer than five, so p is approximate."""

    def to_json(self) -> dict[str, Any]:
        if self.statistic is None:
            return {"chi_square": None, "reason": self.reason}
        return {"chi_square": self.statistic, "df": self.degrees, "p": self.p, "n": self.n, "rough": self.is_rough}


def against_uniform(counts: Sequence[int]) -> ChiSquare:
    """Test whether positions were chosen equally often. `counts` is for shuffled questions with that many options."""
    n = sum(counts)
    if not n or len(counts) < 2:
        return ChiSquare(reason="no answer was a choice between two or more options")
    return _test(np.array(counts), np.full(len(counts), n / len(counts)), len(counts) - 1)


def chosen_positions(positions: Ints, options: Ints) -> ChiSquare:
    """Test whether positions (from 0) were chosen equally often. The tests for each number of options are added up."""
    counts = (np.bincount(positions[own], minlength=number).tolist() for number, own in rows_by(options).items())
    tests = [test for test in map(against_uniform, counts) if test.statistic is not None]
    if not tests:
        return against_uniform([])
    statistic, degrees = sum(test.statistic or 0 for test in tests), sum(test.degrees for test in tests)
    is_rough = any(test.is_rough for test in tests)
    return ChiSquare(statistic, degrees, _tail(statistic, degrees), sum(test.n for test in tests), is_rough=is_rough)


def accuracy_by_position(right: Sequence[int], asked: Sequence[int], design_effect: float = 1) -> ChiSquare:
    """Test whether accuracy depends on the key's position. This suits a fixed order, where choices follow the keys.

    Where answers are not independent, the statistic is divided by their design effect (Rao and Scott's first order).
    """
    table = np.array([(r, n - r) for r, n in zip(right, asked, strict=True) if n])
    if len(table) < 2:
        return ChiSquare(reason="the key is always in the same position")
    if not table.sum(axis=0).all():
        return ChiSquare(reason="the answers are all right, or all wrong")
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return _test(table, expected, len(table) - 1, design_effect)


def _test(observed: np.ndarray, expected: np.ndarray, degrees: int, design_effect: float = 1) -> ChiSquare:
    statistic = float(((observed - expected) ** 2 / expected).sum()) / design_effect
    is_rough = bool(expected.min() < FEWEST_EXPECTED)
    return ChiSquare(statistic, degrees, _tail(statistic, degrees), int(observed.sum()), is_rough=is_rough)


def _tail(statistic: float, degrees: int) -> float:
    from scipy.special import chdtrc

    return float(chdtrc(degrees, statistic))
