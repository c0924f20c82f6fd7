"""Runs that release 0.1.0 stored are scored as new ones are, once the database is upgraded."""

from contextlib import contextmanager

import pytest

from annotation.domain.replies import cleaning, label_rule
from annotation.models import Output
from tests.site.helpers.driving import Annotator, command
from tests.site.helpers.upgrading import upgrade
from tests.support.layouts import as_lines

FAILED = "[LMMS_EVAL_REQUEST_FAILED after 5 retries] Timed out"


@contextmanager
def stored_by_the_first_release():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(label_rule, "FAILURE_MARKS", ())
        for module in (label_rule, cleaning):
            patch.setattr(module, "without_thinking", lambda reply: reply.rpartition("</think>")[2].strip())
        yield
    upgrade()


def figures(admin, name):
    report = admin.get(f"/api/v1/benchmarks/b/runs/{name}/").json()
    return {key: report[key] for key in ("accuracy", "scorers", "missing", "orders")}


def test_an_audited_run_gets_the_figures_of_a_new_import(imported, admin, tmp_path):
    imported(4)
    replies = ["<THINK>The answer is B.</THINK><RESPONSE>A</RESPONSE>", FAILED, "B", "A"]
    (path := tmp_path / "out.jsonl").write_bytes(
        as_lines([{"id": f"item-{n}", "reply": r} for n, r in enumerate(replies)])
    )
    with stored_by_the_first_release():
        assert command("outputs", "b", path, "--name=old", "--scorer=tolerant")["accuracy"]["value"] == 1 / 4
        command("study", "a", "--benchmark=b", "--kind=judge-audit", "--run=old", "--judge=tolerant", "--sample=4")
    assert command("outputs", "b", path, "--name=new", "--scorer=tolerant")["accuracy"]["value"] == 2 / 3
    assert figures(admin, "old") == figures(admin, "new")
    assert command("outputs", "b", path, "--name=old")["problems"] == {"failed": 1}
    assert Output.objects.get(run__name="old", reply=FAILED).asked.question == "Question 1?"
    assert Annotator("one", "a").next()["seat"]
    assert command("report", "a")["audit"]["by_model"][0]["run"] == "old"


def test_votes_over_option_orders_are_counted_again(sound, log, admin):
    def reply(row, labels):
        said = labels["wrong" if row["id"].endswith("#1") else "right"]
        return FAILED if row["id"] == "item-3#2" else f"<THINK>The answer is {labels['odd']}.</THINK>{said}"

    path = log("orders=3", reply)
    with stored_by_the_first_release():
        assert command("outputs", "b", path, "--name=old")["correct"] == 0
    new = command("outputs", "b", path, "--name=new")
    assert (new["correct"], new["missing"], new["problems"]) == (3, 1, {"failed": 1, "lacks-orders": 2})
    assert figures(admin, "old") == figures(admin, "new")
