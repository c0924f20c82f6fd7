"""scripts/start makes a demo, which must not stand in the way of a restore until someone works in it."""

from importlib.metadata import version

import pytest
from django.core.management import CommandError

from annotation.models import Benchmark, LogEntry, Study
from annotation.services import demo
from annotation.services.accounts.access import COMMAND
from annotation.services.operations.backups import restoring
from annotation.services.storage import orphaned_files, store
from tests.site.helpers import sample_project
from tests.site.helpers.demo import copy_demo
from tests.site.helpers.driving import bearer, command, signed_in
from tests.site.helpers.sample_project import SAMPLES

BACKUP = SAMPLES / f"{version('earmark')}.zip"


@pytest.fixture(autouse=True)
def _database(transactional_db):
    pass


def test_a_demo_that_was_only_looked_at_gives_way():
    benchmark = copy_demo().benchmark
    visitor, admin = bearer(demo.visitor_link(COMMAND, benchmark)), signed_in(command("signin")["link"])
    assert visitor.post("/api/v1/studies/demo-baseline/next/").json()["seat"]
    assert admin.get("/api/v1/benchmarks/demo/export/?all=1").status_code == 200
    clip = benchmark.items.first().revision.assets.first().stored_name
    assert "the demo is removed" in admin.get("/backup/").text
    command("restore", SAMPLES / "0.1.0.zip")
    sample_project.check()
    orphaned_files.clear_away()
    assert not Benchmark.objects.filter(is_demo=True).exists()
    assert not LogEntry.objects.filter(benchmark="demo").exists()
    assert not store.exists(clip)


def test_a_demo_with_someones_answer_stays_until_it_is_deleted():
    visitor = bearer(demo.visitor_link(COMMAND, copy_demo().benchmark))
    seat = visitor.post("/api/v1/studies/demo-baseline/next/").json()["seat"]
    assert not restoring.obstacle()
    visitor.post(f"/api/v1/seats/{seat}/answer/", {"outcome": "skipped"}, "application/json")
    with pytest.raises(CommandError, match="Someone has worked in the demo"):
        command("restore", BACKUP)
    assert Study.objects.filter(name="demo-baseline").exists()
    command("delete", "benchmark", "demo", "--confirm=demo")
    command("restore", BACKUP)
    sample_project.check()
