from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.domain.text import counted
from annotation.formats import all_formats
from annotation.management.base import EarmarkCommand, Result, progress_bar
from annotation.models import Role
from annotation.services import importing, worker
from annotation.services.access import COMMAND, benchmark_for


class Command(EarmarkCommand):
    help = "Import a benchmark from a data file, a folder or a zip"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--name", required=True, help="what to call the benchmark")
        parser.add_argument("--media", type=Path, help="the folder or zip with its media (default: beside the file)")
        parser.add_argument("--format", default="", help=f"{' or '.join(all_formats())} (default: detected)")
        parser.add_argument("--language", default="en", help="of items that name none (default: en)")
        parser.add_argument("--dry-run", action="store_true", help="report what would be found, and store nothing")

    def run(self, **options: Any) -> Result:
        choices = importing.ImportChoices(options["name"], options["format"], options["language"], options["dry_run"])
        with progress_bar() as progress:
            result = importing.import_path(COMMAND, choices, options["path"], options["media"], progress)
            if not choices.dry_run:
                benchmark = benchmark_for(COMMAND, choices.name, Role.OWNER)
                worker.finish_probes(benchmark, progress)
                result = importing.summary(benchmark)
        return result | {"dry_run": choices.dry_run}

    def describe(self, result: Result) -> Iterator[str]:
        verb = "Would import" if result["dry_run"] else "Imported"
        yield f"{verb} {counted(result['items'], 'item')} in the {result['format']} format."
        for code, items in result["findings"].items():
            yield f"  {code}: {counted(items, 'item')}"
        if "missing-media" in result["findings"]:
            remedy = "--media FOLDER" if result["dry_run"] else "earmark media BENCHMARK FOLDER"
            yield f"To supply the missing files: {remedy}"
