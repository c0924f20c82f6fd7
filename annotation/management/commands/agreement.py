from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.domain.figures import coefficient, percent
from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, split_pair
from annotation.services.accounts.access import COMMAND
from annotation.services.reporting import outside_ratings
from annotation.services.reporting.wording import estimate_line
from annotation.stats.alt_test import DEFAULT_EPSILON
from annotation.stats.ratings import Level


class Command(EarmarkCommand):
    help = "Print the agreement among ratings collected elsewhere"
    file_flags = ["--encoding", "--sheet"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="rows of item, rater and label, or one column for each rater")
        parser.add_argument("--level", choices=[level.value for level in Level], default=Level.NOMINAL.value)
        parser.add_argument("--judge", type=Path, metavar="FILE", help="one more rater, to test against the people")
        parser.add_argument(
            "--epsilon", type=float, default=DEFAULT_EPSILON, metavar="E", help="0.2 for experts, 0.1 for a crowd"
        )
        parser.add_argument(
            "--category", action="append", default=[], metavar="LABEL", help="each label on offer, in order"
        )
        parser.add_argument("--map", action="append", default=[], metavar="FIELD=COLUMN", help="item, rater or label")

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
        for name, estimate in result["agreement"].items():
            yield estimate_line(name, estimate, percent if name == "observed" else coefficient)
        yield f"Quote {result['lead']['title']}. {result['lead']['why']}"
        if test := result.get("alt_test"):
            yield test.get("reason") or (
                f"The judge {'passes' if test['passed'] else 'fails'} the alternative annotator test at epsilon "
                f"{test['epsilon']}: winning rate {test['winning_rate']:.2f}, advantage probability "
                f"{test['advantage_probability']:.2f}, against {counted(len(test['people']), 'person', 'people')}."
            )
            yield from filter(None, [test.get("note")])
        yield from filter(None, [result["caution"], *result["notes"]])
