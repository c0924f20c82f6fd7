from argparse import ArgumentParser
from typing import Any

from annotation.domain.errors import Refusal
from annotation.management.base import EarmarkCommand, Result
from annotation.models import Heartbeat
from annotation.services.jobs import heartbeats


class Command(EarmarkCommand):
    help = "Restart lost jobs and clean up old files; needed if workers are started with --queue"
    has_json = False
    needs_derived_data = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--check",
            action="store_true",
            help="start nothing, and exit with status 0 if a scheduler is running on this host",
        )

    def run(self, **options: Any) -> Result:
        if not options["check"]:
            from annotation.management import background

            background.run([], sweeps=True)
        elif Heartbeat.SCHEDULER not in heartbeats.duties_on_this_host():
            raise Refusal("No scheduler is running on this host.")
        return {}
