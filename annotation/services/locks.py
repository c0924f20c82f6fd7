from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from annotation.models import Benchmark


@contextmanager
def writing(benchmark_id: int) -> Iterator[None]:
    """A transaction in which nobody else changes this benchmark's items, seats or outcomes.

    One lock for them all, so that there is no order to get wrong. Rows read before it was taken may be stale.
    """
    with transaction.atomic():
        # SQLite's immediate transaction has already locked the whole database.
        if connection.features.has_select_for_update:
            list(Benchmark.objects.select_for_update(no_key=True).filter(pk=benchmark_id).values_list("pk"))
        yield
