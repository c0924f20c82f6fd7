"""An installation whose commands share one process, since starting a command takes longer than most of them do."""

import io
import json
import os
import subprocess
import sys
import traceback
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name

from django.core.management import call_command

from tests.support.installation import Installation


class Resident(Installation):
    @contextmanager
    def staying(self):
        """`run` and `call` work inside this block."""
        with subprocess.Popen(
            [self.executable, "shell", "--no-imports", "--command", f"from {__name__} import obey; obey()"],
            env=self.env | {"PYTHONPATH": str(Path(__file__).parents[2])},
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as self._process:
            yield self

    def call(self, function, *arguments):
        """Call a module's function in that process, on this installation's data. Values travel as JSON."""
        order = [f"{function.__module__}:{function.__name__}", arguments]
        print(json.dumps(order, default=str), file=self._process.stdin, flush=True)
        reply = json.loads(self._process.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply["result"]

    def run(self, *arguments):
        return self.call(command, *arguments)


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), "--json", stdout=output)
    return json.loads(output.getvalue())


def obey():
    # Whatever else prints must not be taken for a reply.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        name, arguments = json.loads(line)
        try:
            reply = {"result": resolve_name(name)(*arguments)}
        except (Exception, SystemExit):
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply, default=str), file=replies, flush=True)
