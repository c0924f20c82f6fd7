from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from annotation.management.base import EarmarkCommand, Result, progress_bar
from annotation.services.accounts.access import COMMAND
from annotation.services.operations.backups.backing_up import back_up, contents_in_words


class Command(EarmarkCommand):
    help = "Back up the database and all media to one zip, while people keep working"
    needs_derived_data = False
    file_flags = ["--overwrite"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="the zip to write; an earlier backup with this name is replaced")
        parser.add_argument(
            "--skip-missing", action="store_true", help="continue even if a stored media file is lost or damaged"
        )

    def run(self, **options: Any) -> Result:
        path = options["file"]
        with progress_bar() as progress:
            contents = back_up(
                COMMAND, path, progress, skip_missing=options["skip_missing"], overwrite=options["overwrite"]
            )
        return {"file": str(path), "bytes": path.stat().st_size, **asdict(contents)}

    def describe(self, result: Result) -> Iterator[str]:
        yield f"Wrote {result['file']}. It holds unpublished answer keys, so keep it private."
        yield from contents_in_words(result)
