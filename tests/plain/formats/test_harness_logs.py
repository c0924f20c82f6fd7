"""Simulated logs of tasks that are not Earmark's, and damaged ones."""

import io
import json

import pytest

from annotation.domain.errors import BadFile
from annotation.domain.outputs import Judgement
from annotation.files.inspect_logs import zipfile
from annotation.formats.outputs.base import OutputChoices
from annotation.formats.outputs.reading import read_outputs

HEADER = {"version": 2, "status": "success", "eval": {"task": "mine", "dataset": {"sample_ids": ["a", "b"]}}}


def sample(name, reply="A", **fields):
    return {"id": name, "epoch": 1, "input": "Who?", "target": "A", "output": {"completion": reply}} | fields


def as_eval(header, samples):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps(header))
        for number, each in enumerate(samples):
            archive.writestr(f"samples/{number}.json", json.dumps(each))
    return file.getvalue()


@pytest.fixture
def read(tmp_path):
    def run(name, data, **choices):
        (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_outputs(tmp_path / name, name, OutputChoices(**choices))

    return run


@pytest.fixture(params=["eval", "json", "sorted json"])
def inspect(request, read):
    def run(*samples, header=HEADER, **choices):
        if request.param == "eval":
            return read("log.eval", as_eval(header, samples), **choices)
        text = json.dumps(header | {"samples": samples}, sort_keys=request.param != "json")
        return read("log.json", text, **choices)

    return run


def test_inspects_scorers_become_judges(inspect):
    def scores(grade, stars):
        return {"graded": {"value": grade, "explanation": "Why"}, "letter": {"value": True}, "stars": {"value": stars}}

    samples = sample("a", scores=scores("C", 4)), sample("b", scores=scores(float("nan"), 2))
    found = inspect(*samples)
    assert (found.layouts, found.outputs[0].task) == (["inspect"], "mine")
    assert found.outputs[0].verdicts == {"graded": Judgement(True, "Why"), "letter scorer": Judgement(True)}
    assert found.outputs[1].verdicts["graded"].is_correct is None
    assert "stars is not right or wrong throughout" in found.notes[0]
    marked = inspect(*samples, pass_mark=3).outputs
    assert [verdict.is_correct for verdict in marked[0].verdicts.values()] == [True] * 3
    assert marked[1].verdicts["stars"].is_correct is False


def test_inspects_failures_epochs_and_attachments(inspect):
    parts = [{"type": "reasoning", "reasoning": "Hm"}, {"type": "text", "text": "attachment://1"}]
    older = sample("a", output={"choices": [{"message": {"content": parts}}]}, attachments={"1": "B"})
    failed = sample("b", "", error={"message": "Timed out"})
    found = inspect(sample("a", "C", epoch=2), older, failed, header=HEADER | {"status": "error"})
    assert [output.reply for output in found.outputs] == ["B", "C"]
    assert [word in note for word, note in zip(("finish", "1 sample", "epochs"), found.notes, strict=True)] == [
        True
    ] * 3


def test_the_numbers_that_inspect_gives_name_no_item(inspect):
    header = HEADER | {"eval": {"task": "mine", "dataset": {"sample_ids": [1, 2]}}}
    found = inspect(sample(2, "B"), sample(1, "A"), header=header)
    assert [(output.id, output.reply) for output in found.outputs] == [("", "A"), ("", "B")]


def test_what_cannot_be_stored_is_replaced(read):
    assert read("log.eval", as_eval(HEADER, [sample("a", "A\0\ud800")])).outputs[0].reply == "A\ufffd\ufffd"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (as_eval(HEADER, [sample("a")])[:-30], "damaged"),
        (as_eval(HEADER, []), "no samples"),
        (as_eval(HEADER | {"status": "error"}, []), "ended before any sample had a reply"),
        (as_eval(HEADER, [sample("a", "", error={"message": "No key"}, scores={})]), "ended before any sample"),
        (as_eval(HEADER, [[]]), "no JSON object"),
        (as_eval({}, []), "its header: 'eval' must be an object"),
        (as_eval(HEADER, [sample("a"), sample("b", scores=[1])]), "sample 2: 'scores' must be an object"),
        (b"", "not JSON"),
    ],
    ids=range(8),
)
def test_a_bad_inspect_log_is_refused_with_its_cause(read, data, cause):
    with pytest.raises(BadFile, match=cause):
        read("log.eval", data)


def test_lmms_evals_own_tasks_come_with_their_metrics(read):
    row = {"doc_id": 3, "target": "A dog", "filtered_resps": ["A"], "input": "Who?", "token_counts": [None]}
    row |= {"accuracy": {"overall": 1.0, "task": "sound"}, "wer": 0.25, "submission": {"id": "x"}}
    found = read("1_samples_mmau_test_mini.jsonl", json.dumps(row) + "\n")
    [output] = found.outputs
    assert (output.id, output.row, output.reply, output.task) == ("x", 3, "A", "mmau_test_mini")
    assert (output.verdicts, len(found.notes)) == ({"lmms-eval accuracy": Judgement(True)}, 1)
    with pytest.raises(BadFile, match="line 1: 'doc_id' must be a whole number"):
        read("other.jsonl", json.dumps(row | {"doc_id": -1}))


def test_lmms_evals_totals_are_passed_over_or_explained(read, tmp_path):
    with pytest.raises(BadFile, match="--log_samples"):
        read("1_results.json", json.dumps({"results": {"t": {"alias": "t"}}, "group_subtasks": {"t": []}}, indent=2))
    read("1_samples_t.jsonl", json.dumps({"doc_id": 0, "filtered_resps": "A"}))
    assert len(read_outputs(tmp_path, "logs", OutputChoices()).outputs) == 1
