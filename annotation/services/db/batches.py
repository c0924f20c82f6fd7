from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batches(values: Iterable[T], size: int = 500) -> Iterator[list[T]]:
    """Yield the values in lists of at most `size`, to keep queries under the databases' limits on parameters."""
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch
