"""The flags with which a command that ranks items also makes a review of the first of them."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from annotation.domain.text import counted
from annotation.management.base import Result
from annotation.models import Benchmark, Study
from annotation.services.accounts.access import COMMAND, Actor


def add_review_flags(parser: ArgumentParser, suffix: str) -> None:
    parser.add_argument("--review", type=int, metavar="N", help="make an item review of the first N items in the list")
    parser.add_argument("--name", default="", help=f"the name of that review (default: BENCHMARK-{suffix})")
    parser.add_argument("--answers", type=int, default=1, help="reviewers per item in that review (default: 1)")


def review_if_asked(
    options: Mapping[str, Any], benchmark: Benchmark, review: Callable[[Actor, Benchmark, int, str, int], Study]
) -> Result:
    """Make the review that the flags ask for, if any, and return what the command's result says of it."""
    if options["review"] is None:
        return {}
    study = review(COMMAND, benchmark, options["review"], options["name"], options["answers"])
    return {"study": study.name, "units": study.units.count()}


def review_lines(result: Result) -> Iterator[str]:
    if "study" in result:
        yield f"Made the study {result['study']} of {counted(result['units'], 'item')}."
