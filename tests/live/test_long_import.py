"""SQLite has one writer at a time, so a long import has to share the lock with the people who answer."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support.crowd import run_together
from tests.support.files import mmau_record, put_media
from tests.support.installation import Installation
from tests.support.programs import wait_for

ITEMS, UNITS = 4200, 1000
STAGED = "SELECT count(*) FROM annotation_item JOIN annotation_benchmark b ON b.id = benchmark_id WHERE draft_of > ''"


def write(folder, wording, numbers):
    records = [mmau_record(n, audio_id="clip.wav", question=f"{wording} {n}?") for n in numbers]
    put_media(folder, ["clip.wav"])
    (folder / "long.json").write_text(json.dumps(records))
    return folder / "long.json", records


class Office:
    """Two people answer in a study of benchmark "b", and an admin keeps exporting a benchmark."""

    def __init__(self, earmark):
        self.earmark = earmark
        admin, _, _, *invitations = run_together(
            earmark,
            ["token"],
            ["import", write(earmark.folder / "b", "Old", range(UNITS))[0], "--name=b"],
            ["study", "s", "--benchmark=b", "--kind=baseline", "--answers=2", "--set=listen=none"],
            *(["invite", "s", name] for name in ("ann", "bob")),
        )
        self.admin, self.tokens = admin["token"], [each["token"] for each in invitations]
        self.acknowledged = []

    @contextmanager
    def at_work(self, benchmark):
        self.exports, self.asked, self.staged_at_answers, over = [], [], set(), threading.Event()
        with ThreadPoolExecutor(3) as pool:
            work = [pool.submit(self._answer, token, over) for token in self.tokens]
            work.append(pool.submit(self._export, benchmark, over))
            try:
                wait_for(lambda: self.asked and self.exports, "the first answer and export")
                yield
            finally:
                over.set()
            for each in work:
                each.result()
        assert self.earmark.query("SELECT count(*) FROM annotation_answer") == [(len(self.acknowledged),)]

    def export(self, benchmark):
        reply = self.earmark.request(f"/api/v1/benchmarks/{benchmark}/export/?all=1", self.admin)
        if b"applied just now" in reply.body:
            return self.export(benchmark)
        assert reply.status in (200, 404), reply.body
        return reply.json() if reply.status == 200 else None

    def _export(self, benchmark, over):
        while not over.wait(1):
            self.exports.append(self.export(benchmark))

    def _answer(self, token, over):
        seat = self._post("studies/s/next", token, {})
        while not over.wait(0.1) and seat["seat"]:
            self.asked.append(seat["turns"][0]["text"])
            given, seat = seat["seat"], self._post(f"seats/{seat['seat']}/answer", token, {"choice": 0})
            self.acknowledged.append(given)
            self.staged_at_answers.add(self.earmark.query(STAGED)[0][0])

    def _post(self, path, token, body):
        reply = self.earmark.request(f"/api/v1/{path}/", token, body)
        assert reply.status == 200, reply.body
        return reply.json()


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    office = Office(Installation(tmp_path_factory.mktemp("long-import")))
    with office.earmark.serving():
        yield office


def test_people_answer_all_through_a_first_import_and_its_retry_and_nobody_sees_a_part_of_it(office):
    earmark, (path, records) = office.earmark, write(office.earmark.folder / "long", "Long", range(ITEMS))
    with office.at_work("long"):
        with earmark.background(earmark.folder / "import.log", "import", path, "--name=long") as process:
            wait_for(lambda: earmark.query(STAGED)[0][0], "the first items")
            process.kill()
        assert (office.export("long"), earmark.query(STAGED)[0][0] > 0) == (None, True)
        office.staged_at_answers.clear()
        assert earmark.run("import", path, "--name=long")["added"] == ITEMS
    # Counted, not timed: behind one long transaction, no answer could be stored with only some of the items written.
    assert len(office.staged_at_answers - {0, ITEMS}) >= 2
    assert all(export in (None, records) for export in office.exports)
    assert office.export("long") == records
    assert earmark.query("SELECT name FROM annotation_benchmark ORDER BY id") == [("b",), ("long",)]


def test_people_answer_all_through_a_new_version_of_their_items_and_it_comes_all_at_once(office):
    earmark, before = office.earmark, office.export("b")
    path, after = write(earmark.folder / "next", "New", range(100, ITEMS))
    with office.at_work("b"):
        result = earmark.run("import", path, "--name=b")
        wait_for(lambda: office.asked[-1].startswith("New"), "a question of the new version")
    assert (result["added"], result["changed"], result["removed"]) == (ITEMS - UNITS, UNITS - 100, 100)
    assert len(office.staged_at_answers - {0, len(after)}) >= 2
    assert office.exports[0] == before
    assert all(export in (before, after) for export in office.exports)
    assert office.export("b") == after
    assert earmark.query(STAGED) == [(0,)]
    assert earmark.query("PRAGMA foreign_key_check") == []
