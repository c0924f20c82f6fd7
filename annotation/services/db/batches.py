from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

T = TypeVar("T")
K = TypeVar("K")


def batches(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Yield the values in lists of at most `size`, to keep queries under the databases' limits on parameters."""
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch


def lists_by(pairs: Iterable[tuple[K, T]]) -> defaultdict[K, list[T]]:
    """Collect (key, value) pairs into a list for each key, keeping their order."""
    lists = defaultdict(list)
    for key, value in pairs:
        lists[key].append(value)
    return lists


def dicts_by(triples: Iterable[tuple[K, Any, T]]) -> defaultdict[K, dict[Any, T]]:
    """Collect (key, inner key, value) triples into a dict for each key."""
    dicts: defaultdict[K, dict[Any, T]] = defaultdict(dict)
    for key, inner, value in triples:
        dicts[key][inner] = value
    return dicts
