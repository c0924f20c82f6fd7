from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.management.base import EarmarkCommand, Result
from annotation.services.accounts.access import COMMAND
from annotation.services.exports import exporting, release_changes, releases


class Command(EarmarkCommand):
    help = "List how a release differs from the import or an earlier release"
    is_report = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark", help="the benchmark's name")
        parser.add_argument("--release", default="latest", metavar="N", help="the release's number (default: latest)")
        parser.add_argument(
            "--since",
            default="",
            metavar="N",
            help="what to compare with: a release's number, or import (default: the previous release)",
        )

    def run(self, **options: Any) -> Result:
        release = exporting.release_named(exporting.exportable(COMMAND, options["benchmark"]), options["release"])
        return release_changes.as_json(releases.compared(release, options["since"])[1])

    def describe(self, result: Result) -> Iterator[str]:
        yield "{added:,} added, {changed:,} changed ({rekeyed:,} with a different key), {removed:,} removed.".format(
            **result
        )
        for item in result["items"]:
            yield f"{item['id']}: {item['kind']}. {'; '.join(item['reasons'])}"
            for change in item["changes"]:
                yield "  {what}: {before!r} -> {after!r}".format(**change)
