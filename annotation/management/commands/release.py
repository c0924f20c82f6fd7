from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_benchmark, progress_bar
from annotation.management.selection_flags import add_selection, selection_from
from annotation.services.accounts.access import COMMAND
from annotation.services.exports import releases
from annotation.services.operations import worker


class Command(EarmarkCommand):
    help = "Save the validated items as a numbered release that never changes"

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = ", ".join(releases.requirable_kinds())
        parser.add_argument("benchmark", help="the benchmark's name")
        parser.add_argument(
            "--require",
            action="append",
            default=[],
            metavar="KIND",
            help=f"release only items that passed this kind of review: {kinds}; may be repeated",
        )
        parser.add_argument(
            "--language",
            action="append",
            default=[],
            metavar="L",
            help="release only items that are validated in this language; may be repeated",
        )
        parser.add_argument(
            "--licence", "--license", help="the licence, such as cc-by-4.0 (default: that of the last release)"
        )
        parser.add_argument(
            "--credit", help="who made the benchmark, and what to cite (default: as in the last release)"
        )
        parser.add_argument("--note", default="", help="a sentence about this release, for its dataset card")
        add_selection(parser)

    def run(self, **options: Any) -> Result:
        texts = {name: options[name] for name in ("licence", "credit", "note")}
        plan = releases.ReleasePlan(options["require"], options["language"], selection=selection_from(options), **texts)
        job = releases.start_release(COMMAND, owned_benchmark(options["benchmark"]), plan)
        with progress_bar() as progress:
            return worker.finish(job, progress)

    def describe(self, result: Result) -> Iterator[str]:
        yield f"Release {result['release']} has {counted(result['items'], 'item')}."
        for reason, items in result["left_out"].items():
            yield f"  left out, {reason}: {counted(items, 'item')}"
