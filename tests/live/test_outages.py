"""Each test stops only processes that it started, and fills only a disk of its own."""

import io
import json
import os
import shlex
import shutil
import signal
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from tests.support import services
from tests.support.crowd import Crowd
from tests.support.files import mmau_record, wav_bytes, zip_bytes, zip_of
from tests.support.forms import post_form
from tests.support.installation import Installation
from tests.support.programs import program, wait_for

MB = 2**20


def health(earmark):
    reply = earmark.request("/healthz")
    return reply.status, reply.body.decode().strip()


def assert_unavailable(reply, words):
    assert (reply.status, reply.headers["Retry-After"]) == (503, "5"), reply.body
    assert words in reply.body.decode()


def upload(earmark, admin, data):
    return post_form(earmark, "/import/", admin, name="later", data_file=("later.zip", data))


def job_of(reply):
    assert reply.status == 200, reply.body
    return urlsplit(reply.url).path


def jobs_of(earmark, kind):
    return [state for (state,) in earmark.query(f"SELECT state FROM annotation_job WHERE kind = '{kind}'")]


def retry(earmark, admin, job):
    assert post_form(earmark, f"{job}retry/", admin).status == 200


def page_once(earmark, admin, path, *words):
    shown = []

    def has_words():
        shown.append(earmark.request(path, admin).body.decode())
        return all(each in shown[-1] for each in words)

    wait_for(has_words, lambda: shown[-1], 120)


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_killing_the_web_process_during_submits_loses_and_doubles_nothing(tmp_path, request, database):
    settings = {"DATABASE_URL": request.getfixturevalue("postgres_url")} if database == "postgres" else {}
    earmark = Installation(tmp_path, **settings)
    crowd = Crowd(earmark, people=6, units=50)
    with ExitStack() as servers:
        server = servers.enter_context(earmark.serving())
        with crowd.working():
            crowd.wait_for_more(25)
            # Granian's process that answers requests. Another takes its place.
            [granian] = [each for each in psutil.Process(server.pid).children() if "granian" in each.cmdline()]
            for process in granian.children():
                process.kill()
            crowd.wait_for_setback()
            crowd.wait_for_more(25)
            os.killpg(server.pid, signal.SIGKILL)
            crowd.wait_for_setback()
            servers.enter_context(earmark.serving())
    crowd.assert_nothing_lost_or_doubled()


def test_postgres_may_stop_or_crash_during_submits(tmp_path):
    with services.MigratedPostgres() as postgres:
        earmark = Installation(tmp_path, DATABASE_URL=postgres.new_migrated_database())
        crowd = Crowd(earmark, people=6, units=70)
        with earmark.serving():
            with crowd.working():
                for how in (signal.SIGINT, signal.SIGQUIT):
                    crowd.wait_for_more(20)
                    with postgres.away(how):
                        crowd.wait_for_setback("The database cannot be reached.")
                        assert_unavailable(earmark.request("/", crowd.admin), "The database cannot be reached.")
                        assert health(earmark) == (503, "The database cannot be reached.")
            # Every connection in the pool is dead now, and nobody is to notice.
            with postgres.away():
                pass
            assert health(earmark) == (200, "ok")
            assert upload(earmark, crowd.admin, zip_of(tmp_path / "in")).status == 200
            wait_for(lambda: jobs_of(earmark, "import") == ["done"], earmark.log.read_text, 120)
        crowd.assert_nothing_lost_or_doubled()


def test_answering_goes_on_while_s3_is_silent_or_away_and_a_job_that_needed_it_can_be_retried(
    tmp_path, s3_server, bucket, redis_server
):
    # With Redis, `serve` has no worker, so the job waits until this test starts one.
    earmark = Installation(tmp_path, REDIS_URL=redis_server.url, **bucket.settings)
    crowd = Crowd(earmark, people=3, units=8)
    archive, token = zip_of(tmp_path / "in"), crowd.tokens[0]
    with earmark.serving(), ExitStack() as later:
        clip = earmark.request("/api/v1/studies/s/next/", token, {}).json()["turns"][0]["media"][0]["url"]
        sound = earmark.request(clip, token).body
        job = job_of(upload(earmark, crowd.admin, archive))

        with s3_server.frozen(), ThreadPoolExecutor(24) as pool:
            # Three times as many as there are threads. Four may wait, and the rest are told before those give up.
            plays = [pool.submit(earmark.request, clip, token) for _ in range(24)]
            wait_for(lambda: sum(play.done() for play in plays) >= 20, "refusals")
            assert earmark.request("/api/v1/studies/s/next/", token, {}).status == 200
            with crowd.working():
                pass
        assert [play.result().status for play in plays] == [503] * 24

        with s3_server.away():
            later.enter_context(earmark.background(tmp_path / "worker.log", "worker", "--queue=media"))
            assert_unavailable(earmark.request(clip, token), "The file store cannot be reached.")
            assert_unavailable(upload(earmark, crowd.admin, archive), "The file store cannot be reached.")
            assert health(earmark) == (503, "The file store cannot be reached.")
            page_once(earmark, crowd.admin, job, "The file store cannot be reached.", "Retry")

        assert health(earmark) == (200, "ok")
        wait_for(lambda: earmark.request(clip, token).body == sound, "the clip")
        retry(earmark, crowd.admin, job)
        wait_for(lambda: jobs_of(earmark, "import") == ["done"], (tmp_path / "worker.log").read_text, 120)
    crowd.assert_nothing_lost_or_doubled()


class SmallDisk:
    """A server whose home and temporary folder are on 48 MB of memory that only it has mounted."""

    def __init__(self, earmark):
        self.earmark, self.point = earmark, earmark.folder / "disk"
        self.point.mkdir()
        unshare = [program("unshare"), "--map-root-user", "--mount"]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode:
            pytest.skip("mount namespaces are not allowed")
        script = f"""mount -t tmpfs -o size=48m none disk && cp -r home disk/ && mkdir disk/tmp &&
            EARMARK_HOME="$PWD/disk/home" TMPDIR="$PWD/disk/tmp" exec {shlex.quote(str(earmark.executable))} "$@" """
        earmark.executable = earmark.folder / "on-a-small-disk"
        earmark.executable.write_text(f'#!/bin/sh\nexec {shlex.join([*unshare, "sh", "-c", script, "sh"])} "$@"\n')
        earmark.executable.chmod(0o755)

    @contextmanager
    def serving(self):
        with self.earmark.serving() as server:
            self.inside = Path(f"/proc/{server.pid}/root{self.point}")
            assert shutil.disk_usage(self.inside).total == 48 * MB
            yield
            for file in (self.inside / "home").glob("earmark.sqlite3*"):
                if not file.name.endswith("-shm"):
                    shutil.copy(file, self.earmark.home)

    def leave_free(self, size):
        with (self.inside / "filler").open("wb", buffering=0) as filler, suppress(OSError):
            for _ in range((48 * MB if size == 0 else shutil.disk_usage(self.inside).free - size) // 4096):
                filler.write(bytes(4096))


def test_a_full_disk_refuses_answers_uploads_and_media_plainly_and_all_goes_on_once_there_is_room(tmp_path):
    earmark = Installation(tmp_path)
    crowd = Crowd(earmark, people=4, units=70)
    disk = SmallDisk(earmark)
    # Twelve megabytes that zip to little.
    clips = {f"clips/{number}.wav": wav_bytes(str(number)) + bytes(3 * MB) for number in range(4)}
    archive = zip_bytes({"later.json": json.dumps([mmau_record(number) for number in range(4)]), **clips})
    with disk.serving():
        disk.leave_free(MB // 2)
        with crowd.working():
            crowd.wait_for_setback("disk is full.")
            disk.leave_free(0)
            assert health(earmark) == (503, "The server's disk is full.")
            # Django keeps a small upload in memory, and a large one in the temporary folder.
            for data in (archive, bytes(8 * MB)):
                assert_unavailable(upload(earmark, crowd.admin, data), "disk is full.")
            disk.leave_free(48 * MB)
        assert health(earmark) == (200, "ok")

        disk.leave_free(6 * MB)
        job = job_of(upload(earmark, crowd.admin, archive))
        page_once(earmark, crowd.admin, job, "disk is full.", "Retry")
        # Enough to unpack the clips, but not to store them too.
        disk.leave_free(17 * MB)
        retry(earmark, crowd.admin, job)
        page_once(earmark, crowd.admin, job, "disk is full.", "Retry")
        assert earmark.request("/benchmarks/later/", crowd.admin).status == 404
        assert list(disk.inside.rglob(".part-*")) == []

        disk.leave_free(48 * MB)
        retry(earmark, crowd.admin, job)
        page_once(earmark, crowd.admin, "/benchmarks/later/items/", "Question 3?")
        bundle = earmark.request("/api/v1/benchmarks/later/export/?all=1&media=1", crowd.admin).body
        assert {name: zipfile.ZipFile(io.BytesIO(bundle)).read(name) for name in clips} == clips
    crowd.assert_nothing_lost_or_doubled()
