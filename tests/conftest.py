import gc
import json
import os
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from hypothesis import settings as hypothesis_settings

from tests.support import services, statements
from tests.support.files import put_media
from tests.support.installation import Installation, empty_home, read_only

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="run tests/site on a real PostgreSQL instead of SQLite")
    parser.addoption("--note-statements", type=Path, metavar="FILE", help="add the SQL that each test sends to FILE")
    parser.addoption("--covering", type=Path, metavar="FILE", help="run enough tests to send all the SQL in FILE")


def pytest_configure(config):
    if path := config.getoption("--note-statements"):
        config.pluginmanager.register(statements.Notes(path.resolve()))


def pytest_collection_modifyitems(config, items):
    other = "sqlite_only" if config.getoption("--postgres") else "postgres_only"
    items[:] = [item for item in items if not item.get_closest_marker(other)]
    if path := config.getoption("--covering"):
        config.hook.pytest_deselected(items=statements.leave_out_needless(items, path))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"In CI a skip is a failure: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="module", autouse=True)
def _quick_collections():
    """Hide what is already in memory from the garbage collector. Each release asks for a full collection."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def reference():
    folder = Path(os.environ.get("EARMARK_REFERENCE_DATA", "unset")).resolve()
    if not folder.is_dir():
        pytest.skip("EARMARK_REFERENCE_DATA does not name a folder of reference data")
    return folder


@pytest.fixture(scope="session")
def mmau(reference, tmp_path_factory):
    """MMAU test-mini's file, and a folder with a stand-in for each of its clips."""
    path, media = reference / "mmau" / "mmau-test-mini.json", tmp_path_factory.mktemp("mmau-media")
    put_media(media, [record["audio_id"] for record in json.loads(path.read_text())])
    return path, media


@pytest.fixture(scope="session")
def postgres_server():
    with services.MigratedPostgres() as server:
        yield server.url


@pytest.fixture
def postgres_url(postgres_server):
    """A database with Earmark's tables and no rows."""
    return services.new_database(postgres_server, template="migrated")


@pytest.fixture(scope="session")
def s3_server():
    with services.S3() as server:
        yield server


@pytest.fixture
def bucket(s3_server):
    return s3_server.new_bucket()


@pytest.fixture
def redis_server():
    with services.Redis() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_setup(request, django_test_environment, django_db_blocker):
    """Give this process a copy of a migrated database. pytest-django's own fixture would migrate in each process."""
    from django.db import connections

    connections["default"].close()
    if request.config.getoption("--postgres"):
        connections.settings["default"].update(_postgres_settings(request.getfixturevalue("postgres_server")))
        del connections["default"]
        return
    connections.settings["default"]["NAME"] = "file:memorydb_default?mode=memory&cache=shared"
    with django_db_blocker.unblock(), closing(read_only(empty_home())) as migrated:
        connections["default"].ensure_connection()
        migrated.backup(connections["default"].connection)


def _postgres_settings(server):
    import environ

    # It sees no test's rows, since none are committed, and would have queries planned for empty tables.
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute("ALTER SYSTEM SET autovacuum = off")
        # The tests that crash PostgreSQL start a server of their own.
        connection.execute("ALTER SYSTEM SET fsync = off")
        connection.execute("SELECT pg_reload_conf()")
    url = services.new_database(server, template="migrated")
    return environ.Env.db_url_config(url, engine="review_app.postgres") | {"OPTIONS": {}, "CONN_MAX_AGE": 0}


@pytest.fixture
def earmark(tmp_path):
    return Installation(tmp_path)
