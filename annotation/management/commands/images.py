from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from annotation.domain.errors import Refusal
from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, progress_bar
from annotation.management.encoding_flags import add_zip_encoding
from annotation.management.writing import add_overwrite
from annotation.models import Role
from annotation.services import log
from annotation.services.access import COMMAND, benchmark_for
from annotation.services.destinations import FileDestination
from annotation.services.images import regenerating


class Command(EarmarkCommand):
    help = "List the option images to regenerate, or take in new ones"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark")
        parser.add_argument("path", nargs="?", type=Path, help="a folder or a zip of new images")
        parser.add_argument("--list", type=Path, metavar="FILE", help="write the list to regenerate as CSV")
        parser.add_argument("--findings", action="store_true", help="also list blank, tiny, similar and missing images")
        add_zip_encoding(parser)
        add_overwrite(parser)

    def run(self, **options: Any) -> Result:
        benchmark, result = benchmark_for(COMMAND, options["benchmark"], Role.OWNER), {}
        if options["path"] and options["list"]:
            raise Refusal("Give new images or --list, and not both.")
        if options["path"]:
            with progress_bar() as progress:
                result = asdict(
                    regenerating.upload(COMMAND, benchmark, options["path"], progress, options["zip_encoding"])
                )
        rows = regenerating.rows_to_regenerate(COMMAND, benchmark, with_findings=options["findings"])
        if target := options["list"]:
            destination = FileDestination(target, "images", overwrite=options["overwrite"])
            log.record_export(COMMAND, benchmark, "The list of images to regenerate")
            destination.write([regenerating.as_csv(rows)])
            result["file"] = str(target)
        return result | {"to_regenerate": rows}

    def describe(self, result: Result) -> Iterator[str]:
        if "images" in result:
            yield f"Replaced {counted(result['images'], 'image')} in {counted(result['items'], 'item')}."
            if result["unchanged"]:
                yield f"Passed over {counted(result['unchanged'], 'file')} that the items have, or had before."
            yield from (f"  {name} was not used. {reason}" for name, reason in result["unused"].items())
        rows, where = result["to_regenerate"], f", listed in {result['file']}" if "file" in result else ""
        yield f"{counted(len(rows), 'image')} to regenerate{where}."
        for row in () if result.keys() & {"file", "images"} else rows:
            yield f"  {row['id']} {row['option']}: {row['path']} ({row['reasons'] or row['state']})"
