import ctypes
import gc
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from annotation.domain.item import forget_shared_parts
from annotation.services.db.django_internals import driver

_USUAL = gc.get_threshold()
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_LARGER_CACHE_KILOBYTES = 40_000


@contextmanager
def building_much() -> Iterator[None]:
    """Collect garbage less often. While items pile up in memory, the collector would take a third of the time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, *_USUAL[1:])
    try:
        yield
    finally:
        gc.set_threshold(*_USUAL)


@contextmanager
def larger_page_cache() -> Iterator[None]:
    """Let SQLite keep more pages in memory. With its usual 2 MB, scattered writes read each page again and again."""
    if connection.vendor != "sqlite":
        yield
        return
    # Through the driver, since Django runs no statement in a transaction that has failed.
    with driver() as database:
        [usual] = database.execute("PRAGMA cache_size").fetchone()
        database.execute(f"PRAGMA cache_size = -{_LARGER_CACHE_KILOBYTES}")
    try:
        yield
    finally:
        with driver() as database:
            database.execute(f"PRAGMA cache_size = {usual}")


def give_memory_back() -> None:
    """Free unused memory between two large pieces of work, so that the second does not add to the first."""
    # Each object that outlives the work would keep a megabyte of its neighbours' room from being freed.
    forget_shared_parts()
    # Columns may be waiting in a cycle, and the collector does not know their size.
    gc.collect()
    # glibc keeps what a thread frees for that thread, and Python's own objects cannot use it either.
    if trim := getattr(ctypes.pythonapi, "malloc_trim", None):
        trim(0)
