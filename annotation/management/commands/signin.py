from argparse import ArgumentParser
from typing import Any

from annotation.http.links import link_path, reset_path
from annotation.management.base import EarmarkCommand, Result, site_address
from annotation.services.accounts import admins, credentials
from annotation.services.accounts.access import COMMAND


class Command(EarmarkCommand):
    help = "Print a one-time link that signs you in as an admin"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", metavar="NAME", help="make a password reset link for this admin instead")

    def run(self, **options: Any) -> Result:
        if options["name"] is not None:
            secret = credentials.issue_sign_in(COMMAND, admins.active_admin(COMMAND, options["name"]))
            return {"link": site_address() + reset_path(secret)}
        return {"link": site_address() + link_path("sign-in", credentials.issue_sign_in(COMMAND))}

    def describe(self, result: Result) -> list[str]:
        return [result["link"]]
