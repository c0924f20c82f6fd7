"""Code that needs a benchmark's lock fails without it, even inside the transaction that wraps a test."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection, transaction

from annotation.models import Benchmark, Enrolment, Revision, Study, Unit
from annotation.services.accounts.access import COMMAND
from annotation.services.db.locks import LockNotHeld, lock_benchmark, require_lock
from annotation.services.drafts import discarding
from annotation.services.items.revisions import add_revision
from annotation.services.studies.seats import outcomes, seating
from tests.site.helpers.driving import Annotator, item


def test_the_lock_counts_only_inside_its_block_and_costs_no_query(django_assert_num_queries):
    with transaction.atomic(), pytest.raises(LockNotHeld, match=r"lock_benchmark\(1\)"):
        require_lock(1)
    with lock_benchmark(1):
        with suppress(KeyError), lock_benchmark(2):
            with django_assert_num_queries(0):
                require_lock(1)
                require_lock(2)
            raise KeyError
        require_lock(1)
        with pytest.raises(LockNotHeld):
            require_lock(2)
    with pytest.raises(LockNotHeld):
        require_lock(1)


def test_another_threads_lock_does_not_count():
    def require():
        try:
            require_lock(1)
        finally:
            connection.close()

    with lock_benchmark(1), ThreadPoolExecutor(1) as other, pytest.raises(LockNotHeld):
        other.submit(require).result()


def test_a_lock_covers_a_study_that_was_deleted_from_its_benchmark(study):
    study(1)
    doomed = Study.objects.get()
    with lock_benchmark(doomed.benchmark_id):
        discarding.discard_study(doomed)
        holder = Benchmark.every.exclude(pk=doomed.benchmark_id).get()
        require_lock(holder.pk)
    with lock_benchmark(holder.pk + 1), pytest.raises(LockNotHeld):
        require_lock(holder.pk)


def test_writers_refuse_another_benchmarks_lock_before_they_write(study):
    study(1)
    Annotator("a")
    enrolment = Enrolment.objects.get()
    writers = [
        lambda: add_revision(COMMAND, item(), item().current.content, "Why"),
        lambda: seating.next_assignment(enrolment),
        lambda: outcomes.judge_unit(enrolment.study, Unit.objects.get()),
        lambda: discarding.discard_study(enrolment.study),
    ]
    for write in writers:
        with lock_benchmark(item().benchmark_id + 1), pytest.raises(LockNotHeld):
            write()
    assert (Revision.objects.count(), Study.objects.get().name) == (1, "s")
