from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.domain.figures import coefficient
from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_benchmark
from annotation.management.review_flags import add_review_flags, review_if_asked, review_lines
from annotation.services.accounts.access import COMMAND
from annotation.services.db.consistent_reads import read_one_moment
from annotation.services.runs import suspects


class Command(EarmarkCommand):
    help = "List the items whose answer key is most likely to be wrong"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark", help="the benchmark's name")
        add_review_flags(parser, "suspects")

    def run(self, **options: Any) -> Result:
        benchmark = owned_benchmark(options["benchmark"])
        items = read_one_moment(lambda: [suspect.to_json() for suspect in suspects.suspects_of(COMMAND, benchmark)])
        return {"items": items} | review_if_asked(options, benchmark, suspects.review_top)

    def describe(self, result: Result) -> Iterator[str]:
        doubted = [item for item in result["items"] if item["margin"] > 0]
        voted = counted(len(result["items"]), "item")
        yield f"Of {voted} with votes, {len(doubted):,} had more votes for another option than for the key."
        if not result["items"]:
            yield "To get votes, import a run with 'earmark outputs', or start a human baseline."
        if any(item["simulated"] for item in result["items"]):
            yield "Some of the votes are simulated."
        if doubted:
            yield "Each line begins with the margin against the key, up to 1. To check the items, add --review N."
        for item in doubted[: suspects.USUAL_TOP]:
            sides = "; ".join(
                f"among {name} {coefficient(side['margin'])}, from {counted(side['votes'], 'vote')}"
                for name in ("people", "models")
                if (side := item[name])["votes"]
            )
            options = f"key: {item['key']}; strongest other option: {item['rival']}"
            yield f"{coefficient(item['margin'])}  {item['id']}  {options}  ({sides})"
        if len(doubted) > suspects.USUAL_TOP:
            yield "These are the most suspect items. Add --json to list all of them."
        yield from review_lines(result)
