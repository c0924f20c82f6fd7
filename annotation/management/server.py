"""Run Granian and the local worker as children, and stop them together."""

import ipaddress
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from importlib.resources import files

from django.conf import settings
from django.db import connection

from annotation.domain.errors import Refusal
from annotation.services.db.rows import run_sql

_THREADS = 8
# For workers, the scheduler and commands.
_SPARE_CONNECTIONS = 16


@dataclass(frozen=True)
class Listener:
    host: str
    ip: ipaddress.IPv4Address | ipaddress.IPv6Address
    port: int

    @property
    def address(self) -> str:
        host = socket.gethostname() if self.ip.is_unspecified else self.host
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def answers(self) -> bool:
        """Return whether the server replies. A 503 counts: a store's outage must not hide the address and link."""
        loopback = "127.0.0.1" if self.ip.version == 4 else "::1"
        client = HTTPConnection(loopback if self.ip.is_unspecified else str(self.ip), self.port, timeout=30)
        try:
            client.request("GET", "/healthz", headers={"Host": "localhost"})
            return client.getresponse().status in (200, 503)
        except (OSError, HTTPException):
            return False
        finally:
            client.close()


def free_listener(host: str, port: int) -> Listener:
    """Return a Listener if the port is free. Granian would silently share a port with another Earmark."""
    try:
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), key=lambda found: found[0])
        with socket.create_server((str(address[0]), port), family=family) as trial:
            return Listener(host, ipaddress.ip_address(address[0]), trial.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise Refusal(f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port.") from error


def require_room_for(processes: int) -> None:
    """Refuse more processes than PostgreSQL has connections for. Each thread may hold one when the site is busy."""
    if processes < 1:
        raise Refusal("--processes must be 1 or more.")
    if connection.vendor != "postgresql" or processes == 1:
        return
    allowed = int(run_sql("SHOW max_connections")[0][0])
    if (needed := processes * _THREADS + _SPARE_CONNECTIONS) > allowed:
        raise Refusal(
            f"{processes} web processes and the workers may need {needed} connections, and PostgreSQL allows "
            f"{allowed}. Raise its max_connections, or lower --processes."
        )


def serve(listener: Listener, *, processes: int, with_worker: bool, on_ready: Callable[[], None]) -> None:
    # glibc would keep a heap for each thread and put large arrays in it, where one report's remains add to the next's.
    environment = {"MALLOC_ARENA_MAX": "2", "MALLOC_MMAP_THRESHOLD_": "4000000", **os.environ}
    if not settings.EARMARK_URL:
        # Someone who opens the site to a network without naming it will be reached under names we cannot know.
        hosts = "*" if listener.ip.is_unspecified else listener.host if listener.ip.version == 4 else f"[{listener.ip}]"
        environment.setdefault("EARMARK_ALLOWED_HOSTS", hosts)
    granian = [
        *("granian", "review_app.wsgi:application", "--interface=wsgi", "--no-ws", "--log-level=error"),
        f"--log-config={files('review_app') / 'granian-logging.json'}",
        *(f"--host={listener.ip}", f"--port={listener.port}", f"--blocking-threads={_THREADS}"),
        *(f"--workers={processes}", "--respawn-failed-workers", "--workers-kill-timeout=3"),
    ]

    def start(*arguments: str) -> subprocess.Popen[bytes]:
        # -P: no module in the caller's directory may stand in for one of ours.
        return subprocess.Popen([sys.executable, "-P", "-m", *arguments], env=environment)

    for stop in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        signal.signal(stop, signal.default_int_handler)
    web, worker, is_ready = start(*granian), None, False
    try:
        while web.poll() is None:
            if not is_ready and (is_ready := listener.answers()):
                on_ready()
            if is_ready and with_worker and (worker is None or worker.poll() is not None):
                worker = start("review_app", "worker", f"--parent={os.getpid()}")
            time.sleep(0.5 if is_ready else 0.05)
        raise Refusal(f"The web server stopped, with status {web.returncode}. Its own message is above.")
    except KeyboardInterrupt:
        pass
    finally:
        children = [child for child in (web, worker) if child]
        for child in children:
            child.terminate()
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.wait(10)
            child.kill()
