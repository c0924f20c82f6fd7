"""Runs with judges, whose replies begin with what a person should make of them."""

from annotation.domain.outputs import Judgement, SourceOutput
from annotation.models import Benchmark
from annotation.services.accounts.access import COMMAND
from annotation.services.runs.runs import RunPlan, add_outputs


def add_judged(name, replies, **judges):
    """Each judge is a list of verdicts, one for each reply."""
    outputs = [
        SourceOutput(
            reply,
            id=f"item-{n}",
            verdicts={judge: Judgement(said[n], f"Reasoning <i>{n}</i>") for judge, said in judges.items()},
        )
        for n, reply in enumerate(replies)
    ]
    return add_outputs(COMMAND, Benchmark.objects.get(name="b"), RunPlan(name), outputs).run


def honestly(seat):
    word = (seat["details"]["reply"] or "").split(" ")[0]
    return {"right": "correct", "garbled": "cannot-tell"}.get(word, "incorrect")


def audit_as(annotator, verdict_on=honestly, limit=None):
    """Returns the seats that were answered."""
    seats, seat = [], annotator.next()
    while seat["seat"] and len(seats) != limit:
        seats.append(seat)
        seat = annotator.answer(None, seat, verdict=verdict_on(seat))
    return seats
