"""Answers that arrive together are committed together, and one's trouble is not another's."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
from django.db import DatabaseError, connection, transaction
from django.utils import translation

from annotation.domain.errors import Refusal
from annotation.models import Answer, Benchmark, Enrolment, Seat
from annotation.services.accounts.access import Actor
from annotation.services.db import locks, shared_commits
from annotation.services.studies import answering
from annotation.services.studies.seats.submissions import Submission
from tests.site.helpers.driving import Annotator

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def benchmark(study):
    study(1)
    yield Benchmark.objects.get().pk
    assert shared_commits._lines == {}


def in_thread(call):
    try:
        return call()
    finally:
        connection.close()


def until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def together(benchmark, calls):
    """Has the calls line up, in order, behind a request that holds the lock. Returns their futures."""
    has_lock, may_end = threading.Event(), threading.Event()

    def hold_lock():
        has_lock.set()
        may_end.wait(10)

    with ThreadPoolExecutor(len(calls) + 1) as pool:
        pool.submit(in_thread, lambda: shared_commits.commit(benchmark, hold_lock))
        assert has_lock.wait(10)
        futures = []
        for call in calls:
            futures.append(pool.submit(in_thread, call))
            until(lambda: len(shared_commits._lines[benchmark]) == len(futures))
        may_end.set()
    return futures


def submitting(name, **form):
    seat = Annotator(name).next()["seat"]
    actor = Actor(people=(Enrolment.objects.get(person__name=name).person,))
    return lambda: answering.submit(actor, seat, Submission(form))


@pytest.fixture
def transactions(monkeypatch):
    """How each ended, in order."""
    ended = []

    @contextmanager
    def noting(benchmark):
        with locks.lock_benchmark(benchmark):
            at = len(ended)
            ended.append("rolled back")
            transaction.on_commit(lambda: ended.__setitem__(at, "committed"))
            yield

    monkeypatch.setattr(shared_commits, "lock_benchmark", noting)
    return ended


def test_three_answers_take_one_commit_and_each_gets_its_own_reply(benchmark, transactions):
    calls = [submitting(name, choice=choice) for choice, name in enumerate("abc")]
    transactions.clear()
    replies = [future.result() for future in together(benchmark, calls)]
    assert transactions == ["committed", "committed"]
    assert [reply["previous"]["given"]["choice"] for reply in replies] == [0, 1, 2]
    assert Seat.objects.filter(state="answered").count() == Answer.objects.count() == 3


def test_a_refusal_reaches_only_its_own_request(benchmark):
    first, refused, last = together(
        benchmark, [submitting("a", choice=0), submitting("b", choice=99), submitting("c", choice=1)]
    )
    assert isinstance(refused.exception(), Refusal)
    assert [each.result()["previous"]["given"]["choice"] for each in (first, last)] == [0, 1]
    assert sorted(Answer.objects.values_list("enrolment__person__name", flat=True)) == ["a", "c"]


def test_nobody_is_told_of_a_commit_that_failed(benchmark, monkeypatch):
    calls, began = [submitting(name, choice=0) for name in "ab"], []

    @contextmanager
    def failing_after_the_first(benchmark):
        began.append(benchmark)
        is_first = len(began) == 1
        with locks.lock_benchmark(benchmark):
            yield
            if not is_first:
                raise DatabaseError("The disk is full.")

    monkeypatch.setattr(shared_commits, "lock_benchmark", failing_after_the_first)
    assert [type(future.exception()) for future in together(benchmark, calls)] == [DatabaseError] * 2
    assert not Answer.objects.exists()


def test_an_error_that_another_request_caught_loses_no_answer(benchmark):
    def catch_an_error():
        with suppress(ZeroDivisionError), transaction.atomic(savepoint=False):
            raise ZeroDivisionError

    calls = [submitting("a", choice=2), lambda: shared_commits.commit(benchmark, catch_an_error)]
    answered, spoiled = together(benchmark, calls)
    assert answered.result()["previous"]["given"]["choice"] == 2
    assert isinstance(spoiled.exception(), transaction.TransactionManagementError)
    assert Answer.objects.count() == 1


def test_each_request_keeps_its_language(benchmark):
    def asking_in(language):
        with translation.override(language):
            return shared_commits.commit(benchmark, translation.get_language)

    futures = together(benchmark, [lambda: asking_in("hi"), lambda: asking_in("ar")])
    assert [future.result() for future in futures] == ["hi", "ar"]


def test_a_request_leaves_a_line_that_does_not_move(benchmark, monkeypatch):
    monkeypatch.setattr(shared_commits, "_SECONDS_IN_LINE", 0.05)
    monkeypatch.setitem(shared_commits._lines, benchmark, [])
    assert shared_commits.commit(benchmark, lambda: "done") == "done"
    assert shared_commits._lines.pop(benchmark) == []
