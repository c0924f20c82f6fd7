"""These fail when Django changes an undocumented part that Earmark uses, or when another module starts to use one."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from django.db import DatabaseError, connection, transaction
from django.test.utils import CaptureQueriesContext

import annotation
import review_app
from annotation.models import Benchmark, Item, Revision
from annotation.services.db import django_internals as internals

PRIVATE = re.compile(
    r"\._(raw_delete|state|iterable_class|result_cache|prefetch\w+|session_key)\b|\.query\.|django\.db\.models\.(sql|deletion)"
    r"|\.(run_on_commit|transaction_mode|in_atomic_block|atomic_blocks|needs_rollback|inc_thread_sharing)\b"
    r"|\.(ops|features|wrap_database_errors|chunked_cursor|SchemaEditorClass)\b|(connection|source|side)\.connection\b"
    r"|django\.db\.(backends|migrations)\.\w+ import|django\.core\.management\.(sql|color)|\b(Col|_connector|_post)\b"
    r"|connection\.\w*constraint"
)


def test_few_modules_use_djangos_private_parts():
    paths = (path for package in (annotation, review_app) for path in Path(package.__file__).parent.rglob("*.py"))
    modules = (path for path in paths if "migrations" not in path.parts)
    users = {"/".join(path.parts[-2:]) for path in modules if PRIVATE.search(path.read_text(encoding="utf-8"))}
    # The last three lie below the services: a model field, a database backend, and a log that starts before Django.
    assert users == {
        "db/django_internals.py",
        "models/prepared.py",
        "models/fields.py",
        "postgres/base.py",
        "review_app/logs.py",
    }


def test_a_querysets_sql_runs_with_its_parameters(imported):
    imported(2)
    with connection.cursor() as cursor:
        cursor.execute(*internals.sql_of(Item.objects.filter(source_id="item-1").values("source_id")))
        assert cursor.fetchall() == [("item-1",)]


def test_rows_are_deleted_in_one_statement_without_their_dependents(imported, django_assert_num_queries):
    imported(2)
    with transaction.atomic():
        with django_assert_num_queries(1):
            internals.delete_without_loading(Item.objects.filter(source_id="item-1"))
        assert (Item.every.count(), Revision.objects.count()) == (1, 2)
        transaction.set_rollback(True)


@pytest.mark.django_db(transaction=True)
def test_a_hook_awaits_the_commit_until_its_transaction_or_savepoint_ends():
    def hook():
        pass

    with transaction.atomic():
        with suppress(KeyError), transaction.atomic():
            transaction.on_commit(hook)
            raise KeyError
        assert not internals.awaits_commit(hook)
        transaction.on_commit(hook)
        assert internals.awaits_commit(hook)
    assert not internals.awaits_commit(hook)


@pytest.mark.sqlite_only
@pytest.mark.django_db(transaction=True)
def test_transactions_are_deferred_for_one_block():
    with CaptureQueriesContext(connection) as made:
        with internals.deferred_transactions(), transaction.atomic():
            pass
        with transaction.atomic():
            pass
    assert [each["sql"] for each in made if "BEGIN" in each["sql"]] == ["BEGIN DEFERRED", "BEGIN IMMEDIATE"]


@pytest.mark.django_db(transaction=True)
def test_a_side_connection_gives_converted_values_in_any_thread():
    made = Benchmark.objects.create(name="b", sources={"é": 1})
    rows = Benchmark.objects.values_list("sources", "created_at")
    with internals.side_connection() as side, ThreadPoolExecutor(1) as other:
        [row] = other.submit(list, internals.read_through(side, rows)).result()
        assert side.connection is not connection.connection
    assert list(row) == [{"é": 1}, made.created_at]


def test_the_drivers_errors_are_raised_as_djangos():
    with pytest.raises(DatabaseError), transaction.atomic(), internals.driver() as database:
        database.execute("SELECT nothing FROM nowhere")


@pytest.mark.postgres_only
@pytest.mark.django_db(transaction=True)
def test_a_snapshot_lists_the_migrations_and_sees_no_later_row():
    """The tests' SQLite database is in memory, where it has no write-ahead log and so no snapshots."""
    with internals.side_snapshot() as side:
        assert ("annotation", "0001_initial") in internals.applied_migrations(side)
        Benchmark.objects.create(name="b", sources={})
        assert list(internals.read_through(side, Benchmark.objects.values_list("pk"))) == []
