"""docker-compose.yml, run without Docker: its commands, settings and health checks as plain processes.

A volume becomes a folder, a service's name becomes 127.0.0.1, and each port a free one.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from graphlib import TopologicalSorter
from pathlib import Path

from tests.support.installation import Installation
from tests.support.programs import free_ports, program, running, wait_for
from tests.support.services import postgres_programs

ROOT = Path(__file__).resolve().parents[2]
_PORTS = ("5432", "6379", "8333", "8000")
_WEED_PORTS = ("s3.port.grpc", *(f"{p}.port{kind}" for p in ("master", "volume", "filer") for kind in ("", ".grpc")))


def configuration(**variables):
    """As Compose itself reads it, with `variables` in its .env and away from the developer's own."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(ROOT / "docker-compose.yml", folder)
        if variables:
            Path(folder, ".env").write_text("".join(f"{name}={value}\n" for name, value in variables.items()))
        command = [program("docker-compose"), "config", "--format=json"]
        done = subprocess.run(command, cwd=folder, env={"HOME": folder}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace("$$", "$"))


class Container:
    def __init__(self, name, service, folder, ports):
        self.name, self.service, self.ports = name, service, ports
        self.root, self.log = folder / name, folder / f"{name}.log"
        self.root.mkdir()
        for volume in service.get("volumes", ()):
            source, target = folder / "volumes" / volume["source"], self.root / volume["target"].lstrip("/")
            source.mkdir(parents=True, exist_ok=True)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.symlink_to(source)
        settings = service.get("environment", {})
        path = os.pathsep.join([str(Path(sys.executable).parent), str(postgres_programs()), os.environ["PATH"]])
        self.env = {"PATH": path, "HOME": str(self.root), "AWS_EC2_METADATA_DISABLED": "true"}
        self.env |= {setting: self.here(value) for setting, value in settings.items()}
        self.options = {"env": self.env, "cwd": self.root}

    def here(self, text):
        text = re.sub(r"(?<=[/@])(postgres|redis|seaweedfs)(?=:\d)|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(rf"\b({'|'.join(_PORTS)})\b", lambda found: str(self.ports[found[0]]), text)
        return re.sub(r"(?<![\w/])/(secrets|data|var/lib)\b", lambda found: f"{self.root}{found[0]}", text)

    def start(self, stack):
        command, stop = [self.here(part) for part in self.service["command"]], signal.SIGKILL
        image = self.service.get("image", "")
        if image.startswith("postgres:"):
            command, stop = [*command, *self._initialised_database()], signal.SIGINT
        elif "seaweedfs" in image:
            command = [program("weed"), *command, *(f"-{name}={self.ports[name]}" for name in _WEED_PORTS)]
        elif image:
            program(command[0])
        self.process = stack.enter_context(running(command, self.log, stop, **self.options))

    def _initialised_database(self):
        """What the image's entry point does on a first start."""
        data = Path(self.here("/var/lib/postgresql/data")).resolve()
        if os.geteuid() == 0:
            self.options["user"] = "nobody"
            shutil.chown(data, "nobody")
        account = ["-U", self.env["POSTGRES_USER"], f"--pwfile={self.env['POSTGRES_PASSWORD_FILE']}"]
        for command, script in (
            (["initdb", "-D", data, *account, "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"], ""),
            (["postgres", "--single", "-D", data, "postgres"], f"CREATE DATABASE {self.env['POSTGRES_DB']}\n"),
        ):
            subprocess.run(command, input=script, text=True, check=True, capture_output=True, **self.options)
        return ["-D", data, "-h", "127.0.0.1", "-k", ""]

    def is_healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        how, *command = map(self.here, self.service["healthcheck"]["test"])
        command = ["sh", "-c", *command] if how == "CMD-SHELL" else command
        return subprocess.run(command, capture_output=True, timeout=120, **self.options).returncode == 0

    def wait_until_up(self):
        if "healthcheck" in self.service:
            # Earmark's checks each start Python, which would take a core from the service that they wait for.
            wait_for(self.is_healthy, self.log.read_text, 240, ignoring=(), pause=1)
        else:
            assert self.process.wait(240) == 0, self.log.read_text()


@contextmanager
def compose_up(folder):
    """Yields the web service as an Installation, with all the `containers` by name."""
    services = configuration()["services"]
    names = [*_PORTS, *_WEED_PORTS]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    # Not in pytest's folders, which PostgreSQL's user cannot enter.
    with tempfile.TemporaryDirectory(prefix="earmark-compose-") as disk, ExitStack() as stack:
        Path(disk).chmod(0o755)
        containers = {name: Container(name, service, Path(disk), ports) for name, service in services.items()}
        order = TopologicalSorter({name: service.get("depends_on", {}) for name, service in services.items()})
        order.prepare()
        while ready := [containers[name] for name in order.get_ready()]:
            for container in ready:
                container.start(stack)
            for container in ready:
                container.wait_until_up()
            order.done(*(container.name for container in ready))
        web = containers["web"]
        password = Path(web.env["EARMARK_DATABASE_PASSWORD_FILE"]).read_text()
        site = Installation(folder, **web.env | {"DATABASE_URL": web.env["DATABASE_URL"].replace("@", f":{password}@")})
        site.url, site.log, site.containers = web.env["EARMARK_URL"], web.log, containers
        yield site
        for container in containers.values():
            assert "Traceback" not in container.log.read_text(), container.log.read_text()
