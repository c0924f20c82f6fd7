from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from annotation.domain.errors import BadFile
from annotation.management.base import EarmarkCommand, Result, progress_bar
from annotation.services.accounts.access import COMMAND
from annotation.services.operations.backups.backing_up import contents_in_words
from annotation.services.operations.backups.restoring import restore


class Command(EarmarkCommand):
    help = "Restore a backup into an empty installation, on SQLite or PostgreSQL"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a zip that 'earmark backup' or the Backup page wrote")

    def run(self, **options: Any) -> Result:
        path = options["file"]
        try:
            file = path.open("rb")
        except OSError as error:
            raise BadFile(str(path), f"it cannot be read ({error.strerror}). Check the path.") from error
        with file, progress_bar() as progress:
            return asdict(restore(COMMAND, file, path.name, progress))

    def describe(self, result: Result) -> Iterator[str]:
        yield "The backup is restored. Links, tokens and passwords work as before. Staff must sign in again."
        yield from contents_in_words(result)
