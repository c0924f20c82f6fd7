from argparse import ArgumentParser
from typing import Any

from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_study
from annotation.services.accounts.access import COMMAND
from annotation.services.studies.people import person_called
from annotation.services.studies.planning.progress import SAID
from annotation.services.studies.quality import exclusion


class Command(EarmarkCommand):
    help = "Undo an exclusion, so that the person's answers count again"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's name")
        parser.add_argument("name", help="the person's name or participant id")
        parser.add_argument("--reason", default="", help="why you reinstate them; this is kept in the log")

    def run(self, **options: Any) -> Result:
        study = owned_study(options["study"])
        person = person_called(study.benchmark, options["name"])
        assignments = exclusion.reinstate(COMMAND, study, person.pk, options["reason"]).assignments
        return {
            "name": person.name,
            **{said: assignments.filter(SAID[said]).count() for said in ("answers", "surplus")},
        }

    def describe(self, result: Result) -> list[str]:
        answers = counted(result["answers"], "answer")
        return [
            f"{result['name']} is reinstated, with {answers} counted and {result['surplus']:,} stored as extra answers."
        ]
