from argparse import ArgumentParser
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from annotation.domain.errors import Refusal
from annotation.management.base import EarmarkCommand, Result, owned_benchmark
from annotation.services.accounts import log
from annotation.services.accounts.access import COMMAND
from annotation.services.storage.destinations import FileDestination


class Command(EarmarkCommand):
    help = "Print the log of decisions, exclusions, edits, exports and deletions"
    file_flags = ["--overwrite"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "benchmark", nargs="?", help="the benchmark's name (default: all benchmarks, including deleted ones)"
        )
        parser.add_argument("--action", default="", choices=log.Action.values, help="only entries of this kind")
        parser.add_argument(
            "--search", default="", metavar="TEXT", help="only entries with this text in a name, an item id or a reason"
        )
        parser.add_argument(
            "--since", type=date.fromisoformat, metavar="YYYY-MM-DD", help="only entries from this day on"
        )
        parser.add_argument(
            "--until", type=date.fromisoformat, metavar="YYYY-MM-DD", help="only entries up to this day"
        )
        parser.add_argument(
            "--last", type=int, default=50, metavar="N", help="print the newest N entries (default: 50)"
        )
        parser.add_argument("--csv", type=Path, metavar="FILE", help="also write all matching entries to this CSV file")

    def run(self, **options: Any) -> Result:
        if not 0 <= options["last"] <= 100_000:
            raise Refusal("--last must be from 0 to 100,000. For more, use --csv.")
        benchmark = owned_benchmark(options["benchmark"]) if options["benchmark"] else None
        wanted = log.LogFilter(**{name: options[name] for name in ("action", "search", "since", "until")})
        rows = log.entries(COMMAND, benchmark, wanted)
        if path := options["csv"]:
            destination = FileDestination(path, "log", overwrite=options["overwrite"])
            destination.write(log.exported(COMMAND, benchmark, rows))
        return {"count": rows.count(), "entries": list(map(log.as_json, rows[: options["last"]]))}

    def describe(self, result: Result) -> Iterator[str]:
        for entry in reversed(result["entries"]):
            where = " / ".join(filter(None, (entry[part] for part in ("benchmark", "study", "item", "annotator"))))
            reason = entry["reason"] and f"“{entry['reason']}”"
            parts = (entry["at"], entry["by"], entry["action"], where, entry["what"], reason)
            # One line each, so that a reason cannot pass for another entry.
            yield "  ".join(" ".join(part.split()) for part in parts if part)
        yield f"Shown: {len(result['entries']):,} of {result['count']:,}."
