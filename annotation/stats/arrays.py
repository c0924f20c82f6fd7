from collections.abc import Hashable, Iterable, Sequence
from math import fsum
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
Shares = Sequence[float] | Floats
Clusters = Sequence[Hashable] | Ints

SMALL = np.int16
"""A small integer type for options' positions and counts, which are kept for each of a million answers."""

H = TypeVar("H", bound=Hashable)

# Counting beats sorting while the numbers span at most so many times their count.
_SPARSEST = 8


def sums(groups: Ints, values: ArrayLike | None = None, size: int = 0) -> Floats:
    return np.bincount(groups, values, size).astype(float, copy=False)


def means(groups: Ints, values: ArrayLike) -> Floats:
    """Return the mean of the values in each group. Groups are numbered from 0, with none missing."""
    return sums(groups, values) / sums(groups)


def exact_mean(values: Shares) -> float:
    """Return the mean, summed exactly so that it does not depend on the order of the values."""
    return fsum(memoryview(np.ascontiguousarray(values, dtype=float))) / len(values)  # type: ignore[arg-type]


def renumbered(numbers: Ints) -> tuple[Ints, Ints]:
    """Return the distinct numbers in rising order, and the index of each given number among them."""
    if not len(numbers) or int(numbers.max()) - (least := int(numbers.min())) > _SPARSEST * len(numbers):
        return np.unique(numbers, return_inverse=True)
    shifted = numbers - least
    occurs = np.bincount(shifted) > 0
    return np.flatnonzero(occurs) + least, (np.cumsum(occurs) - 1)[shifted]


def grouped(column: Ints, *more: Ints) -> tuple[Ints, Ints]:
    """Group the rows that are equal in every column. Return each group's first row, rising, and each row's group."""
    known, group = renumbered(column)
    first = _first_rows(group, len(known))
    for each in more:
        if (each != each[first][group]).any():
            values, value = renumbered(each)
            known, group = renumbered(group * len(values) + value)
            first = _first_rows(group, len(known))
    order = np.argsort(first)
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return first[order], place[group]


def coded(values: Iterable[H]) -> tuple[list[H], Ints]:
    """Return the distinct values in order of first appearance, and the index of each given value among them."""
    places: dict[H, int] = {}
    codes = np.fromiter((places.setdefault(value, len(places)) for value in values), np.int64)
    return list(places), codes


def as_numbers(clusters: Clusters) -> Ints:
    """Number the clusters from 0, with no number missing."""
    return (renumbered(clusters) if isinstance(clusters, np.ndarray) else coded(clusters))[1]


def places_in(known: Ints, wanted: Ints) -> Ints:
    """Return the index in `known` of each of `wanted`. Each must occur exactly once in `known`."""
    numbers, number = renumbered(np.concatenate([known, wanted]))
    place = np.empty(len(numbers), np.int64)
    place[number[: len(known)]] = np.arange(len(known))
    return place[number[len(known) :]]


def indices_by(groups: Ints, size: int) -> list[Ints]:
    # NumPy sorts short integers by radix, which is several times faster.
    short: NDArray[Any] = groups.astype(np.min_scalar_type(size))
    return np.split(np.argsort(short, kind="stable"), np.cumsum(np.bincount(groups, minlength=size))[:-1])[:size]


def rows_by(column: Ints) -> dict[int, Ints]:
    """Map each value in the column, in rising order, to the indices of its rows."""
    known, number = renumbered(column)
    return dict(zip(known.tolist(), indices_by(number, len(known)), strict=True))


def _first_rows(group: Ints, size: int) -> Ints:
    first = np.full(size, len(group))
    np.minimum.at(first, group, np.arange(len(group)))
    return first
