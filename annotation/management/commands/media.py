from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_benchmark, progress_bar
from annotation.services.accounts.access import COMMAND
from annotation.services.imports import add_media
from annotation.services.items import browsing
from annotation.services.jobs import jobs
from annotation.services.operations import worker
from annotation.services.storage.bucket_sources import on_disk


class Command(EarmarkCommand):
    help = "Add the media files that are missing or broken in a benchmark"
    file_flags = ["--zip-encoding"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark", help="the benchmark's name")
        parser.add_argument(
            "path",
            nargs="?",
            help="a folder or a zip, on this machine or at s3://BUCKET/PATH. Without it, the files that could "
            "not be decoded are checked again",
        )
        parser.add_argument("--source", default="", metavar="NAME", help="the files are for, if several lack media")

    def run(self, **options: Any) -> Result:
        benchmark = owned_benchmark(options["benchmark"])
        with progress_bar() as progress:
            changed = 0
            if options["path"] is None:
                jobs.probe_again(COMMAND, benchmark)
            else:
                with on_disk(COMMAND, options["path"], progress) as path:
                    changed = add_media.add_media(
                        COMMAND, benchmark, path, progress, options["zip_encoding"], options["source"]
                    )
            worker.finish_probes(benchmark, progress)
        return {"changed": changed, "findings": browsing.finding_counts(benchmark)}

    def describe(self, result: Result) -> Iterator[str]:
        yield f"Added media to {counted(result['changed'], 'item')}."
        for code, items in result["findings"].items():
            yield f"  {code}: {counted(items, 'item')}"
