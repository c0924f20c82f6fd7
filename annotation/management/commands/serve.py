from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connections

from annotation.http.links import link_path
from annotation.management import server
from annotation.management.base import EarmarkCommand, Result, remember_address, site_address
from annotation.services.accounts import credentials
from annotation.services.accounts.access import COMMAND


class Command(EarmarkCommand):
    help = "Start the website, and a worker for its background jobs"
    has_json = False
    needs_derived_data = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--demo", action="store_true", help="add a small demo benchmark, with studies and simulated answers"
        )
        parser.add_argument(
            "--host", default="127.0.0.1", help="use 0.0.0.0 to let other computers connect (default: 127.0.0.1)"
        )
        parser.add_argument("--port", type=int, default=8000, help="the port to listen on (default: 8000)")
        parser.add_argument(
            "--processes", type=int, default=1, metavar="N", help="the number of web server processes (default: 1)"
        )

    def run(self, **options: Any) -> Result:
        server.require_room_for(options["processes"])
        listener = server.free_listener(options["host"], options["port"])
        remember_address(listener.address)
        links = {}
        if options["demo"] or not credentials.an_admin_has_signed_in():
            links["Admin sign-in (works once)"] = link_path("sign-in", credentials.issue_sign_in(COMMAND))
        if options["demo"]:
            from annotation.services import demo

            visitor = demo.visitor_link(COMMAND, demo.ensure_demo().benchmark)
            links["Answer the demo's questions"] = link_path("join", visitor)
        lines = [
            f"Earmark is at {site_address()}/  (data in {settings.EARMARK_HOME})",
            *(f"{label}: {site_address()}{path}" for label, path in links.items()),
            *([] if links else ["For a new admin sign-in link, run: earmark signin"]),
            *(["Background jobs go to Celery, so keep 'earmark worker' running too."] if settings.REDIS_URL else []),
        ]
        connections.close_all()
        server.serve(
            listener,
            processes=options["processes"],
            with_worker=not settings.REDIS_URL,
            on_ready=lambda: print(*lines, sep="\n", flush=True),
        )
        return {}
