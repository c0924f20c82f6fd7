"""Find, start and stop the programs that tests run against. Everything listens on loopback only."""

import os
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest


def is_setting(name):
    for_tests = name in ("EARMARK_REFERENCE_DATA", "EARMARK_CHROMIUM", "EARMARK_HARNESSES", "EARMARK_TEST_TEMPLATES")
    return name in ("DATABASE_URL", "REDIS_URL") or (name.startswith(("EARMARK_", "AWS_")) and not for_tests)


def program(*names):
    found = next(filter(None, map(shutil.which, map(str, names))), None)
    return found or pytest.skip(f"{names[0]} is not installed")


def free_ports(count=1):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def wait_for(condition, what, seconds=60, ignoring=(OSError,), pause=0.1):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(*ignoring):
            if result := condition():
                return result
        time.sleep(pause)
    raise AssertionError(f"Gave up waiting for {what() if callable(what) else what}")


@contextmanager
def running(command, log: Path, stop=signal.SIGTERM, **options):
    with log.open("ab") as output:
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **options,
        )
    try:
        yield process
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        # Its own group, made above: whatever it started and left behind.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
