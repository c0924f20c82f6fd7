from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.domain.errors import BadFile
from annotation.domain.text import counted
from annotation.formats.worklists import KINDS
from annotation.management.base import EarmarkCommand, Result, owned_benchmark
from annotation.services.accounts import log
from annotation.services.accounts.access import COMMAND
from annotation.services.storage.destinations import FileDestination
from annotation.services.translations.translation_worklists import STATES, USUAL_STATES, worklist


class Command(EarmarkCommand):
    help = "Write a worklist: a file of the items that need a translator. Add it back with 'earmark translations'"
    file_flags = ["--overwrite"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark", help="the benchmark's name")
        parser.add_argument(
            "--language",
            required=True,
            help="the language's code, such as de. It does not need to have translations yet",
        )
        parser.add_argument("--to", type=Path, required=True, metavar="FILE", help="the .csv or .jsonl file to write")
        parser.add_argument(
            "--state",
            action="append",
            choices=list(STATES),
            help="include items whose translation is in this state (stale means outdated). "
            f"May be repeated (default: {', '.join(USUAL_STATES)})",
        )

    def run(self, **options: Any) -> Result:
        benchmark, path = owned_benchmark(options["benchmark"]), options["to"]
        kind = path.suffix.lower().lstrip(".")
        if kind not in KINDS:
            raise BadFile(str(path), "its name must end in .csv or .jsonl.")
        destination = FileDestination(path, "worklist", overwrite=options["overwrite"])
        listed = worklist(COMMAND, benchmark, options["language"], options["state"] or USUAL_STATES, kind)
        log.record_export(COMMAND, benchmark, f"The list to translate, {listed.name}")
        destination.write([listed.data])
        return {"file": str(path), "items": sum(listed.states.values()), "states": listed.states}

    def describe(self, result: Result) -> Iterator[str]:
        yield f"Wrote {counted(result['items'], 'item')} to {result['file']}."
        yield from (f"  {state}: {counted(items, 'item')}" for state, items in result["states"].items())
