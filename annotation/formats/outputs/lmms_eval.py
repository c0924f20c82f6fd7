"""lmms-eval's <time>_samples_<task>.jsonl, which names each item by its row."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from annotation.domain.errors import BadFile
from annotation.domain.outputs import SourceOutput
from annotation.formats.outputs.base import OutputFile, OutputLayout
from annotation.formats.outputs.cells import read_id, read_reply, read_row
from annotation.formats.outputs.harness_scores import Scored, with_verdicts
from annotation.formats.values import text_or_blank

_NO_METRICS = {
    "doc_id",
    "doc",
    "target",
    "input",
    "resps",
    "filtered_resps",
    "submission",
    "replies",
    "failed_requests",
}
_ACCURACIES = ("accuracy", "acc", "exact_match")
_SCORE_FIELDS = ("score", "overall", "correct")


class LmmsEvalLog(OutputLayout):
    name = "lmms-eval"
    title = "lmms-eval sample log"

    def claims(self, file: OutputFile) -> bool:
        return _is_summary(file)

    def recognises(self, file: OutputFile) -> bool:
        return {"doc_id", "filtered_resps"} <= set(file.columns)

    def read(self, file: OutputFile) -> Iterator[SourceOutput]:
        if _is_summary(file):
            if file.is_alone:
                advice = "Give the file of samples beside it, which lmms-eval writes with --log_samples."
                raise BadFile(file.name, f"it holds only totals. {advice}")
            return iter(())
        read = []
        for record in file.data.records:
            place = f"{file.data.unit} {record.line}"
            with file.blaming(place):
                read.append((_output(file, record.value, place), dict(_metrics(record.value))))
        return with_verdicts(file, read)


def _is_summary(file: OutputFile) -> bool:
    """Tell whether this is the file of totals beside a sample log, which could be taken for XModBench's results."""
    if not file.name.endswith("results.json"):
        return False
    with suppress(OSError), file.path.open("rb") as opened:
        return b'\n  "group_subtasks": {' in opened.read(2**20)
    return False


def _output(file: OutputFile, row: Mapping[str, Any], place: str) -> SourceOutput:
    # A bundle's task logs `replies`, older versions the whole document, and MMAU's task a copy of it.
    documents = [row[name] for name in ("replies", "doc", "submission") if isinstance(row.get(name), dict)]
    named = documents[0] if documents else {}
    in_name = re.search(r"(?:^|_)samples_(.+)\.jsonl?$", file.name.rpartition("/")[2])
    return SourceOutput(
        # This is what the harness scored: the reply without its thinking.
        read_reply(row.get("filtered_resps"), "'filtered_resps'"),
        id=read_id(named.get("id"), "The id"),
        row=read_row(row.get("doc_id"), "'doc_id'"),
        question=text_or_blank(row.get("input"), "'input'"),
        key=text_or_blank(row.get("target"), "'target'"),
        task=text_or_blank(named.get("bundle"), "The bundle") or (in_name[1] if in_name else ""),
        file=file.name,
        place=place,
    )


def _metrics(row: Mapping[str, Any]) -> Iterator[tuple[str, Scored]]:
    for name, value in row.items():
        score = next((value[key] for key in _SCORE_FIELDS if key in value), None) if isinstance(value, dict) else value
        if name not in _NO_METRICS and (isinstance(score, int | float) or (name in _ACCURACIES and score is not None)):
            yield f"lmms-eval {name}", Scored(bool(score) if name in _ACCURACIES and score in (0, 1) else score)


LAYOUT = LmmsEvalLog()
