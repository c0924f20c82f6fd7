"""Treat a harness's scorers and metrics as judges."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan
from typing import Any, NamedTuple

from annotation.domain.errors import BadRecord
from annotation.domain.outputs import Judgement, SourceOutput
from annotation.domain.replies.scorers import SCORERS
from annotation.domain.text import MAX_NAME_LENGTH, tidy
from annotation.formats.outputs.base import OutputFile
from annotation.formats.outputs.cells import read_verdict


class Scored(NamedTuple):
    value: Any
    explanation: str = ""


def with_verdicts(file: OutputFile, read: Sequence[tuple[SourceOutput, dict[str, Scored]]]) -> Iterator[SourceOutput]:
    """Add scores as verdicts. A metric that is not right or wrong, such as a word error rate, gets only a note."""
    verdicts: list[dict[str, Judgement]] = [{} for _ in read]
    for name in dict.fromkeys(name for _, scores in read for name in scores):
        try:
            found = {n: _judgement(file, scores[name]) for n, (_, scores) in enumerate(read) if name in scores}
        except BadRecord:
            advice = "To take it for a judge, say from which score a reply is correct (--pass-mark)."
            said = f"{file.name}: {name[:MAX_NAME_LENGTH]} is not right or wrong throughout, and was passed over."
            file.notes.append(said if file.choices.pass_mark is not None else f"{said} {advice}")
            continue
        judge = f"{name} scorer" if name in SCORERS else tidy(name)[:MAX_NAME_LENGTH]
        for number, judgement in found.items():
            verdicts[number][judge] = judgement
    return (replace(output, verdicts=given) for (output, _), given in zip(read, verdicts, strict=True))


def _judgement(file: OutputFile, scored: Scored) -> Judgement:
    value = None if isinstance(scored.value, float) and isnan(scored.value) else scored.value
    # A pass mark is meant for one grader's scale, and must not fail what another calls correct.
    verdict = value if isinstance(value, bool) else read_verdict(value, "The score", file.choices.pass_mark)
    return Judgement(verdict, scored.explanation)
