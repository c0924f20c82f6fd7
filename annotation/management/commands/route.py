from argparse import ArgumentParser
from typing import Any

from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_study, split_pair
from annotation.services.accounts.access import COMMAND
from annotation.services.studies.planning import staffing, studies


class Command(EarmarkCommand):
    help = "Set a routing rule, which reserves the items with one tag for certain annotators"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's name")
        parser.add_argument("tag", metavar="TAG=VALUE", help="the tag of the items, such as task=music")
        parser.add_argument(
            "names",
            nargs="*",
            metavar="NAME",
            help="the annotators who get these items; give no name to remove the rule",
        )

    def run(self, **options: Any) -> Result:
        study = owned_study(options["study"])
        items = studies.set_route(COMMAND, study, *split_pair(options["tag"], "TAG=VALUE"), options["names"])
        return {"items": items, "people": options["names"], "people_needed": staffing.people_needed(study)}

    def describe(self, result: Result) -> list[str]:
        return [f"{counted(result['items'], 'item')} will go to {', '.join(result['people']) or 'everyone'}."]
