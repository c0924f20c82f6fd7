"""Real PostgreSQL, Redis and SeaweedFS. Each can be stopped, and started again on the same port and data."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from tests.support.installation import Installation
from tests.support.once import made_once
from tests.support.programs import free_ports, program, running, wait_for


class Service:
    """Runs inside a `with` block, in a folder of its own."""

    stop_signal = signal.SIGTERM

    def __init__(self):
        self._folder = tempfile.TemporaryDirectory(prefix=f"earmark-{type(self).__name__.lower()}-")
        self.folder = Path(self._folder.name)
        self.log = self.folder / "log"
        self.command, self.options, self.process, self._run = [], {}, None, ExitStack()

    def wait_until_ready(self):
        raise NotImplementedError

    def start(self):
        self.process = self._run.enter_context(
            running(self.command, self.log, self.stop_signal, cwd=self.folder, **self.options)
        )
        self.wait_until_ready()

    def stop(self, how=None):
        if how:
            self.process.send_signal(how)
            self.process.wait(60)
        self._run.close()

    @contextmanager
    def away(self, how=None):
        """Stopped, by the signal `how` if one is given, and ready again when the block ends."""
        self.stop(how)
        try:
            yield
        finally:
            self.start()

    @contextmanager
    def frozen(self):
        """Takes connections and never replies."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self._folder.cleanup()


def postgres_programs():
    found = program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True))
    return Path(found).resolve().parent


class Postgres(Service):
    """`url` has no database name. `away(signal.SIGQUIT)` is a crash."""

    stop_signal = signal.SIGINT

    def __init__(self):
        self.programs = postgres_programs()
        super().__init__()
        self.data, [port] = self.folder / "data", free_ports()
        # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
        if os.geteuid() == 0:
            self.options = {"user": "nobody"}
            shutil.chown(self.folder, "nobody")
        self.make_data()
        self.command = [self.programs / "postgres", "-D", self.data, "-p", port, "-h", "127.0.0.1", "-k", ""]
        self.url = f"postgres://earmark@127.0.0.1:{port}"

    def make_data(self):
        setup = ["-D", self.data, "-U", "earmark", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        initdb = self.programs / "initdb"
        subprocess.run([initdb, *setup], check=True, capture_output=True, cwd=self.folder, **self.options)

    def wait_until_ready(self):
        wait_for(lambda: psycopg.connect(f"{self.url}/postgres"), self.log.read_text, ignoring=[psycopg.Error]).close()


class MigratedPostgres(Postgres):
    """A server that starts from a copy of another's files, in which Earmark's migrations have been run."""

    def make_data(self):
        shutil.copytree(made_once("postgres", _migrate_postgres) / "data", self.data)
        if self.options:
            for path in (self.data, *self.data.rglob("*")):
                shutil.chown(path, self.options["user"])

    def new_migrated_database(self):
        """Make a database with Earmark's tables and no rows, and return its address."""
        return new_database(self.url, template="migrated")


def _migrate_postgres(folder):
    with Postgres() as server:
        Installation(folder, DATABASE_URL=new_database(server.url, "migrated")).migrate()
        server.stop()
        shutil.copytree(server.data, folder / "data")


def new_database(server_url, name="", template="template1"):
    name = name or uuid.uuid4().hex
    with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
        connection.execute(f'CREATE DATABASE "{name}" TEMPLATE "{template}"')
    return f"{server_url}/{name}"


class Redis(Service):
    """It saves nothing, so it is empty after `away()`."""

    def __init__(self):
        import redis

        server, [port] = program("redis-server"), free_ports()
        super().__init__()
        self.command = [server, "--bind", "127.0.0.1", "--port", port, "--save", ""]
        self.url = f"redis://127.0.0.1:{port}/0"
        self.client = redis.from_url(self.url)

    def wait_until_ready(self):
        import redis

        wait_for(self.client.ping, self.log.read_text, ignoring=[redis.RedisError])


def s3_client(endpoint, access_key, secret_key):
    import boto3
    from botocore.config import Config

    return boto3.client(
        "s3",
        endpoint_url=endpoint,
        aws_access_key_id=access_key,
        aws_secret_access_key=secret_key,
        region_name="us-east-1",
        config=Config(retries={"max_attempts": 0}, read_timeout=20),
    )


@dataclass
class Bucket:
    name: str
    client: object
    settings: dict
    """Earmark's settings for it."""

    def names(self):
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.name)
        return [entry["Key"] for page in pages for entry in page.get("Contents", ())]

    def read(self, key):
        return self.client.get_object(Bucket=self.name, Key=key)["Body"].read()

    def write(self, key, data):
        return self.client.put_object(Bucket=self.name, Key=key, Body=data)


class S3(Service):
    stop_signal = signal.SIGKILL
    ACCESS_KEY, SECRET_KEY = "earmark", "only-for-tests"

    def __init__(self):
        weed = program("weed")
        super().__init__()
        keys = {"accessKey": self.ACCESS_KEY, "secretKey": self.SECRET_KEY}
        identity = {"name": "earmark", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.command = [
            *(weed, "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={self.folder}"),
            # Each bucket takes volumes of its own.
            *("-master.volumeSizeLimitMB=64", "-volume.max=1000", "-master.telemetry=false"),
            *(f"-s3.config={self.folder / 's3.json'}", "-s3.port.iceberg=0"),
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        self.url = f"http://127.0.0.1:{ports['s3.port']}"
        self.client = s3_client(self.url, self.ACCESS_KEY, self.SECRET_KEY)

    def wait_until_ready(self):
        from botocore.exceptions import BotoCoreError, ClientError

        def keeps_a_file():
            if not self.client.list_buckets().get("Buckets"):
                self.client.create_bucket(Bucket="ready")
            bucket = Bucket("ready", self.client, {})
            return bucket.write("ready", b"1") and bucket.read("ready")

        wait_for(keeps_a_file, self.log.read_text, 120, ignoring=[BotoCoreError, ClientError])

    def new_bucket(self):
        name = f"earmark-{uuid.uuid4().hex}"
        self.client.create_bucket(Bucket=name)
        settings = {"BUCKET": name, "ENDPOINT": self.url, "ACCESS_KEY": self.ACCESS_KEY, "SECRET_KEY": self.SECRET_KEY}
        return Bucket(name, self.client, {f"EARMARK_S3_{key}": value for key, value in settings.items()})
