from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.management.base import EarmarkCommand, Result, owned_study
from annotation.services.accounts import log
from annotation.services.accounts.access import COMMAND
from annotation.services.storage.destinations import FileDestination
from annotation.services.studies.quality import timesheets


class Command(EarmarkCommand):
    help = "Print each person's active time in a study, so that you can pay them"
    is_report = True
    file_flags = ["--overwrite"]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("study", help="the study's name")
        parser.add_argument("--csv", type=Path, metavar="FILE", help="also write the table to this CSV file")
        parser.add_argument(
            "--rate", default="", help="the pay per hour; prints id,amount lines for Prolific's bulk bonus form"
        )
        parser.add_argument(
            "--paid",
            default="",
            metavar="AMOUNT",
            help="the reward already paid to each participant, which is subtracted from their bonus",
        )
        parser.add_argument(
            "--idle",
            type=int,
            default=timesheets.IDLE_MINUTES,
            metavar="MINUTES",
            help="the most time that is counted for one answer, beyond the length of its clips (default: %(default)s)",
        )

    def run(self, **options: Any) -> Result:
        study = owned_study(options["study"])
        rows = timesheets.timesheets(COMMAND, study, options["idle"])
        rate, paid = options["rate"], options["paid"]
        bonuses = {"bonuses": timesheets.bonus_lines(rows, rate, paid)} if rate or paid else {}
        if path := options["csv"]:
            destination = FileDestination(path, "timesheet", overwrite=options["overwrite"])
            log.record_export(COMMAND, study, "The timesheet")
            destination.write([timesheets.as_csv(rows)])
        return {"idle_limit_minutes": options["idle"], "people": rows, **bonuses}

    def describe(self, result: Result) -> Iterator[str]:
        if "bonuses" in result:
            yield from result["bonuses"]
            return
        parts = [*timesheets.PARTS, "active", "idle"]
        yield f"{'minutes':<26}" + "".join(f"{part:>10}" for part in parts)
        for row in result["people"]:
            minutes = "".join(f"{row[f'{part}_minutes']:>10.1f}" for part in parts)
            yield f"{row['participant_id'] or row['name']:<26}{minutes}  {row['state']}"
        yield (
            "The time counted for one answer is at most the length of its clips plus "
            f"{result['idle_limit_minutes']} min. Any more is idle time."
        )
