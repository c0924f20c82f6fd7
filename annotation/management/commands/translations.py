from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from annotation.domain.text import counted
from annotation.management.base import EarmarkCommand, Result, owned_benchmark, progress_bar
from annotation.services.accounts.access import COMMAND
from annotation.services.translations.translation_browsing import grid_of
from annotation.services.translations.translation_uploads import UploadChoices, import_translations

_EXAMPLES = 10
_SET_ASIDE = {
    "kept_edits": "Kept a reviewer's edit (--overwrite-edits replaces it)",
    "kept_accepted": "Kept an accepted translation (--replace-accepted replaces it)",
    "outdated": "Outdated, because the source text has changed (--as-current treats it as up to date)",
    "unmatched": "No item has the id",
}


class Command(EarmarkCommand):
    help = "Add a file of translations to a benchmark, or show the progress of each language"
    file_flags = ["--encoding", "--zip-encoding", "--sheet"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("benchmark", help="the benchmark's name")
        parser.add_argument(
            "file",
            type=Path,
            nargs="?",
            help="a filled-in worklist, a translated copy of the benchmark's file, or a table with the columns id, "
            "question and choices. Without a file, the command shows each language's progress",
        )
        parser.add_argument(
            "--language",
            default="",
            help="the language's code, such as de. Not needed if the file names it, as a column question_de does",
        )
        parser.add_argument(
            "--source", default="", metavar="NAME", help="the source that the file translates, if there are several"
        )
        parser.add_argument("--dry-run", action="store_true", help="report what would change, and store nothing")
        parser.add_argument(
            "--overwrite-edits", action="store_true", help="also replace translations that reviewers have edited"
        )
        parser.add_argument(
            "--replace-accepted",
            action="store_true",
            help="also replace accepted translations, which then need a new review",
        )
        parser.add_argument(
            "--as-current",
            action="store_true",
            help="treat every row as up to date, even if its source text has changed",
        )
        parser.add_argument(
            "--confirm",
            default="",
            metavar="NAME",
            help="repeat the benchmark's name to confirm a file that replaces most of the accepted translations",
        )

    def run(self, **options: Any) -> Result:
        benchmark = owned_benchmark(options["benchmark"])
        result: Result = {}
        if options["file"]:
            choices = UploadChoices(**{field.name: options[field.name] for field in fields(UploadChoices)})
            with progress_bar() as progress:
                result = import_translations(COMMAND, benchmark, options["file"], choices, progress)
        states = {row.language: {state.value: n for state, n in row.states.items() if n} for row in grid_of(benchmark)}
        return result | {"states": states, "dry_run": options["dry_run"]}

    def describe(self, result: Result) -> Iterator[str]:
        if "translations" not in result:
            for language, states in result["states"].items():
                yield f"{language}: {', '.join(f'{count:,} {state}' for state, count in states.items())}"
            if not result["states"]:
                yield "There are no translations yet. Add a file of them: earmark translations BENCHMARK FILE"
            return
        counts = ", ".join(f"{result[fate]:,} {fate}" for fate in ("added", "changed", "unchanged"))
        yield f"Read {counted(result['translations'], 'translation')} into {', '.join(result['languages'])}: {counts}."
        if result["empty"]:
            yield f"Skipped {counted(result['empty'], 'empty row')}."
        for fate, meaning in _SET_ASIDE.items():
            if result[fate]:
                shown = result["listed"][fate][: None if fate == "kept_edits" else _EXAMPLES]
                named = (row["id"] + f" ({row['language']})" * (len(result["languages"]) > 1) for row in shown)
                rest = f" and {result[fate] - len(shown):,} more" if result[fate] > len(shown) else ""
                yield f"{meaning}: {', '.join(named)}{rest}"
        yield from result["notes"]
        yield from (f"  {code}: {counted(items, 'item')}" for code, items in result["findings"].items())
        if result.get("warning"):
            yield f"{result['warning']} To apply it, give the benchmark's name again with --confirm."
        if result["dry_run"]:
            yield "This was a dry run. Nothing was stored."
