"""AudioBench's judge files: {"details": [...]}, with a score for each reply and no ids."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from annotation.domain.outputs import Judgement
from annotation.formats.outputs.base import OutputFile
from annotation.formats.outputs.columns import Columns
from annotation.formats.outputs.table import OutputTable


class AudioBenchOutputs(OutputTable):
    name = "audiobench"
    title = "AudioBench"
    is_last_resort = False
    preset = {
        "question": ["question"],
        "key": ["reference"],
        "reply": ["model_prediction"],
        "verdict": ["rate_score"],
        "reasoning": ["judge_response"],
    }
    also_read = ("success",)

    def recognises(self, file: OutputFile) -> bool:
        return {"question", "model_prediction", "rate_score"} <= set(file.columns)

    def verdicts(self, file: OutputFile, row: Mapping[str, Any], columns: Columns) -> dict[str, Judgement]:
        verdicts = super().verdicts(file, row, columns)
        if "rate_score" not in verdicts:
            return verdicts
        judgement = verdicts.pop("rate_score")
        # Its score is 0 also where the judge's reply could not be parsed.
        if row.get("success") == 0:
            judgement = replace(judgement, is_correct=None)
        names = [name for name in file.wrapper if "_judge" in name]
        return verdicts | {names[0] if len(names) == 1 else "": judgement}


LAYOUT = AudioBenchOutputs()
