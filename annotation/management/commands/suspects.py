from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.domain.figures import coefficient
from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_benchmark
from annotation.services.accounts.access import COMMAND
from annotation.services.db.consistent_reads import read_one_moment
from annotation.services.runs import suspects


class Command(EarmarkCommand):
    help = "List the items whose key is likeliest to be wrong"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark")
        parser.add_argument("--review", type=int, metavar="N", help="make an item-review study of the first N")
        parser.add_argument("--name", default="", help="of that study (default: BENCHMARK-suspects)")
        parser.add_argument("--answers", type=int, default=1, help="for each of its items (default: 1)")

    def run(self, **options: Any) -> Result:
        benchmark = owned_benchmark(options["benchmark"])
        items = read_one_moment(lambda: [suspect.to_json() for suspect in suspects.suspects_of(COMMAND, benchmark)])
        result: Result = {"items": items}
        if options["review"] is not None:
            study = suspects.review_top(COMMAND, benchmark, options["review"], options["name"], options["answers"])
            result |= {"study": study.name, "units": study.units.count()}
        return result

    def describe(self, result: Result) -> Iterator[str]:
        doubted = [item for item in result["items"] if item["margin"] > 0]
        yield f"Of {counted(len(result['items']), 'item')} with votes, {len(doubted):,} have more for another option."
        if not result["items"]:
            yield "Import a run with earmark outputs, or start a baseline."
        if any(item["simulated"] for item in result["items"]):
            yield "Some of the votes are simulated."
        for item in doubted[: suspects.USUAL_TOP]:
            sides = ", ".join(
                f"{name} {coefficient(side['margin'])} of {side['votes']:,}"
                for name in ("people", "models")
                if (side := item[name])["votes"]
            )
            yield f"{coefficient(item['margin'])}  {item['id']}  key {item['key']}; rival {item['rival']}  ({sides})"
        if len(doubted) > suspects.USUAL_TOP:
            yield "--json lists them all."
        if "study" in result:
            yield f"Made the study {result['study']} of {counted(result['units'], 'item')}."
