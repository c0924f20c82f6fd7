from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.domain.figures import p_value, points
from annotation.domain.replies.scorers import SCORERS
from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_benchmark
from annotation.management.figures import direction_lines, official_lines
from annotation.services.accounts.access import COMMAND
from annotation.services.reporting.wording import estimate_line
from annotation.services.runs.leaderboard import BoardChoices, board_of
from annotation.services.runs.leaderboard_json import board_json


class Command(EarmarkCommand):
    help = "Compare people and models on the same items"
    is_report = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark")
        parser.add_argument("--by", default="", metavar="TAG", help="break the figures down by this tag")
        parser.add_argument("--language", default="", help="only what was asked in this language")
        parser.add_argument("--scorer", default="", help=f"{', '.join(SCORERS)} (default: each run's own)")
        parser.add_argument("--against", default="", metavar="NAME", help="for differences (default: People)")
        parser.add_argument("--without", action="append", default=[], metavar="NAME", help="leave this one out")
        parser.add_argument("--present-keys", action="store_true", help="score by today's keys, without dropped items")

    def run(self, **options: Any) -> Result:
        given = {name: options[name] for name in ("scorer", "language", "without", "against")}
        choices = BoardChoices(**given, by_present_keys=options["present_keys"], tag=options["by"])
        return board_json(board_of(COMMAND, owned_benchmark(options["benchmark"]), choices))

    def describe(self, result: Result) -> Iterator[str]:
        if not result["entrants"] and not result["variants"]:
            yield "Nobody has answered yet. Import a run with earmark outputs, or start a baseline."
            return
        yield f"{counted(result['shared_items'], result['shared_noun'])} answered by all."
        if result["changed_between"]:
            yield f"{result['changed_between']:,} more changed between their answers. Try --present-keys."
        for row in result["entrants"]:
            yield ""
            yield estimate_line(row["label"], row["accuracy"])
            if row["accuracy_on_all"] != row["accuracy"]:
                yield estimate_line("  on all it answered", row["accuracy_on_all"])
            yield from official_lines(row)
            if row["difference"]:
                yield estimate_line(f"  minus {result['against']}", row["difference"], points)
            for part in result["by_tag"] + result["by_language"] * (len(result["by_language"]) > 1):
                if row["name"] in part["accuracy"]:
                    yield estimate_line(f"  {part['value'] or '(none)'}", part["accuracy"][row["name"]])
            if mean := result["mean_of_tag_values"].get(row["name"]):
                yield estimate_line(f"  mean over {result['tag']}", mean)
            yield from direction_lines(row)
            if (bias := row["position_bias"]) and bias["chi_square"] is not None:
                yield f"  position bias: chi-square {bias['chi_square']:.2f} on {bias['df']} df, {p_value(bias['p'])}"
        for row in result["variants"]:
            yield ""
            yield estimate_line(f"{row['label']}: {row['protocol']}", row["accuracy"])
            yield from official_lines(row)
            yield estimate_line("  minus asked in full", row["difference_from_whole"], points)
            if row["difference_from_people"]:
                yield estimate_line("  minus people asked so", row["difference_from_people"], points)
        moves = result["imported_to_validated"]
        validated = f"release {moves['release']}" if moves["release"] else "validated now"
        for row in moves["entrants"]:
            yield ""
            yield estimate_line(f"{row['label']}: as imported", row["imported"])
            yield estimate_line(f"  {validated}", row["validated"])
            yield estimate_line("  moved", row["change"], points)
