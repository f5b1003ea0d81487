"""Runs the services of docker-compose.yml on loopback, without a Docker engine.

Commands, environments, mounted files and health checks are the file's own. Only what Docker would
provide is replaced: host names, ports and the places of volumes.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from modeling.vectors.spacy_model import cache_folder
from tests.conftest import missing
from tests.servers import LOOPBACK, free_ports, running, with_scripts

ROOT = Path(__file__).parents[2]
PORTS = {
    "postgres": 5432,
    "code": 4000,
    "web": 3000,
    "scheduler": 8786,
    "worker": 8788,
    "browse": 3100,
}


@cache
def compose_command():
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]):
            version = subprocess.run([*command, "version"], capture_output=True, text=True)
            if version.stdout.startswith("Docker Compose"):
                return command
    return missing("Docker Compose 2 or newer on PATH (no engine)")


def compose_config(**variables):
    """What `docker compose config` makes of the file, with `variables` in place of .env."""
    environment = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return subprocess.run(
        [*compose_command(), "--env-file", os.devnull, "config", "--format", "json"],
        cwd=ROOT,
        env=environment | variables,
        capture_output=True,
        text=True,
    )


def services(**variables):
    result = compose_config(**variables)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout.replace("$$", "$"))["services"]


def postgres_programs():
    on_path = [Path(found).resolve() for found in [shutil.which("initdb")] if found]
    for initdb in [*on_path, *Path("/usr/lib/postgresql").glob("*/bin/initdb")]:
        return initdb.parent
    return missing("a PostgreSQL server (initdb)")


class Stack:
    def __init__(self, folder, **variables):
        self.folder = folder
        self.services = services(**variables)
        self.ports = dict(zip(PORTS.values(), free_ports(len(PORTS)), strict=True))
        self.volumes = {"/data": folder / "data", "/cache": cache_folder()}
        self.url = f"http://{LOOPBACK}:{self.ports[PORTS['web']]}"
        self.servers = {}

    def local(self, text):
        """`text` with the container's hosts, ports and volumes changed to this machine's."""
        text = re.sub(r"0\.0\.0\.0|(?<=//)scheduler", LOOPBACK, text)
        ports = "|".join(map(str, self.ports))
        text = re.sub(rf"\b({ports})\b", lambda port: str(self.ports[int(port[0])]), text)
        return re.sub(r"^/(data|cache)\b", lambda volume: str(self.volumes[volume[0]]), text)

    def execute(self, name, *command):
        """As `docker compose exec`."""
        return subprocess.run(command, capture_output=True, text=True, **self._options(name))

    def is_healthy(self, name):
        _, *command = self.services[name]["healthcheck"]["test"]
        return self.execute(name, *map(self.local, command)).returncode == 0

    @contextmanager
    def up(self):
        """As `docker compose up --wait`."""
        order = {name: service.get("depends_on", {}) for name, service in self.services.items()}
        self.volumes["/data"].mkdir()
        with ExitStack() as started:
            for name in TopologicalSorter(order).static_order():
                for needed in order[name]:
                    self._wait_until_healthy(needed)
                start = self._postgres() if name == "postgres" else self._service(name)
                self.servers[name] = started.enter_context(start)
            for name in self.services:
                self._wait_until_healthy(name)
            yield self

    @cache  # noqa: B019
    def _wait_until_healthy(self, name):
        server, port = self.servers[name], self.ports.get(PORTS.get(name))
        if port:  # Asking the port first spares many slow health checks.
            server.wait_for(lambda: not socket.create_connection((LOOPBACK, port)).close(), name)
        server.wait_for(lambda: self.is_healthy(name), f"{name} to be healthy")

    def _options(self, name):
        environment = {
            key: LOOPBACK if key.endswith("_HOST") and value in self.services else self.local(value)
            for key, value in self.services[name]["environment"].items()
        }
        environment = with_scripts(os.environ | environment)
        environment["PATH"] += f"{os.pathsep}{postgres_programs()}"
        return {"env": environment, "cwd": self.volumes["/data"]}

    def _service(self, name):
        service = self.services[name]
        for mount in service.get("volumes", []):
            target = Path(self.local(mount["target"]))
            if mount["type"] == "bind" and not target.exists():
                target.parent.mkdir(exist_ok=True)
                shutil.copyfile(mount["source"], target)
        command = list(map(self.local, service["command"]))
        return running(command, self.folder / f"{name}.log", **self._options(name))

    @contextmanager
    def _postgres(self):
        """What the postgres image does with its environment."""
        given, programs = self.services["postgres"]["environment"], postgres_programs()
        with tempfile.TemporaryDirectory() as folder:
            options = {"cwd": folder}
            if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
                options["user"] = "nobody"
                shutil.chown(folder, "nobody")
            Path(folder, "password").write_text(given["POSTGRES_PASSWORD"])
            initdb = [programs / "initdb", "-D", "db", "-U", given["POSTGRES_USER"], "--no-sync"]
            initdb += [
                "--auth=scram-sha-256",
                "--pwfile=password",
                "--encoding=UTF8",
                "--no-locale",
            ]
            subprocess.run(initdb, check=True, capture_output=True, **options)
            subprocess.run(
                [programs / "postgres", "--single", "-D", "db", "postgres"],
                input=f"CREATE DATABASE {given['POSTGRES_DB']}".encode(),
                check=True,
                capture_output=True,
                **options,
            )
            port = str(self.ports[PORTS["postgres"]])
            command = [programs / "postgres", "-D", "db", "-h", LOOPBACK, "-p", port, "-k", folder]
            with running(command, self.folder / "postgres.log", **options) as server:
                yield server
