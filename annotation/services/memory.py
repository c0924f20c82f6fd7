import gc
from collections.abc import Iterator
from contextlib import contextmanager

_USUAL = gc.get_threshold()
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def building_much() -> Iterator[None]:
    """While a benchmark's items pile up in memory, the collector would spend a third of the time going over them."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, *_USUAL[1:])
    try:
        yield
    finally:
        gc.set_threshold(*_USUAL)
