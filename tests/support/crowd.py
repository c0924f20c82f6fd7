"""Simulated annotators who answer over HTTP and, as the screen does, send again until they are acknowledged."""

import json
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPException

from tests.support.files import write_benchmark

_IN_ONE_PROCESS = """
from django.core.management import call_command
for command in {!r}:
    call_command(*command, "--json")
"""


def run_together(earmark, *commands):
    """Starting a command takes longer than most of them do."""
    script = _IN_ONE_PROCESS.format([list(map(str, command)) for command in commands])
    done = earmark.attempt("shell", "--no-imports", "--command", script)
    assert done.returncode == 0, done.stderr
    return list(map(json.loads, done.stdout.splitlines()))


class Crowd:
    """With its benchmark "b" and study "s"."""

    def __init__(self, earmark, people, units, answers=3, copies=1):
        """Each submit is sent `copies` times at the same moment, as a hasty retry might."""
        self.earmark, self.units, self.answers, self.copies = earmark, units, answers, copies
        admin, _, _, *invitations = run_together(
            earmark,
            ["token"],
            ["import", write_benchmark(earmark.folder / "in", units), "--name=b"],
            ["study", "s", "--benchmark=b", "--kind=baseline", f"--answers={answers}", "--set=listen=none"],
            *(["invite", "s", f"p{number}"] for number in range(people)),
        )
        self.admin, self.tokens = admin["token"], [each["token"] for each in invitations]
        self.acknowledged, self.setbacks = [], []
        self._changed, self._is_over = threading.Condition(), False

    @contextmanager
    def working(self):
        """They finish the study before the block is left."""
        together = threading.Barrier(len(self.tokens))
        with ThreadPoolExecutor(len(self.tokens)) as pool:
            self._people = [pool.submit(self._annotate, token, together) for token in self.tokens]
            try:
                yield self
                for person in self._people:
                    person.result(300)
            finally:
                self._is_over = True

    def wait_for_more(self, count):
        wanted = len(self.acknowledged) + count
        self._wait(lambda: len(self.acknowledged) >= wanted)

    def wait_for_setback(self, words=""):
        """A 503 with these words, or with none also a broken connection."""
        before = len(self.setbacks)
        self._wait(lambda: any(words in setback for setback in self.setbacks[before:]))

    def assert_nothing_lost_or_doubled(self):
        stored = self.earmark.query("SELECT assignment_id FROM annotation_answer")
        assert sorted(uuid.UUID(str(assignment)) for (assignment,) in stored) == sorted(self.acknowledged)
        per_unit = """SELECT count(*), count(DISTINCT h.enrolment_id)
            FROM annotation_answer a JOIN annotation_assignment h ON h.id = a.assignment_id GROUP BY h.unit_id"""
        assert self.earmark.query(per_unit) == [(self.answers, self.answers)] * self.units
        counted = "SELECT count(DISTINCT answer_id) FROM annotation_seat"
        assert self.earmark.query(counted) == [(len(self.acknowledged),)]

    def _wait(self, condition):
        with self._changed:
            if not self._changed.wait_for(condition, 120):
                failures = [person.exception() for person in self._people if person.done()]
                raise AssertionError(f"{len(self.acknowledged)} answers, {self.setbacks[-3:]}, {failures}")

    def _note(self, where, what):
        with self._changed:
            where.append(what)
            self._changed.notify_all()

    def _annotate(self, token, together):
        together.wait()
        reply = self._post("studies/s/next", token, {})
        while reply.get("state") != "finished":
            if seat := reply["seat"]:
                submit = (f"seats/{seat}/answer", token, {"choice": 0})
                with ThreadPoolExecutor(self.copies) as pool:
                    sent = [pool.submit(self._post, *submit) for _ in range(self.copies)]
                *_, reply = (each.result() for each in sent)
                self._note(self.acknowledged, uuid.UUID(seat))
            else:
                time.sleep(0.5)
                reply = self._post("studies/s/next", token, {})

    def _post(self, path, token, body):
        while not self._is_over:
            try:
                reply = self.earmark.request(f"/api/v1/{path}/", token, body)
            except (OSError, HTTPException) as error:
                self._note(self.setbacks, repr(error))
            else:
                assert reply.status in (200, 503), reply.body
                if reply.status == 200:
                    return reply.json()
                self._note(self.setbacks, reply.json()["detail"])
            time.sleep(0.2)
        raise AssertionError("The test ended first.")
