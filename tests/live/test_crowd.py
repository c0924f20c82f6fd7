from contextlib import suppress

import psutil

from tests.support.crowd import Crowd
from tests.support.installation import Installation
from tests.support.programs import wait_for


def test_twenty_annotators_who_send_everything_twice_leave_exactly_180_answers_on_sqlite(earmark):
    crowd = Crowd(earmark, people=20, units=60, answers=3, copies=2)
    with earmark.serving(), crowd.working():
        pass
    assert crowd.setbacks == []
    crowd.assert_nothing_lost_or_doubled()
    assert earmark.run("report", "s")["answers"] == 180


def test_fifty_annotators_against_two_web_processes_leave_exactly_three_answers_a_unit(tmp_path, postgres_url):
    earmark = Installation(tmp_path, DATABASE_URL=postgres_url)
    crowd = Crowd(earmark, people=50, units=100, answers=3, copies=2)
    port = int(earmark.url.rpartition(":")[2])

    def serves(process):
        with suppress(psutil.NoSuchProcess):
            return any(each.laddr.port == port and each.raddr for each in process.net_connections())

    with earmark.serving("--processes=2") as server, crowd.working():
        family, seen = psutil.Process(server.pid).children(recursive=True), set()
        wait_for(lambda: seen.update(filter(serves, family)) or len(seen) == 2, "both processes to take requests")
    assert crowd.setbacks == []
    crowd.assert_nothing_lost_or_doubled()
    assert earmark.run("report", "s")["answers"] == 300
