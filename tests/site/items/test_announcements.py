import subprocess
import sys

from annotation.models import Benchmark
from annotation.services import subscribers
from annotation.services.db.locks import lock_benchmark
from annotation.services.items.announcements import ItemChange, ItemEvent, announce


def test_a_change_reaches_the_subscribers_of_its_event_in_the_order_of_the_list(monkeypatch):
    heard = []
    listed = [
        ({ItemEvent.EDITED, ItemEvent.DROPPED}, lambda change: heard.append(("first", change))),
        ({ItemEvent.RESTORED}, lambda change: heard.append(("other", change))),
        ({ItemEvent.DROPPED}, lambda change: heard.append(("last", change))),
    ]
    monkeypatch.setattr(subscribers, "SUBSCRIBERS", listed)
    benchmark = Benchmark.objects.create(name="b")
    with lock_benchmark(benchmark.pk):
        announce(ItemChange(ItemEvent.DROPPED, benchmark.pk, []))
        announce(change := ItemChange(ItemEvent.DROPPED, benchmark.pk, [7]))
    assert heard == [("first", change), ("last", change)]


def test_every_event_has_a_subscriber():
    assert set().union(*(events for events, _ in subscribers.SUBSCRIBERS)) == set(ItemEvent)


def test_a_new_process_loads_the_subscribers_at_its_first_announcement_and_no_sooner():
    program = """
import django, sys
django.setup()
from annotation.services.items import decisions, announcements as a
print("annotation.services.studies" in sys.modules)
a.require_lock = lambda benchmark_id: None  # This process has no tables.
a.announce(a.ItemChange(None, 1, [7]))
print("annotation.services.subscribers" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "True"]
