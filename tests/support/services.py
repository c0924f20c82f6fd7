"""Real PostgreSQL, Redis and SeaweedFS."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.programs import free_ports, program, running, wait_for


@contextmanager
def postgres():
    """Yields the server's URL, without a database name."""
    initdb = Path(program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True))).resolve()
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's folders.
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="earmark-postgres-") as folder:
        if user:
            shutil.chown(folder, **user)
        data, [port] = f"{folder}/data", free_ports()
        setup = [initdb, "-D", data, "-U", "earmark", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(setup, check=True, capture_output=True, cwd=folder, **user)
        server = [initdb.with_name("postgres"), "-D", data, "-p", port, "-h", "127.0.0.1", "-k", ""]
        with running(server, Path(folder, "log"), signal.SIGINT, cwd=folder, **user):
            url = f"postgres://earmark@127.0.0.1:{port}"
            wait_for(lambda: psycopg.connect(f"{url}/postgres"), "PostgreSQL", ignoring=[psycopg.Error]).close()
            yield url


def new_database(server_url, name):
    with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
        connection.execute(f'CREATE DATABASE "{name}"')
    return f"{server_url}/{name}"


@contextmanager
def redis_server(folder):
    import redis

    [port] = free_ports()
    with running([program("redis-server"), "--bind", "127.0.0.1", "--port", port, "--dir", folder], folder / "log"):
        url = f"redis://127.0.0.1:{port}/0"
        wait_for(redis.from_url(url).ping, "Redis", ignoring=[redis.RedisError])
        yield url


@contextmanager
def s3_store(folder):
    """Yields Earmark's settings for it, and a client."""
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    keys = {"accessKey": "earmark", "secretKey": "only-for-tests"}
    identity = {"name": "earmark", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    command = [
        *(program("weed"), "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}"),
        *("-master.volumeSizeLimitMB=64", "-master.telemetry=false", f"-s3.config={folder / 's3.json'}"),
        *("-s3.port.iceberg=0", *(f"-{name}={port}" for name, port in ports.items())),
    ]
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    with running(command, folder / "log", signal.SIGKILL, cwd=folder):
        client = boto3.client(
            "s3",
            endpoint_url=endpoint,
            aws_access_key_id=keys["accessKey"],
            aws_secret_access_key=keys["secretKey"],
            region_name="us-east-1",
            config=Config(retries={"max_attempts": 0}, read_timeout=20),
        )
        away = [BotoCoreError, ClientError]
        wait_for(lambda: client.create_bucket(Bucket="earmark"), (folder / "log").read_text, ignoring=away)
        wait_for(lambda: client.put_object(Bucket="earmark", Key="ready", Body=b"1"), "a volume", ignoring=away)
        settings = {
            "EARMARK_S3_BUCKET": "earmark",
            "EARMARK_S3_ENDPOINT": endpoint,
            "EARMARK_S3_ACCESS_KEY": keys["accessKey"],
            "EARMARK_S3_SECRET_KEY": keys["secretKey"],
        }
        yield settings, client
