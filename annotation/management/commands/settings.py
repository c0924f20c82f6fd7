from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.domain.text import counted
from annotation.files.text import read_text
from annotation.management.base import EarmarkCommand, Result, owned_study
from annotation.models import Study
from annotation.services.accounts.access import COMMAND
from annotation.services.studies.planning import staffing, studies
from annotation.services.studies.planning.progress import filling_of


class Command(EarmarkCommand):
    help = "Change a study's number of answers per item, its state or its instructions"
    file_flags = ["--encoding"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's name")
        parser.add_argument("--answers", type=int, metavar="N", help="the new number of answers per item")
        parser.add_argument("--state", choices=Study.State.values, help="people can answer only while it is open")
        parser.add_argument(
            "--instructions", type=Path, metavar="FILE", help="a file with the annotators' instructions, in Markdown"
        )

    def run(self, **options: Any) -> Result:
        study = owned_study(options["study"])
        text = options["instructions"] and read_text(options["instructions"], options["encoding"])
        studies.change_study(COMMAND, study, state=options["state"], answers=options["answers"], instructions=text)
        return {
            "answers_per_item": study.answers_wanted,
            "state": study.state,
            "answers": filling_of(study).answers,
            "people_needed": staffing.shortage_of(study).people,
        }

    def describe(self, result: Result) -> Iterator[str]:
        yield f"The study is {result['state']}, and asks for {counted(result['answers_per_item'], 'answer')} per item."
        yield f"It has {counted(result['answers'], 'counted answer')}."
        if result["people_needed"]:
            yield f"To finish, it needs {counted(result['people_needed'], 'more person', 'more people')}."
