"""A running site whose workers a test starts and kills."""

import os
import signal
from contextlib import ExitStack

from tests.support.files import mmau_record, write_benchmark, zip_of
from tests.support.forms import post_form
from tests.support.programs import wait_for

QUICK = {"EARMARK_JOB_LEASE_SECONDS": "3", "EARMARK_SWEEP_SECONDS": "0.5", "EARMARK_DECODE_SECONDS": "6"}


class Working(ExitStack):
    def __init__(self, earmark):
        super().__init__()
        self.earmark, self.log, self.processes = earmark, earmark.folder / "workers.log", {}
        self.admin = earmark.run("token")["token"]
        self.log.touch()

    def start(self, *command):
        """Unless it is running already."""
        if command not in self.processes:
            self.processes[command] = self.enter_context(self.earmark.background(self.log, *command))
        return self.processes[command]

    def kill(self, *command):
        process = self.processes.pop(command)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    def post(self, path, **fields):
        """The id of the job that the form starts."""
        reply = post_form(self.earmark, path, self.admin, **fields)
        assert reply.status == 200, reply.body
        return self.value("SELECT id FROM annotation_job WHERE kind <> 'probe' ORDER BY created_at DESC")

    def upload(self, name, items, clips=None):
        folder = self.earmark.folder / name
        # Clips of its own, since those that are known are not checked again.
        records = [mmau_record(n, audio_id=f"{name}/{n}.wav") for n in range(items)]
        write_benchmark(folder, records)
        for number, data in (clips or {}).items():
            (folder / name / f"{number}.wav").write_bytes(data)
        return self.post("/import/", name=name, language="en", data_file=("b.zip", zip_of(folder)))

    def imported(self, name, items):
        self.upload(name, items)
        self.settle()
        self.post(f"/benchmarks/{name}/trust/", sound="yes")

    def release(self, name):
        return self.post(f"/benchmarks/{name}/releases/", licence="Ours")

    def value(self, sql):
        return next(iter(self.earmark.query(sql)), [None])[0]

    def job(self, job_id, columns="state, attempt"):
        return self.earmark.query(f"SELECT {columns} FROM annotation_job WHERE id = '{job_id}'")[0]

    def count(self, table, name):
        """A benchmark's rows in a table."""
        own = f"benchmark_id IN (SELECT id FROM annotation_benchmark WHERE name = '{name}')"
        return self.value(f"SELECT COUNT(*) FROM annotation_{table} WHERE {own}")

    def wait_for(self, condition):
        return wait_for(condition, self.log.read_text, 120)

    def settle(self):
        """Until every job is over. None may have failed."""
        self.wait_for(lambda: not self.value("SELECT 1 FROM annotation_job WHERE state IN ('queued', 'running')"))
        assert self.earmark.query("SELECT kind, error FROM annotation_job WHERE state <> 'done'") == []

    def page(self, path):
        return self.earmark.request(path, self.admin).body.decode()
