import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.support.crowd import Crowd
from tests.support.files import write_benchmark
from tests.support.installation import Installation
from tests.support.programs import wait_for


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_twenty_annotators_at_once_leave_exactly_180_answers(tmp_path, request, database):
    settings = {"DATABASE_URL": request.getfixturevalue("postgres_url")} if database == "postgres" else {}
    earmark = Installation(tmp_path, **settings)
    earmark.run("import", write_benchmark(tmp_path / "in", 60), "--name=b")
    earmark.run("study", "s", "--benchmark=b", "--kind=baseline", "--answers=3", "--set=listen=none")
    together = threading.Barrier(20)

    def post(path, token, body):
        reply = earmark.request(f"/api/v1/{path}/", token, body)
        assert reply.status == 200, reply.body
        return reply.json()

    def annotate(token):
        together.wait()
        deadline, answered = time.monotonic() + 120, 0
        while (seat := post("studies/s/next", token, {})).get("state") != "finished":
            assert time.monotonic() < deadline
            if seat["seat"]:
                # Every submit goes twice at the same moment, as a retry might.
                with ThreadPoolExecutor(2) as twins:
                    list(twins.map(post, [f"seats/{seat['seat']}/answer"] * 2, [token] * 2, [{"choice": 0}] * 2))
                answered += 1
            else:
                time.sleep(0.5)
        return answered

    with ThreadPoolExecutor(2) as pool:
        tokens = list(pool.map(lambda n: earmark.run("invite", "s", f"p{n}")["token"], range(20)))
    with earmark.serving(), ThreadPoolExecutor(20) as pool:
        assert sum(pool.map(annotate, tokens)) == 180

    assert earmark.run("report", "s")["answers"] == 180
    per_unit = """SELECT count(*), count(DISTINCT h.enrolment_id)
        FROM annotation_answer a JOIN annotation_hold h ON h.id = a.hold_id GROUP BY h.unit_id"""
    assert earmark.query(per_unit) == [(3, 3)] * 60


def test_fifty_annotators_against_two_web_processes_leave_exactly_three_answers_a_unit(tmp_path, postgres_url):
    earmark = Installation(tmp_path, DATABASE_URL=postgres_url)
    crowd = Crowd(earmark, people=50, units=100, answers=3)
    with earmark.serving("--processes=2") as server, crowd.working():
        family = psutil.Process(server.pid).children(recursive=True)
        port = int(earmark.url.rpartition(":")[2])

        def serves(process):
            with suppress(psutil.NoSuchProcess):
                return any(each.laddr.port == port and each.raddr for each in process.net_connections())

        seen = set()
        wait_for(lambda: seen.update(filter(serves, family)) or len(seen) == 2, "both processes to take requests")
    assert crowd.setbacks == []
    crowd.assert_nothing_lost_or_doubled()
