"""What the drivers share. They run in a harness's own environment, where Earmark is not installed."""

import contextlib
import hashlib
import json
import socket
import sys
from importlib.metadata import entry_points
from pathlib import Path

REPLIES = [
    *("A", "B", "A.", " (B)\n", "**A**", "C. Because of the echo.", "The answer is B.", "Answer: A\nAnswer: D"),
    *("<think>B?</think>A", "<think>A", "a", "A or B", "A dog", "", "Z", "我选 B", "A. x\nB. y", "None"),
]
REPORT = {"asked": [], "connections": []}
ALLOWED = set()
"""The host and port of a mock that the test started."""


def _refuse_network(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and arguments[0].family != socket.AF_UNIX):
        if tuple((arguments[1] if event == "socket.connect" else arguments)[:2]) in ALLOWED:
            return
        REPORT["connections"].append(repr(arguments))
        raise OSError("The tests allow no network.")


sys.addaudithook(_refuse_network)


def digest(data):
    return hashlib.sha256(data).hexdigest()


def record(model, messages):
    """A message is a list of (type, a text or a file's hash). The simulated reply depends on the prompt alone."""
    reply = REPLIES[int(digest(json.dumps(messages).encode()), 16) % len(REPLIES)]
    REPORT["asked"].append({"model": model, "messages": messages, "reply": reply})
    return reply


def run_commands(jobs):
    """As a shell would run them, but in this one process, since each harness is slow to start."""
    for folder, command in jobs:
        [program] = entry_points(group="console_scripts", name=command[0])
        sys.argv = command
        with contextlib.chdir(folder):
            try:
                program.load()()
            except SystemExit as ended:
                if ended.code:
                    raise


def main(work):
    jobs, report = map(Path, sys.argv[1:])
    work(json.loads(jobs.read_text()))
    report.write_text(json.dumps(REPORT))
