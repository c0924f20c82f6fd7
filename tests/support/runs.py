"""Runs made from plain values."""

from annotation.domain.outputs import SourceOutput
from annotation.models import Benchmark
from annotation.services.accounts.access import COMMAND
from annotation.services.runs.runs import RunPlan, add_outputs


def add_run(name, replies, benchmark="b", **plan):
    """`replies` is a list for item-0, item-1 and so on, or a dict by item id."""
    by_id = replies if isinstance(replies, dict) else {f"item-{n}": reply for n, reply in enumerate(replies)}
    outputs = [SourceOutput(reply, id=item_id) for item_id, reply in by_id.items()]
    return add_outputs(COMMAND, Benchmark.objects.get(name=benchmark), RunPlan(name, **plan), outputs).run
