"""Reading rows as arrays."""

from datetime import UTC, datetime

from annotation.models import Benchmark
from annotation.services.columns import Microseconds, columns_of


def test_times_are_read_to_the_microsecond():
    fractions = [0, 1, 9_990, 999_999]
    for fraction in fractions:
        made = Benchmark.objects.create(name=f"b{fraction}", layout={})
        Benchmark.objects.filter(pk=made.pk).update(created_at=datetime(2033, 5, 18, 3, 33, 20, fraction, UTC))
    [times] = columns_of(Benchmark.objects.order_by("pk"), (Microseconds("created_at"), int))
    assert times.tolist() == [2_000_000_000_000_000 + fraction for fraction in fractions]


def test_a_query_that_cannot_match_gives_empty_columns():
    ids, names = columns_of(Benchmark.objects.filter(pk__in=[]), ("pk", int), ("name", str))
    assert (ids.tolist(), names.values, names.rows()) == ([], [], {})
