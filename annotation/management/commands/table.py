from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.domain.replies.scorers import SCORERS
from annotation.files.table_formats import SVG, TABLE_FORMATS
from annotation.management.base import EarmarkCommand, Result, owned_benchmark, printable
from annotation.management.selection_flags import add_selection, selection_from
from annotation.services.accounts.access import COMMAND
from annotation.services.paper.results import choices as by
from annotation.services.paper.results.grid import grid_of
from annotation.services.paper.results.layout import GridLayout
from annotation.services.paper.results.measures import measure_named, measures_of
from annotation.services.runs.leaderboard import BoardChoices, board_of


class Command(EarmarkCommand):
    help = "Print a table of models' and humans' results for a paper, or its plot"
    is_report = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        ways = f"{', '.join(by.TITLES)}, or a tag"
        parser.add_argument("benchmark", help="the benchmark's name")
        parser.add_argument("--rows", default=by.MODEL, metavar="X", help=f"what the rows are: {ways} (default: model)")
        parser.add_argument(
            "--columns", nargs="+", action="extend", default=[], metavar="Y", help="one or two of the same choices"
        )
        parser.add_argument(
            "--as", default="md", choices=[*TABLE_FORMATS, SVG], help="the format; svg is the plot (default: md)"
        )
        parser.add_argument(
            "--average",
            default="micro",
            choices=by.AVERAGES,
            help="micro weighs every item alike, and macro every column or row (default: micro)",
        )
        parser.add_argument(
            "--items",
            default=by.SAME_FOR_MODELS,
            choices=by.ITEM_RULES,
            help="count the items that every model answered (the default), those that the humans answered too, "
            "or all that each model answered",
        )
        parser.add_argument("--no-intervals", action="store_true", help="leave out the confidence intervals")
        parser.add_argument(
            "--model", action="append", default=[], metavar="NAME", help="show only this run or model; can be repeated"
        )
        parser.add_argument(
            "--without", action="append", default=[], metavar="NAME", help="leave out this run, or Humans; repeatable"
        )
        parser.add_argument(
            "--score", default="", metavar="NAME", help="show a judge's or a rating study's scores, as in gpt/fluency"
        )
        parser.add_argument("--scorer", default="", help=f"score every run with one of: {', '.join(SCORERS)}")
        parser.add_argument("--language", default="", help="count only what was asked in this language")
        parser.add_argument(
            "--present-keys",
            action="store_true",
            help="score by the present keys, and leave out dropped items; --status validated does this too",
        )
        add_selection(parser)

    def run(self, **options: Any) -> Result:
        selection = selection_from(options)
        by_present_keys = options["present_keys"] or by.needs_present_keys(selection)
        scoring = BoardChoices(options["scorer"], by_present_keys, options["language"], options["without"])
        board = board_of(COMMAND, owned_benchmark(options["benchmark"]), scoring)
        given = {name: options[name] for name in ("rows", "columns", "average", "items")}
        choices = by.TableChoices(**given, selection=selection, models=options["model"])
        grid = grid_of(board, measure_named(list(measures_of(board)), options["score"]), choices)
        layout = GridLayout(grid, has_intervals=not options["no_intervals"])
        return layout.to_json() | {"text": layout.written(options["as"])}

    def describe(self, result: Result) -> Iterator[str]:
        # Apart from the table, which may be going into a file.
        for note in result["notes"]:
            self.stderr.write(printable(note), style_func=str)
        yield result["text"].removesuffix("\n")
