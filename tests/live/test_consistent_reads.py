"""A page shows one moment of the data, whatever is deleted between its queries."""

import re
import threading
from itertools import count
from pathlib import Path

import pytest

from tests.support.files import write_benchmark
from tests.support.installation import Installation

PAGES = (
    "/benchmarks/b/paper/",
    "/benchmarks/b/models/",
    "/benchmarks/b/",
    "/studies/doomed/",
    "/api/v1/benchmarks/b/leaderboard/",
    "/api/v1/benchmarks/b/suspects/",
)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_report_is_of_the_time_before_or_after_a_deletion(tmp_path, request, database):
    url = request.getfixturevalue("postgres_url") if database == "postgresql" else ""
    root = str(Path(__file__).parents[2])
    site = Installation(tmp_path, DATABASE_URL=url, PYTHONPATH=root, EARMARK_ALLOWED_HOSTS="testserver")
    site.run("import", write_benchmark(tmp_path / "b", 2), "--name=b")
    done = site.attempt("shell", "-v0", "-c", f"import {__name__} as test; test.delete_between_queries()")
    assert (done.returncode, done.stderr[-3000:]) == (0, "")


def delete_between_queries():
    """Runs inside the installation, whose database takes several connections."""
    from django.db import connection

    from tests.site.helpers.driving import Annotator, add_study, bearer, command

    admin, names = bearer(command("token")["token"]), count()

    def answered(study):
        add_study(study, 1)
        Annotator(f"person {next(names)}", study).finish()

    def delete():
        command("delete", "study", "doomed", "--confirm=doomed")
        connection.close()

    def read(path, delete_at=None):
        queries = count(1)

        def watch(execute, *query):
            if next(queries) == delete_at:
                other = threading.Thread(target=delete)
                other.start()
                other.join(20)
                assert not other.is_alive(), "The report held up a writer."
            return execute(*query)

        with connection.execute_wrapper(watch):
            reply = admin.get(path)
        return (reply.status_code, re.sub(r"[A-Za-z0-9]{64}", "", reply.text)), next(queries)

    answered("kept")
    for path in PAGES:
        for share in (0.25, 0.5, 0.75):
            answered("doomed")
            before, queries = read(path)
            during, _ = read(path, delete_at=int(queries * share))
            after, _ = read(path)
            assert before[0] == 200
            assert before != after
            assert during in (before, after), (path, share)
