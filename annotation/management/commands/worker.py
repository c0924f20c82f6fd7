from argparse import SUPPRESS, ArgumentParser
from typing import Any

from annotation.domain.errors import Refusal
from annotation.management.base import EarmarkCommand, Result
from annotation.models import Queue
from annotation.services.jobs import heartbeats


class Command(EarmarkCommand):
    help = "Run background jobs, through Celery if REDIS_URL is set"
    has_json = False
    needs_derived_data = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queue",
            action="append",
            choices=Queue.values,
            help="run only this queue's jobs; may be repeated (default: all queues, and the scheduler's work too)",
        )
        parser.add_argument(
            "--concurrency",
            type=int,
            metavar="N",
            help="how many jobs run at once in each queue (default: 2 with Celery, otherwise 1)",
        )
        parser.add_argument(
            "--check",
            action="store_true",
            help="start nothing, and exit with status 0 if a worker is running on this host",
        )
        parser.add_argument("--parent", type=int, help=SUPPRESS)

    def run(self, **options: Any) -> Result:
        named, concurrency = sorted(set(options["queue"] or ())), options["concurrency"]
        if options["check"]:
            alive = heartbeats.duties_on_this_host().intersection(Queue.values)
            if not alive or not alive.issuperset(named):
                wanted = " or ".join(f"the {queue}" for queue in named if queue not in alive) or "any"
                raise Refusal(f"No worker is running on this host for {wanted} queue.")
            return {}
        if concurrency is not None and concurrency < 1:
            raise Refusal("--concurrency must be at least 1.")
        from annotation.management import background

        background.run(named or Queue.values, sweeps=not named, concurrency=concurrency, parent=options["parent"])
        return {}
