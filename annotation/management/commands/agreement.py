from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, split_pair
from annotation.management.figures import LEGEND, agreement_lines
from annotation.services.accounts.access import COMMAND
from annotation.services.reporting import outside_ratings
from annotation.stats.alt_test import DEFAULT_EPSILON
from annotation.stats.ratings import Level


class Command(EarmarkCommand):
    help = "Compute agreement for a file of ratings that were collected outside Earmark"
    file_flags = ["--encoding", "--sheet"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "file", type=Path, help="a table with the columns item, rater and label, or with one column for each rater"
        )
        parser.add_argument(
            "--level",
            choices=[level.value for level in Level],
            default=Level.NOMINAL.value,
            help="the kind of rating: categories, ranks, numbers or amounts (default: nominal)",
        )
        parser.add_argument(
            "--judge",
            type=Path,
            metavar="FILE",
            help="a judge's ratings, to test whether the judge could replace a person",
        )
        parser.add_argument(
            "--epsilon",
            type=float,
            default=DEFAULT_EPSILON,
            metavar="E",
            help="how much better than the judge a person may be: 0.2 for experts (the default), 0.1 for a crowd",
        )
        parser.add_argument(
            "--category",
            action="append",
            default=[],
            metavar="LABEL",
            help="a possible label; repeat it for every label, in order (default: the labels in the file)",
        )
        parser.add_argument(
            "--map",
            action="append",
            default=[],
            metavar="FIELD=COLUMN",
            help="name the column for item, rater or label, as in rater=worker",
        )

    def run(self, **options: Any) -> Result:
        columns = defaultdict(list)
        for pair in options["map"]:
            role, column = split_pair(pair, "FIELD=COLUMN")
            columns[role].append(column)
        reading = outside_ratings.RatingsChoices(
            Level(options["level"]),
            options["category"],
            dict(columns),
            *(options[name] for name in ("epsilon", "encoding", "sheet")),
        )
        return outside_ratings.analyse(COMMAND, options["file"], reading, options["judge"]).to_json()

    def describe(self, result: Result) -> Iterator[str]:
        yield ", ".join(counted(result[f"{noun}s"], noun) for noun in ("item", "rater", "rating"))
        yield from agreement_lines(result)
        yield f"The coefficient to report is {result['lead']['title']}. {result['lead']['why']}"
        if test := result.get("alt_test"):
            yield test.get("reason") or (
                f"The judge {'passes' if test['passed'] else 'fails'} the alternative annotator test at epsilon "
                f"{test['epsilon']}: winning rate {test['winning_rate']:.2f}, advantage probability "
                f"{test['advantage_probability']:.2f}, against {counted(len(test['people']), 'person', 'people')}."
            )
            yield from filter(None, [test.get("note")])
        yield from filter(None, [result["caution"], *result["notes"], LEGEND])
