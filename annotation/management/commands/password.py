import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from annotation.domain.errors import Refusal
from annotation.management.base import EarmarkCommand, Result
from annotation.services.accounts import admins
from annotation.services.accounts.access import COMMAND


class Command(EarmarkCommand):
    help = "Set an admin's password, typed at the prompt or read from standard input"

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME", help="the admin's name")

    def run(self, **options: Any) -> Result:
        user = admins.active_admin(COMMAND, options["name"])
        admins.set_password(COMMAND, user, _read_password())
        return {"name": user.username}

    def describe(self, result: Result) -> list[str]:
        return [f"The password is saved, and {result['name']} is signed out on all devices."]


def _read_password() -> str:
    """Read a password from the prompt or standard input. Other users of the machine could read an argument."""
    try:
        if not sys.stdin.isatty():
            return sys.stdin.readline().rstrip("\r\n")
        password = getpass("New password: ")
        if password != getpass("New password again: "):
            raise Refusal("The two passwords differ, so nothing was saved. Run the command again.")
    except (EOFError, UnicodeDecodeError) as error:
        raise Refusal("No password could be read. Give it as one line of UTF-8.") from error
    return password
