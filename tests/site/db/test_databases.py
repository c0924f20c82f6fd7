"""What Earmark needs of its database."""

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from tests.site.helpers.driving import command


@pytest.mark.parametrize("run", [lambda: command("jobs"), lambda: call_command("migrate")])
def test_a_database_that_is_too_old_is_refused_with_both_versions(monkeypatch, run):
    old, message = {
        "sqlite": ((3, 34, 1), r"SQLite 3\.35 or later, and this is 3\.34\.1"),
        "postgresql": ((13, 9), r"PostgreSQL 14 or later, and this is 13\.9"),
    }[connection.vendor]
    monkeypatch.setattr(connection, "get_database_version", lambda: old)
    with pytest.raises(CommandError, match=message):
        run()


@pytest.mark.sqlite_only
def test_sqlite_has_the_disk_empty_its_cache_at_each_commit():
    with connection.cursor() as cursor:
        assert [cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in ("synchronous", "fullfsync")] == [2, 1]
