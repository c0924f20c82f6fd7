"""XModBench's results: a file for each subtask and direction, whose keys are rows of the questions' file."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from annotation.domain.errors import BadFile, BadRecord
from annotation.domain.outputs import SourceOutput
from annotation.formats.outputs.base import OutputFile, OutputLayout
from annotation.formats.outputs.cells import read_reply, read_row
from annotation.formats.values import as_object, text_or_blank

_TASK = re.compile(r"(?:.*/)?(.+)_(audio|text|vision|image|video)_(audio|text|vision|image|video)", re.IGNORECASE)


class XModBenchOutputs(OutputLayout):
    name = "xmodbench"
    title = "XModBench"

    def recognises(self, file: OutputFile) -> bool:
        return len(file.data.records) == 1 and isinstance(file.data.records[0].value.get("results"), dict)

    def read(self, file: OutputFile) -> Iterator[SourceOutput]:
        if not self.recognises(file):
            raise BadFile(file.name, "it has no 'results' object, which XModBench's layout needs.")
        whole = file.data.records[0].value
        part, [field] = _part(whole.get("task_name"), file), file.choices.mapping.get("reply") or ["response"]
        if not any(field in result for result in whole["results"].values() if isinstance(result, dict)):
            raise BadFile(file.name, f"none of its results has {field!r}. Name the replies' field (--field).")
        for row, result in whole["results"].items():
            place = f"result {row[:20]}"
            with file.blaming(place):
                key = text_or_blank(as_object(result, "it").get("correct_answer"), "'correct_answer'").strip()
                yield SourceOutput(
                    reply=read_reply(result.get(field), repr(field)),
                    row=read_row(row, "its name"),
                    question=text_or_blank(result.get("question"), "'question'"),
                    part=part,
                    # In brackets, so that it is not taken for an option that is a note.
                    key=f"({key})" if len(key) == 1 else key,
                    file=file.name,
                    place=place,
                )


def _part(task_name: object, file: OutputFile) -> str:
    """Return the part for a task: external/singer_identification_audio_text gives singer_identification/audio-text."""
    with file.blaming("task_name"):
        name = text_or_blank(task_name, "it") or PurePosixPath(file.name).stem
        found = _TASK.fullmatch(name)
        if found is None:
            raise BadRecord(f"{name[:80]!r} must end in a direction, such as _audio_text.")
    senses = [sense if sense in ("audio", "text") else "vision" for sense in map(str.lower, found.group(2, 3))]
    return f"{found[1]}/{'-'.join(senses)}"


LAYOUT = XModBenchOutputs()
