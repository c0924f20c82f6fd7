"""What real processes write, when things go wrong on addresses that are secrets."""

import json
import os
import signal
import sqlite3
from contextlib import closing

import psutil

from tests.support import services
from tests.support.files import write_benchmark
from tests.support.installation import Installation
from tests.support.programs import wait_for

CODE = "C0DE4PAY"


def entries(log):
    """Every whole line, but for what `serve` says to the person who started it."""
    lines = log.read_text().split("\n")[:-1]
    found = [json.loads(line) for line in lines if not line.startswith(("Earmark is at", "Admin sign-in"))]
    assert all({"time", "level", "logger", "event"} <= entry.keys() for entry in found)
    return found


def logged(log, **fields):
    return wait_for(lambda: [entry for entry in entries(log) if fields.items() <= entry.items()], log.read_text)[0]


def change(earmark, sql):
    with closing(sqlite3.connect(earmark.home / "earmark.sqlite3", isolation_level=None, timeout=60)) as database:
        database.execute(sql)


def queue_a_job(earmark):
    change(earmark, "UPDATE annotation_job SET state = 'queued'")


def test_the_site_logs_json_by_route_and_no_secret_even_when_it_fails(tmp_path):
    earmark = Installation(tmp_path, EARMARK_LOG_REQUESTS="1")
    earmark.run("import", write_benchmark(tmp_path / "b", 1), "--name=b")
    earmark.run("study", "s", "--benchmark=b", "--kind=baseline")
    token = earmark.run("invite", "s", "a")["token"]
    log, port = earmark.log, earmark.url.rpartition(":")[2]
    with earmark.background(log, "serve", "--port", port) as server:
        wait_for(lambda: "Earmark is at" in log.read_text(), log.read_text)
        assert earmark.request("/api/v1/studies/s/next/", token, {}).status == 200
        assert logged(log, route="/api/v1/studies/<str:study>/next/", method="POST", status=200)["ms"] > 0
        assert earmark.request(f"/join/{token[:30]}/").status == 404
        logged(log, route="/join/<str:secret>/", status=404)
        assert earmark.request(f"/joint/{token[:30]}/?cc={CODE}").status == 404
        logged(log, route=None, status=404)
        assert earmark.request(f"/join/{token}/", body={}).status == 403
        logged(log, logger="django.security.csrf", route="/join/<str:secret>/")
        assert earmark.request(f"/join/{token}/", headers={"Host": "another-name.test"}).status == 400
        logged(log, logger="django.security.DisallowedHost")
        queue_a_job(earmark)
        assert (
            logged(log, event="Job ended", kind="probe", state="done")["job"] == logged(log, event="Job started")["job"]
        )
        assert "Traceback" not in log.read_text()

        # The database's error quotes the value, so the secret is in the traceback too.
        change(earmark, "ALTER TABLE annotation_person RENAME TO people")
        change(earmark, f"CREATE VIEW annotation_person AS SELECT * FROM people WHERE json_extract('1', '{token}')")
        assert earmark.request(f"/join/{token}/").status >= 500
        failure = logged(log, level="error", route="/join/<str:secret>/")
        assert failure["traceback"].startswith("Traceback")
        assert "[hidden]" in failure["traceback"]

        [granian] = [child for child in psutil.Process(server.pid).children() if "granian" in child.cmdline()]
        for child in granian.children():
            os.kill(child.pid, signal.SIGKILL)
        logged(log, logger="_granian", level="error")
    entries(log)
    assert token[:30] not in log.read_text()
    assert CODE not in log.read_text()


def test_celery_logs_the_same_way_and_without_the_brokers_password(tmp_path):
    log, password = tmp_path / "worker.log", "for-the-broker"
    with services.Redis() as redis:
        redis.client.config_set("requirepass", password)
        earmark = Installation(tmp_path, REDIS_URL=redis.url.replace("//", f"//:{password}@"))
        earmark.run("import", write_benchmark(tmp_path / "b", 1), "--name=b")
        queue_a_job(earmark)
        with earmark.background(log, "worker", "--concurrency=1"):
            logged(log, event="Job ended", kind="probe", state="done")

            def complains_of_being_cut_off():
                # Again and again, since a connection that was idle just then is made anew without a word.
                redis.client.client_kill_filter(_type="normal")
                return any(entry["logger"].startswith("celery") for entry in entries(log))

            wait_for(complains_of_being_cut_off, log.read_text)
    entries(log)
    assert password not in log.read_text()
