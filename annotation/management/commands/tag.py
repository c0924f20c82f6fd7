from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_benchmark, progress_bar, split_pair
from annotation.management.selection_flags import add_selection, selection_from
from annotation.services.accounts.access import COMMAND
from annotation.services.items import selecting, tagging, unheld_tags


class Command(EarmarkCommand):
    help = "Set a tag on a benchmark's items, or on the selected ones"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark", help="the benchmark's name")
        parser.add_argument(
            "tag", metavar="TAG=VALUE", help="the tag to set, such as topic=birds; TAG= removes the tag"
        )
        parser.add_argument("--reason", default="", help="why you change the tag; this is kept in each item's history")
        add_selection(parser)

    def run(self, **options: Any) -> Result:
        benchmark, selection = owned_benchmark(options["benchmark"]), selection_from(options)
        selecting.require_known(benchmark, selection)
        items = selecting.selected(benchmark, selection)
        name, values = tagging.plan_tag(COMMAND, benchmark, items, *split_pair(options["tag"], "TAG=VALUE"))
        with progress_bar() as progress:
            changed = tagging.set_tag(COMMAND, benchmark, name, values, options["reason"], progress)
        unchanged = sum(map(len, values.values())) - changed
        return {"changed": changed, "unchanged": unchanged, "notes": unheld_tags.notes_on(benchmark, [name])}

    def describe(self, result: Result) -> Iterator[str]:
        yield f"Changed the tag on {counted(result['changed'], 'item')}."
        if result["unchanged"]:
            yield f"{counted(result['unchanged'], 'item')} needed no change."
        yield from result["notes"]
