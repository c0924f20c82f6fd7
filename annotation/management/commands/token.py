from argparse import ArgumentParser
from typing import Any

from annotation.management.base import EarmarkCommand, Result, owned_benchmark
from annotation.services.accounts import credentials
from annotation.services.accounts.access import COMMAND


class Command(EarmarkCommand):
    help = "Print a new API token: an admin token, or a read-only token for one benchmark"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--benchmark", help="make a read-only token that can only download this benchmark's exports"
        )

    def run(self, **options: Any) -> Result:
        # An empty name, as from an unset shell variable, must not yield an admin's token.
        name = options["benchmark"]
        benchmark = None if name is None else owned_benchmark(name)
        return {"token": credentials.issue_token(COMMAND, benchmark)}

    def describe(self, result: Result) -> list[str]:
        return [result["token"]]
