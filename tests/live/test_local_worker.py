import signal

import psutil

from tests.support.decoders import slow_clip, striking
from tests.support.installation import Installation
from tests.support.working import QUICK, Working

CHECK = "SELECT state, attempt FROM annotation_job WHERE kind = 'probe' ORDER BY created_at DESC"


def test_a_long_job_starves_no_release_and_outlives_its_worker(tmp_path):
    earmark = Installation(tmp_path, **QUICK | {"EARMARK_DECODE_SECONDS": "600"})
    with Working(earmark) as site, earmark.serving() as server:
        site.imported("small", 2)
        [worker] = [child for child in psutil.Process(server.pid).children() if "worker" in child.cmdline()]
        with striking({slow_clip(): signal.SIGSTOP}, worker.pid) as struck:
            site.upload("long", 3, {2: slow_clip()})
            site.wait_for(lambda: struck)
            release = site.release("small")
            site.wait_for(lambda: site.job(release, "state") == ("done",))
            assert earmark.query(CHECK)[0] == ("running", 1)
            worker.kill()
        site.settle()
        assert earmark.query(CHECK)[0] == ("done", 2)
        assert earmark.query("SELECT state, LENGTH(peaks) FROM annotation_asset") == [("ready", 400)] * 5
        assert [earmark.attempt(command, "--check").returncode for command in ("worker", "scheduler")] == [0, 0]


def test_a_worker_that_is_told_to_stop_hands_its_job_back_and_signs_off(tmp_path):
    # With Redis named, `serve` starts no worker. Nothing listens there.
    site_only = Installation(tmp_path, REDIS_URL=f"redis+socket://{tmp_path}/none")
    with Working(site_only) as site, site_only.serving():
        site.upload("long", 1, {0: slow_clip()})
    earmark = Installation(tmp_path)
    with (
        earmark.background(earmark.log, "worker", "--queue=media") as worker,
        striking({slow_clip(): signal.SIGSTOP}, worker.pid) as struck,
    ):
        site.wait_for(lambda: struck)
        refused = earmark.attempt("worker", "--check", "--queue=exports")
        assert (refused.returncode, "for the exports queue" in refused.stderr) == (1, True)
        worker.terminate()
        assert worker.wait(60) == 0
        site.wait_for(lambda: psutil.wait_procs(struck, 0)[0] or struck[0].status() == psutil.STATUS_ZOMBIE)
    assert (earmark.query(CHECK), earmark.query("SELECT duty FROM annotation_heartbeat")) == ([("queued", 0)], [])
