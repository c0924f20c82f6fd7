import shutil
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.domain.errors import BadFile, Refusal
from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result
from annotation.models import Role
from annotation.services import log, paper
from annotation.services.access import COMMAND, benchmark_for, study_for


class Command(EarmarkCommand):
    help = "Write a zip of tables, figures, a methods paragraph and the raw answers"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", nargs="?")
        parser.add_argument("--benchmark", metavar="B", help="all of its studies, in place of one")
        parser.add_argument(
            "--to", type=Path, required=True, metavar="PATH", help="a zip file, or a folder to put it in"
        )
        parser.add_argument("--names", action="store_true", help="people's names in place of pseudonyms")

    def run(self, **options: Any) -> Result:
        study, benchmark, target = options["study"], options["benchmark"], options["to"]
        if (study is None) == (benchmark is None):
            raise Refusal("Name either a study or a --benchmark.")
        subject = (
            study_for(COMMAND, study, Role.OWNER)
            if benchmark is None
            else benchmark_for(COMMAND, benchmark, Role.OWNER)
        )
        found = paper.paper_on(COMMAND, subject, with_names=options["names"])
        files = found.files()
        log.record_paper_export(COMMAND, subject, with_names=options["names"])
        target = target if target.suffix.lower() == ".zip" else target / found.name
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with paper.zipped(files) as archive, target.open("wb") as file:
                shutil.copyfileobj(archive, file)
        except OSError as error:
            raise BadFile(str(target), f"it cannot be written ({error.strerror}). Choose another --to.") from error
        return {"zip": str(target), "files": list(files), "methods": [chapter.methods for chapter in found.chapters]}

    def describe(self, result: Result) -> Iterator[str]:
        yield from (f"{paragraph}\n" for paragraph in result["methods"])
        yield f"Wrote {counted(len(result['files']), 'file')} to {result['zip']}."
