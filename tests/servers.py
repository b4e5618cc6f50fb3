"""Real PostgreSQL, Redis and SeaweedFS servers on loopback, started with the commands of docker-compose.yml."""

import atexit
import os
import re
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import httpx
import yaml

from tests.processes import Process, free_port

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ("postgres", "initdb", "redis-server", "redis-cli", "weed")
_PATH = os.pathsep.join(
    map(str, [ROOT / ".tools" / "bin", *sorted(Path("/usr/lib/postgresql").glob("*/bin"))[-1:], os.environ["PATH"]])
)


def program(name: str) -> str | None:
    return shutil.which(name, path=_PATH)


def answers(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False, verify=False).is_success
    return False


class Servers:
    """The three servers. `services` is the compose file's, with this test's passwords, folder and loopback ports."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.ports = {usual: free_port() for usual in (5432, 6379, 8333, 8000)}
        self._environments = 0
        self.services = self._compose_services()
        self.postgres, self.redis, self.storage = self._postgres(), self._redis(), self._storage()

    def start(self) -> None:
        """Start whichever are not running."""
        for server in (self.storage, self.postgres, self.redis):
            if not server.running:
                server.start()

    def stop(self) -> None:
        self.storage.kill()
        self.redis.kill()
        if self.postgres.running:
            self.postgres.stop()
        for port in re.findall(r"-(\w+)\.port\.grpc=(\d+)", " ".join(self.storage.command)):
            Path("/tmp/seaweedfs-{}-grpc-{}.sock".format(*port)).unlink(missing_ok=True)

    def new_environment(self) -> dict[str, str]:
        """The settings of openshut's containers, with an empty database, queue and S3 prefix of their own."""
        self.start()
        self._environments += 1
        name, queue = f"lab{self._environments}", str(self._environments % 16)
        self.run("postgres", "createdb", "-U", "openshut", name)
        self.run("redis", "redis-cli", "-e", "-p", str(self.ports[6379]), "-n", queue, "flushdb")
        environment = dict(self.services["api"]["environment"])
        environment["OPENSHUT_STORAGE_URL"] = f"s3://openshut/{name}"
        for key, last in (("OPENSHUT_DATABASE_URL", name), ("OPENSHUT_BROKER_URL", queue)):
            environment[key] = f"{environment[key].rpartition('/')[0]}/{last}"
        return environment

    def healthy(self, service: str) -> bool:
        """Run a service's health check."""
        kind, *command = self.services[service]["healthcheck"]["test"]
        assert kind == "CMD"
        return self.run(service, *command, check=False).returncode == 0

    def run(self, service: str, name: str, *arguments: str, check: bool = True, **options: Any) -> Any:
        """Run a program as `docker compose exec SERVICE` would."""
        local = {"PGHOST": str(self.folder), "PGPORT": str(self.ports[5432]), "no_proxy": "127.0.0.1"}
        environment = os.environ | local | self.services[service]["environment"]
        command = [program(name) or name, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, check=check, **options)

    def _compose_services(self) -> dict[str, Any]:
        text = (ROOT / "docker-compose.yml").read_text()
        passwords: dict[str, str] = {}
        text = re.sub(r"\$\{(\w+):\?[^}]*\}", lambda m: passwords.setdefault(m[1], "p" + secrets.token_hex(12)), text)
        text = re.sub(r"\b(postgres|redis|storage)(?=:\d{4})|0\.0\.0\.0", "127.0.0.1", text)
        text = re.sub(r"\b(5432|6379|8333|8000)\b", lambda m: str(self.ports[int(m[1])]), text)
        return yaml.safe_load(text.replace("-dir=/data", f"-dir={self.folder / 'files'}"))["services"]

    def _process(self, service: str, command: list[str], **options: Any) -> Process:
        log, environment = self.folder / f"{service}.log", self.services[service]["environment"]
        options.setdefault("ready", lambda: self.healthy(service))
        return Process([program(command[0]), *command[1:]], log, environment, cwd=self.folder, **options)

    def _postgres(self) -> Process:
        """As the image does it: a superuser with a password, who needs none on the local socket."""
        account = {"user": "nobody"} if os.geteuid() == 0 else {}  # PostgreSQL refuses to run as root
        if account:
            shutil.chown(self.folder, **account)
        environment, data = self.services["postgres"]["environment"], str(self.folder / "database")
        (self.folder / "password").write_text(environment["POSTGRES_PASSWORD"])
        (self.folder / "password").chmod(0o644)
        owner = [
            "-U",
            environment["POSTGRES_USER"],
            "--pwfile=password",
            "--auth-host=scram-sha-256",
            "--auth-local=trust",
        ]
        self.run(
            "postgres", "initdb", data, *owner, "-E", "UTF8", "--no-locale", "--no-sync", cwd=self.folder, **account
        )
        place = ["-D", data, "-h", "127.0.0.1", "-p", str(self.ports[5432]), "-k", str(self.folder)]
        return self._process(
            "postgres", self.services["postgres"]["command"] + place, stop_signal=signal.SIGINT, **account
        )

    def _redis(self) -> Process:
        place = ["--bind", "127.0.0.1", "--port", str(self.ports[6379])]
        return self._process("redis", self.services["redis"]["command"] + place)

    def _storage(self) -> Process:
        (self.folder / "files").mkdir()
        inner = [f"-{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
        place = [f"{flag}={free_port()}" for flag in (*inner, "-s3.port.grpc")] + [f"-s3.port={self.ports[8333]}"]
        place += [f"-{part}.localSocket={self.folder / part}.sock" for part in ("filer", "s3")]
        small_disk = ["-master.volumeSizeLimitMB=64", "-volume.max=64", "-volume.minFreeSpace=1MiB"]
        command = ["weed", *self.services["storage"]["command"], *place, *small_disk]
        return self._process(
            "storage", command, ready=lambda: answers(self.services["storage"]["healthcheck"]["test"][-1])
        )


@cache
def shared_servers() -> Servers:
    """One set serves a whole test process, since SeaweedFS takes no writes in its first 15 seconds."""
    folder = Path(tempfile.mkdtemp(prefix="openshut-lab-"))
    atexit.register(shutil.rmtree, folder)
    servers = Servers(folder)
    atexit.register(servers.stop)
    return servers
