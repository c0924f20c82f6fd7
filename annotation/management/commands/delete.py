import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from annotation.domain.errors import Refusal
from annotation.management.base import EarmarkCommand, Result, owned_benchmark, owned_study
from annotation.services.accounts.access import COMMAND
from annotation.services.operations import deleting


class Command(EarmarkCommand):
    help = "Permanently delete a study or a benchmark"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("what", choices=["study", "benchmark"], help="what to delete")
        parser.add_argument("name", help="the name of the study or benchmark")
        parser.add_argument(
            "--confirm",
            default="",
            metavar="NAME",
            help="the name again; this is needed if answers, releases or runs would be lost",
        )
        parser.add_argument("--dry-run", action="store_true", help="show what would be lost, and delete nothing")

    def run(self, **options: Any) -> Result:
        find = owned_study if options["what"] == "study" else owned_benchmark
        target, typed = find(options["name"]), options["confirm"]
        loss = deleting.loss_of(COMMAND, target)
        result = {"name": target.name, "deleted": False, **asdict(loss)}
        if options["dry_run"]:
            return result
        if loss.at_stake and not typed:
            warning = "\n".join(self.describe(result))
            if not sys.stdin.isatty():
                raise Refusal(f"{warning}\nNothing was deleted. To go ahead, give the name again with --confirm.")
            print(f"{warning}\nType its name to go ahead: ", end="", file=sys.stderr, flush=True)
            with suppress(EOFError):
                typed = input()
        loss = deleting.delete(COMMAND, target, typed)
        return result | asdict(loss) | {"deleted": True, "files_cleared": deleting.clear_files()}

    def describe(self, result: Result) -> Iterator[str]:
        yield f"Deleted {result['name']}, with:" if result["deleted"] else f"Deleting {result['name']} would lose:"
        yield from (f"  {words}" for words in result["lost"])
        yield "What stays:"
        yield from (f"  {words}" for words in result["kept"])
        if not result.get("files_cleared", True):
            yield ("The file store is busy or cannot be reached, so the scheduler will remove the media files later.")
