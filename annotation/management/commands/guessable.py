from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.domain.figures import p_value, points
from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_benchmark
from annotation.management.review_flags import add_review_flags, review_if_asked, review_lines
from annotation.services.accounts.access import COMMAND
from annotation.services.db.consistent_reads import read_one_moment
from annotation.services.reporting.wording import estimate_line
from annotation.services.runs import guessable
from annotation.services.runs.no_audio import no_audio_scores
from annotation.services.runs.suspects import USUAL_TOP


class Command(EarmarkCommand):
    help = "List the items that models and people get right without hearing the audio"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark", help="the benchmark's name")
        add_review_flags(parser, "guessable")

    def run(self, **options: Any) -> Result:
        benchmark = owned_benchmark(options["benchmark"])
        scores, found = read_one_moment(
            lambda: (no_audio_scores(COMMAND, benchmark), guessable.guessable_in(COMMAND, benchmark))
        )
        result: Result = {
            "scores": [score.to_json() for score in scores],
            "tried": found.tried,
            "above_chance": found.above_chance,
            "across_orders": found.across_orders,
            "items": [item.to_json() for item in found.items],
        }
        return result | review_if_asked(options, benchmark, guessable.review_guessable)

    def describe(self, result: Result) -> Iterator[str]:
        if not result["tried"]:
            yield "Nobody has answered these items without their audio. Ask a model with --inputs none --orders 4."
            return
        for score in result["scores"]:
            yield estimate_line(f"{score['label']} ({score['variant']})", score["accuracy"])
            yield estimate_line("  Percentage points above chance", score["above_chance"], points)
        yield (
            f"Of {counted(result['tried'], 'item')} tried without audio, {len(result['items']):,} had mostly right "
            f"answers. Above chance: {result['above_chance']:,}. Right in several option orders, but for too few "
            f"models or people to rule out luck: {result['across_orders']:,}."
        )
        if any(item["simulated"] for item in result["items"]):
            yield "Some of the answers are simulated."
        for item in result["items"][:USUAL_TOP]:
            sides = [
                f"{n} {item[n]['right']} of {item[n]['tries']} right" for n in ("models", "people") if item[n]["tries"]
            ]
            test = [] if item["p"] is None else [p_value(item["p"])]
            yield f"  {item['id']}: {guessable.EVIDENCE[item['evidence']].lower()} ({', '.join(sides + test)})"
        if len(result["items"]) > USUAL_TOP:
            yield "These are the items with the strongest evidence. Add --json to list all of them."
        yield from review_lines(result)
