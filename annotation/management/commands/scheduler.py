from argparse import ArgumentParser
from typing import Any

from annotation.domain.errors import Refusal
from annotation.management.base import EarmarkCommand, Result
from annotation.models import Heartbeat
from annotation.services.jobs import heartbeats


class Command(EarmarkCommand):
    help = "Deliver lost jobs again and clear away what is left over, beside workers that have a --queue"
    has_json = False
    needs_derived_data = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--check", action="store_true", help="only exit with 0 if one is alive on this host")

    def run(self, **options: Any) -> Result:
        if not options["check"]:
            from annotation.management import background

            background.run([], sweeps=True)
        elif Heartbeat.SCHEDULER not in heartbeats.duties_on_this_host():
            raise Refusal("No scheduler is alive on this host.")
        return {}
