"""An Earmark of its own, driven from outside: by its commands and over HTTP."""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.error import HTTPError

import psycopg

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


@cache
def _migrated_database():
    with tempfile.TemporaryDirectory(prefix="earmark-template-") as folder:
        first = Installation(Path(folder), first_use=True)
        first.migrate()
        with closing(sqlite3.connect(first.home / "earmark.sqlite3")) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return (first.home / "earmark.sqlite3").read_bytes()


class Installation:
    def __init__(self, folder, executable=None, first_use=False, **settings):
        """Migrating takes seconds, so the home starts with a copy of an empty database, but for `first_use`."""
        self.folder = folder
        self.home = folder / "home"
        self.log = folder / "serve.log"
        self.executable = executable or Path(sys.executable).with_name("earmark")
        inherited = {name: value for name, value in os.environ.items() if not is_setting(name)}
        self.env = inherited | {"EARMARK_HOME": str(self.home), "AWS_EC2_METADATA_DISABLED": "true", **settings}
        self.url = f"http://127.0.0.1:{free_ports()[0]}"
        if not (first_use or settings.get("DATABASE_URL") or self.home.exists()):
            self.home.mkdir(mode=0o700, parents=True)
            (self.home / "earmark.sqlite3").write_bytes(_migrated_database())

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
