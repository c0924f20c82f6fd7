"""The choice of the tests that CI repeats on PostgreSQL."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from django.db import IntegrityError, connection, transaction

from annotation.models import Benchmark
from tests.site.helpers.driving import command
from tests.support import statements


def test_only_a_test_that_sends_nothing_of_its_own_is_left_out():
    notes = [
        ["a.py::slow", 9000, ["read", "write"]],
        ["a.py::quick", 10, ["read", "write"]],
        ["a.py::slow_and_special", 9000, ["read", "delete"]],
        ["a.py::also_in_a_test_of_locks", 10, ["lock"]],
        ["b.py::sends_nothing", 10, []],
        ["tests/site/db/test_locks.py::first", 10, ["lock"]],
        ["tests/site/db/test_locks.py::second", 10, ["lock"]],
    ]
    assert statements.needless(notes) == {"a.py::slow", "a.py::also_in_a_test_of_locks", "b.py::sends_nothing"}


def test_a_long_test_repeats_only_the_steps_that_send_something_of_their_own(tmp_path, imported):
    notes, (long, other) = statements.Notes(tmp_path / "notes"), ("a.py::long", "a.py::other")
    imported()
    work = {"token": lambda: command("token"), "nothing": lambda: None}
    with connection.execute_wrapper(notes.note), notes.under(long):
        for step in notes.steps_of(long, work):
            work[step]()
    with notes.under(other):
        pass
    items = [SimpleNamespace(nodeid=name, stash={}) for name in (long, other)]
    assert [each.nodeid for each in statements.leave_out_needless(items, notes.path)] == [other]
    assert [each.stash[statements.STEPS](work) for each in items] == [["token"]]


def test_the_tests_that_are_always_repeated_exist():
    assert [path for path in statements.ALWAYS if not (Path(__file__).parents[3] / path).exists()] == []


def test_a_statement_keeps_its_shape_whatever_its_values_and_however_many():
    shape = statements.shape_of
    assert shape("a IN (%s, %s, %s) LIMIT 21") == shape("a IN (%s) LIMIT 1") != shape("b IN (%s) LIMIT 1")
    assert shape("VALUES (%s, %s), (%s, %s)") == shape("VALUES (%s, %s)")
    assert shape('SAVEPOINT "s140_x1"') == shape('SAVEPOINT "s977_x25"')


def test_values_that_postgresql_may_refuse_are_told_apart():
    values = ["a", "a\0", 1, 2**15, 2**31, 0.5, float("nan"), None]
    assert len(set(map(statements.kind_of, values))) == len(values)


def test_a_statement_is_noted_with_its_place_and_whether_it_failed(imported):
    imported()
    notes = statements.Notes(None)
    with connection.execute_wrapper(notes.note):
        command("token")
        with pytest.raises(IntegrityError), transaction.atomic():
            Benchmark.objects.update(name=None)
    [place] = [place for sql, place, *_ in notes.sent if sql.startswith('INSERT INTO "annotation_credential"')]
    assert "annotation/services/accounts/" in place
    assert [sql.split()[0] for sql, *rest in notes.sent if "failed" in rest] == ["UPDATE"]


@pytest.mark.sqlite_only
def test_a_text_too_long_for_its_column_is_noticed(imported):
    imported()
    assert not statements.holds_overlong_text()
    Benchmark.objects.update(name="b" * 1000)
    assert statements.holds_overlong_text()
