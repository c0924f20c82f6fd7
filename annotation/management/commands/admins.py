from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from annotation.http.links import reset_path
from annotation.management.base import EarmarkCommand, Result, site_address
from annotation.services.accounts import admins, revoking
from annotation.services.accounts.access import COMMAND


class Command(EarmarkCommand):
    help = "List the admins, add an admin, or deactivate one"

    def add_arguments(self, parser: ArgumentParser) -> None:
        change = parser.add_mutually_exclusive_group()
        change.add_argument(
            "--add", metavar="NAME", help="add an admin, and print a one-time link with which they choose a password"
        )
        change.add_argument(
            "--deactivate",
            metavar="NAME",
            help="deactivate an admin: their password, their sessions, and every link and token that they made "
            "stop working",
        )

    def run(self, **options: Any) -> Result:
        result: Result = {}
        if options["add"] is not None:
            result["link"] = site_address() + reset_path(admins.add(COMMAND, options["add"])[1])
        if options["deactivate"] is not None:
            result["ended"] = [each.words for each in admins.deactivate(COMMAND, options["deactivate"])[1]]
        result["admins"] = [
            {"name": user.username, "is_active": user.is_active, "has_password": user.has_usable_password()}
            for user in admins.admins(COMMAND)
        ]
        return result

    def describe(self, result: Result) -> Iterator[str]:
        for admin in result["admins"]:
            note = "" if admin["has_password"] else " (no password)"
            yield admin["name"] + (note if admin["is_active"] else " (deactivated)")
        if not result["admins"]:
            yield "There is no admin yet. Run 'earmark signin' to make the first one."
        if result.get("ended"):
            yield revoking.in_words(result["ended"])
        if "link" in result:
            yield f"Send them this link. It works once, within a day: {result['link']}"
