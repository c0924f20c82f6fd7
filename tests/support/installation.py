"""An Earmark of its own, driven from outside: by its commands and over HTTP."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import urllib.request
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.error import HTTPError

import psycopg

from tests.support.once import made_once
from tests.support.programs import free_ports, is_setting, running, wait_for

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Reply:
    status: int
    headers: object
    body: bytes
    url: str
    """Where any redirects ended."""

    def json(self):
        return json.loads(self.body)


def empty_home():
    """Return a home whose database has Earmark's tables and no rows. It is shared, so use a copy."""
    return made_once("empty", lambda folder: _fill(Installation(folder, first_use=True), "migrate")) / "home"


def demo_home():
    """Return a home that holds the demo. It is shared, so use a copy."""
    script = "from annotation.services.demo import ensure_demo; ensure_demo()"
    return made_once("demo", lambda folder: _fill(Installation(folder), "shell", "--command", script)) / "home"


def read_only(home):
    """Open the database of a shared home, without making any file beside it."""
    return sqlite3.connect(f"{(home / 'earmark.sqlite3').as_uri()}?immutable=1", uri=True)


def _fill(earmark, *command):
    done = earmark.attempt(*command)
    assert done.returncode == 0, done.stderr
    earmark.query("PRAGMA wal_checkpoint(TRUNCATE)")
    # Each copy makes a key of its own.
    (earmark.home / "secret-key").unlink()


class Installation:
    def __init__(self, folder, executable=None, first_use=False, demo=False, **settings):
        """Migrating takes seconds, so the home starts as a copy of an empty one or the demo's, but for `first_use`."""
        self.folder = folder
        self.home = folder / "home"
        self.log = folder / "serve.log"
        self.executable = executable or Path(sys.executable).with_name("earmark")
        inherited = {name: value for name, value in os.environ.items() if not is_setting(name)}
        self.env = inherited | {"EARMARK_HOME": str(self.home), "AWS_EC2_METADATA_DISABLED": "true", **settings}
        self.url = f"http://127.0.0.1:{free_ports()[0]}"
        if not (first_use or settings.get("DATABASE_URL") or self.home.exists()):
            shutil.copytree(demo_home() if demo else empty_home(), self.home)

    def migrate(self):
        done = self.attempt("migrate")
        assert done.returncode == 0, done.stderr

    def attempt(self, *arguments):
        command = [self.executable, *map(str, arguments)]
        return subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, timeout=300)

    def run(self, *arguments):
        done = self.attempt(*arguments, "--json")
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    def background(self, log, *arguments):
        return running([self.executable, *arguments], log, env=self.env, cwd=self.folder)

    @contextmanager
    def serving(self, *arguments):
        self.log.write_text("")
        with self.background(self.log, "serve", "--port", self.url.rpartition(":")[2], *arguments) as process:
            wait_for(lambda: "Earmark is at" in self.log.read_text() or process.poll() is not None, self.log.read_text)
            assert process.poll() is None, self.log.read_text()
            yield process
        assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def request(self, path, token=None, body=None, headers=None):
        headers = {"Content-Type": "application/json", **(headers or {})}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        try:
            with _DIRECT.open(urllib.request.Request(self.url + path, data, headers), timeout=120) as reply:
                return Reply(reply.status, reply.headers, reply.read(), reply.url)
        except HTTPError as error:
            return Reply(error.code, error.headers, error.read(), error.url)

    def query(self, sql):
        url = self.env.get("DATABASE_URL")
        with closing(psycopg.connect(url) if url else sqlite3.connect(self.home / "earmark.sqlite3")) as connection:
            return [tuple(row) for row in connection.execute(sql).fetchall()]
