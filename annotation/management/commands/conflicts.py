from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_benchmark
from annotation.services.accounts.access import COMMAND
from annotation.services.imports import version_conflicts


class Command(EarmarkCommand):
    help = "List the edits that conflict with a new version of the file, or settle them all"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark", help="the benchmark's name")
        parser.add_argument(
            "--take",
            choices=["edit", "file"],
            help="settle all conflicts: 'edit' keeps the edits made in Earmark, and 'file' takes the file's version",
        )

    def run(self, **options: Any) -> Result:
        benchmark, take = owned_benchmark(options["benchmark"]), options["take"]
        settled = version_conflicts.settle_all(COMMAND, benchmark, take_file=take == "file") if take else 0
        conflicts = [
            {"id": item.source_id, "changes": list(map(asdict, changes))}
            for item, changes in version_conflicts.open_clashes(benchmark)
        ]
        return {"settled": settled, "conflicts": conflicts}

    def describe(self, result: Result) -> Iterator[str]:
        if result["settled"]:
            yield f"Settled {counted(result['settled'], 'conflict')}."
        for conflict in result["conflicts"]:
            yield conflict["id"]
            for change in conflict["changes"]:
                yield "  {what}: {before!r} in Earmark, {after!r} in the file".format(**change)
        yield "To settle them all, add --take edit or --take file." if result["conflicts"] else "No conflict is open."
