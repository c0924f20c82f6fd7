"""Studies follow real revisions of a benchmark, and large versions in few queries."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.models import Item, Unit
from annotation.services.studies.planning import seat_backfill
from annotation.services.studies.planning.following import follow_in
from tests.site.helpers.driving import Annotator, add_study, command
from tests.support.files import mmau_record, put_media

REVISIONS = ("mmau-test-mini.2025-03-25.json", "mmau-test-mini.2025-05-16.json", "mmau-test-mini.json")


def test_the_three_revisions_of_mmau_go_through_one_running_study(reference, tmp_path):
    """After each revision, a new simulated annotator chooses the key of whatever the study asks."""
    paths = [reference / "mmau" / name for name in REVISIONS]
    revisions = [{record["id"]: record for record in json.loads(path.read_text())} for path in paths]
    put_media(tmp_path, {record["audio_id"] for records in revisions for record in records.values()})
    answered, chosen = {}, {}
    for number, (path, records) in enumerate(zip(paths, revisions, strict=True)):
        command("import", path, "--name=b", "--media", tmp_path, "--confirm=b")
        if number == 0:
            add_study("s", 1, "--only=task=music")
        wordings = {name: (record["question"], record["choices"]) for name, record in records.items()}
        askable = set(Unit.objects.filter(is_askable=True).values_list("item__source_id", flat=True))
        expected = {name for name in askable if answered.get(name) != wordings[name]}
        asked, annotator = set(), Annotator(f"simulated {number}")
        seat = annotator.next()
        while seat["seat"]:
            name = Item.objects.get(units__assignments=seat["seat"]).source_id
            shown = [option["text"].strip() for option in seat["options"]]
            seat = annotator.post(seat, choice=shown.index(records[name]["answer"].strip())).json()
            asked.add(name)
            answered[name], chosen[name] = wordings[name], records[name]["answer"].strip()
        assert asked == expected
        assert number == 2 or asked
        found = command("report", "s")
        right = [chosen[name] == records[name]["answer"].strip() for name in askable]
        present = found["accuracy_on_present_items"]
        assert (found["accuracy"]["value"], found["accuracy"]["n"]) == (1, len(answered))
        assert (present["value"], present["n"]) == (pytest.approx(sum(right) / len(right)), len(right))
        assert (found["stages"].get("accepted"), found["stages"].get("disputed", 0)) == (sum(right), right.count(False))


def test_following_new_wordings_takes_no_more_queries_for_more_items(study, imported, monkeypatch):
    study(24, 1)
    Annotator("a").finish("wrong")
    counts = []

    def counted(*arguments):
        with CaptureQueriesContext(connection) as queries:
            follow_in(*arguments)
        counts.append(len(queries))

    monkeypatch.setattr(seat_backfill, "follow_in", counted)
    for changed in (2, 10):
        imported([mmau_record(n, question=f"Question {n}?" + " Why?" * (n < changed)) for n in range(24)])
    assert counts[0] == counts[1]
    assert command("report", "s")["stages"] == {"disputed": 14, "waiting": 10}
