from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_study
from annotation.services.accounts.access import COMMAND
from annotation.services.studies.people import person_called
from annotation.services.studies.planning import staffing
from annotation.services.studies.quality import exclusion


class Command(EarmarkCommand):
    help = "Stop counting a person's answers in a study, so that others answer those items"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's name")
        parser.add_argument("name", help="the person's name or participant id")
        parser.add_argument(
            "--reason", required=True, help="why you exclude them; this is shown with the study's results"
        )

    def run(self, **options: Any) -> Result:
        study = owned_study(options["study"])
        person = person_called(study.benchmark, options["name"])
        enrolment = exclusion.exclude(COMMAND, study, person.pk, options["reason"])
        return {
            "name": person.name,
            "answers": enrolment.assignments.filter(withdrawn__isnull=False).count(),
            "decided": list(exclusion.decided_with(enrolment).values_list("source_id", flat=True)),
            "people_needed": staffing.people_needed(study),
        }

    def describe(self, result: Result) -> Iterator[str]:
        yield f"{result['name']} is excluded. No longer counted: {counted(result['answers'], 'answer')}."
        if result["decided"]:
            yield f"Decisions on items that they had answered still stand: {', '.join(result['decided'])}"
        if result["people_needed"]:
            yield f"To finish, the study needs {counted(result['people_needed'], 'more person', 'more people')}."
