"""Real Celery workers on Redis and PostgreSQL. A lock that the test holds stops a job at a known place in its work."""

import os
import signal
import time
from contextlib import contextmanager
from hashlib import sha256

import psycopg
import pytest
from celery import Celery

from tests.support import services
from tests.support.decoders import slow_clip, striking
from tests.support.files import wav_bytes
from tests.support.installation import Installation
from tests.support.working import QUICK, Working

MEDIA, EXPORTS = ("worker", "--queue=media"), ("worker", "--queue=exports")
PENDING = "SELECT COUNT(*) FROM annotation_asset WHERE state = 'pending'"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    # A PostgreSQL of its own, since it is restarted.
    with services.MigratedPostgres() as postgres, services.Redis() as redis:
        settings = {"DATABASE_URL": postgres.new_migrated_database(), "REDIS_URL": redis.url, **QUICK}
        earmark = Installation(tmp_path_factory.mktemp("team"), **settings)
        with Working(earmark) as working, earmark.serving():
            working.postgres, working.redis = postgres, redis
            yield working
        # Celery logs one of its own each time that it loses Redis.
        lines = working.log.read_text().splitlines()
        assert [line for line in lines if "Traceback" in line and "celery.worker.consumer" not in line] == []


@pytest.fixture
def team(stack):
    for command in (MEDIA, EXPORTS, ("scheduler",)):
        stack.start(*command)
    return stack


@contextmanager
def holding(team, lock):
    """Yields a function that waits until a job has run into the lock."""
    with psycopg.connect(team.earmark.env["DATABASE_URL"]) as connection:
        connection.execute(lock)
        blocked = f"SELECT 1 FROM pg_stat_activity WHERE {connection.info.backend_pid} = ANY(pg_blocking_pids(pid))"
        yield lambda: team.wait_for(lambda: team.value(blocked))
        connection.close()


def table(name):
    return f"LOCK TABLE annotation_{name} IN SHARE MODE"


def test_a_worker_killed_in_an_import_and_again_in_its_waveforms_leaves_one_whole_benchmark(team):
    with holding(team, table("tag")) as wait_for_job:
        job = team.upload("killed", 110)
        wait_for_job()
        assert team.job(job) == ("running", 1)
        team.kill(*MEDIA)
    assert (team.count("item", "killed"), "killed</a>" in team.page("/")) == (0, False)
    team.wait_for(lambda: "No worker is running for the media queue" in team.page(f"/jobs/{job}/"))
    assert "for the exports queue" not in team.page("/jobs/")

    last_asset = "SELECT 1 FROM annotation_asset WHERE sha256 = %s FOR NO KEY UPDATE"
    with holding(team, last_asset % f"'{sha256(wav_bytes('killed/109.wav')).hexdigest()}'") as wait_for_job:
        team.start(*MEDIA)
        wait_for_job()
        team.kill(*MEDIA)
    assert (team.job(job), team.value(PENDING)) == (("done", 2), 10)
    team.start(*MEDIA)
    team.settle()
    assert team.count("item", "killed") == team.value("SELECT COUNT(*) FROM annotation_item") == 110
    assert team.earmark.query("SELECT DISTINCT state, LENGTH(peaks) FROM annotation_asset") == [("ready", 400)]


def test_a_worker_killed_in_a_release_leaves_one_release_and_holds_up_no_import(team):
    team.imported("released", 3)
    with holding(team, table("releaseitem")) as wait_for_job:
        job = team.release("released")
        wait_for_job()
        assert team.earmark.query(f"SELECT number FROM annotation_release WHERE job_id = '{job}'") == [(None,)]
        other = team.upload("meanwhile", 1)
        team.wait_for(lambda: team.job(other, "state") == ("done",))
        team.kill(*EXPORTS)
    # With nobody to take them, many sweeps leave no more than a few messages.
    team.wait_for(lambda: team.redis.client.llen("exports"))
    lookups = lambda: team.redis.client.info("commandstats")["cmdstat_llen"]["calls"]  # noqa: E731
    before = lookups()
    team.wait_for(lambda: lookups() > before + 60)
    assert team.redis.client.llen("exports") == 1
    team.start(*EXPORTS)
    team.settle()
    made = team.earmark.query(f"SELECT number, item_count FROM annotation_release WHERE job_id = '{job}'")
    assert (team.job(job), made) == (("done", 2), [(1, 3)])


def test_a_job_delivered_again_while_it_runs_and_afterwards_runs_once(team):
    team.imported("twice", 2)
    with Celery(broker=team.redis.url, fixups=[], set_as_current=False) as celery:

        def deliver_again():
            celery.send_task("earmark.run_job", [str(job)], queue="exports")
            team.wait_for(lambda: not team.redis.client.llen("exports"))

        with holding(team, table("releaseitem")) as wait_for_job:
            job = team.release("twice")
            wait_for_job()
            # The worker's second process is free, and takes the second of these only once it is done with the first.
            deliver_again(), deliver_again()
        team.settle()
        for _ in range(3):
            deliver_again()
    assert (team.job(job), team.count("release", "twice")) == (("done", 1), 1)


def test_a_frozen_worker_that_wakes_writes_nothing_beside_its_successor(team):
    frozen = team.processes.pop(MEDIA)
    with striking({slow_clip(): signal.SIGSTOP}, frozen.pid, times=1) as struck:
        team.upload("frozen", 2, {1: slow_clip()})
        team.wait_for(lambda: struck)
        os.killpg(frozen.pid, signal.SIGSTOP)
        try:
            team.start(*MEDIA)
            team.settle()
            # A row's xmin is the transaction that last wrote it.
            versions = "SELECT sha256, xmin::text FROM annotation_asset ORDER BY 1"
            before = team.earmark.query(versions)
        finally:
            os.killpg(frozen.pid, signal.SIGCONT)
    team.wait_for(lambda: "has gone to another worker" in team.log.read_text())
    assert (team.earmark.query(versions), team.value(PENDING)) == (before, 0)
    frozen.terminate()
    assert frozen.wait(60) == 0


def test_files_that_crash_or_hang_the_decoder_fail_alone_inside_celery(team):
    crashing, hanging = slow_clip(1), slow_clip(2)
    with striking({crashing: signal.SIGSEGV, hanging: signal.SIGSTOP}, team.processes[MEDIA].pid):
        team.upload("hostile", 4, {1: crashing, 2: hanging})
        team.settle()
    assert team.earmark.query("SELECT fault FROM annotation_asset WHERE state <> 'ready' ORDER BY size") == [
        ("the decoder crashed on it (segmentation fault)",),
        ("the decoder was stopped after 8 s without finishing it",),
    ]


def test_a_job_outlives_a_restart_of_postgresql(team):
    with holding(team, table("tag")) as wait_for_job:
        job = team.upload("restarted", 3)
        wait_for_job()
        with team.postgres.away():
            pass
    team.settle()
    assert (team.job(job), team.count("item", "restarted")) == (("done", 2), 3)
    assert [process.poll() for process in team.processes.values()] == [None] * 3


def test_answers_and_jobs_outlive_redis_frozen_stopped_and_flushed(team):
    earmark = team.earmark
    team.imported("answered", 3)
    earmark.run("study", "s", "--benchmark=answered", "--kind=baseline", "--set=listen=none")
    token, acknowledged = earmark.run("invite", "s", "a")["token"], []

    def answer_and_start_a_job(name):
        seat = earmark.request("/api/v1/studies/s/next/", token, {}).json()["seat"]
        assert earmark.request(f"/api/v1/seats/{seat}/answer/", token, {"choice": 0}).status == 200
        acknowledged.append(seat)
        started = time.monotonic()
        job = team.upload(name, 1)
        assert time.monotonic() - started < 15
        return job

    with team.redis.frozen():
        answer_and_start_a_job("while-frozen")
    team.settle()
    with team.redis.away():
        job = answer_and_start_a_job("while-stopped")
        team.wait_for(lambda: "queue cannot reach Redis" in team.page(f"/jobs/{job}/"))
    team.settle()

    team.kill(*MEDIA)
    answer_and_start_a_job("before-the-flush")
    assert team.redis.client.llen("media")
    team.redis.client.flushall()
    team.start(*MEDIA)
    team.release("answered")
    team.settle()
    stored = [str(assignment) for (assignment,) in earmark.query("SELECT assignment_id FROM annotation_answer")]
    assert sorted(stored) == sorted(acknowledged)
    assert [team.count("item", name) for name in ("while-frozen", "while-stopped", "before-the-flush")] == [1] * 3
