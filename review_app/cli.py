"""The `earmark` command: manage.py, with Earmark's commands first and the data folder made ready."""

import atexit
import gc
import io
import os
import sys
from importlib.metadata import version

from review_app import logs

_GROUPS = {
    "Start": "serve",
    "Import and edit items": "import clips build media conflicts tag duplicates split translations worklist "
    "glossary images",
    "Run a study": "study settings invite route safeguards crowd collect exclude reinstate timesheet erase",
    "Use a model": "endpoint translate illustrate suggestions ask judge",
    "Read the results": "report outputs preferences leaderboard table statistics suspects guessable agreement paper",
    "Publish": "release changes export",
    "Manage the site": "signin admins password token log backup restore delete jobs prepare worker scheduler",
}
COMMANDS = tuple(name for names in _GROUPS.values() for name in names.split())


def main() -> None:
    # Not setdefault: another project's settings may be in the environment.
    os.environ["DJANGO_SETTINGS_MODULE"] = "review_app.settings"
    # Users' text must not crash a command in a locale that cannot spell it.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Python's last garbage collections take a sixth of a short command, to free memory that is about to go anyway.
    atexit.register(gc.freeze)
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(version("earmark"))
        return

    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    # Loading modules makes many objects and no garbage, so collecting meanwhile would only delay the start.
    gc.disable()
    try:
        django.setup()
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}. Set EARMARK_HOME to a folder that you can write to.")
    except (ImproperlyConfigured, KeyError, ValueError) as error:
        sys.exit(f"The settings in the environment cannot be used: {error}. See docs/reference/operations.md.")
    gc.freeze()
    gc.enable()
    logs.catch_strays()
    if arguments in ([], ["--help"], ["-h"], ["help"]):
        print(_overview())
    else:
        execute_from_command_line(["earmark", *arguments])


def _overview() -> str:
    from django.core.management import load_command_class

    lines = ["usage: earmark COMMAND [options]", "", "To try Earmark with a small demo, run: earmark serve --demo"]
    for title, names in _GROUPS.items():
        lines += ["", f"{title}:"]
        lines += [f"  {name:<12} {load_command_class('annotation', name).help}" for name in names.split()]
    return "\n".join(
        [
            *lines,
            "\nRun 'earmark COMMAND --help' to see a command's options and an example.",
            "Earmark keeps its data in the folder EARMARK_HOME (default: ~/.earmark).",
            "Django's own commands work too: 'earmark help --commands' lists them all.",
        ]
    )
