"""docker-compose.yml, without a Docker engine: its syntax, and its commands and health checks as processes."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from core.example import example_spec_path
from tests.processes import Process
from tests.servers import ROOT, program, shared_servers
from tests.stacks import missing_programs

PASSWORDS = {"POSTGRES_PASSWORD": "a", "REDIS_PASSWORD": "b", "S3_SECRET_KEY": "c"}


@pytest.fixture
def config(missing_program):
    if not (compose := program("docker-compose")):
        missing_program("docker-compose is not installed: see .ci/install-programs")
    command = [compose, "--env-file", os.devnull, "config", "--format", "json"]
    return lambda environment: subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def test_only_the_api_is_published_and_everything_that_stays_up_has_a_health_check(config):
    services = json.loads(config(PASSWORDS | {"COMPOSE_PROFILES": "s3"}).stdout)["services"]
    published = [(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", [])]
    assert published == [("api", "127.0.0.1")]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["migrate"]
    assert [name for name, service in services.items() if "volumes" not in service] == ["redis"]


def test_files_go_to_one_shared_volume_unless_s3_is_asked_for(config):
    services = json.loads(config(PASSWORDS).stdout)["services"]
    assert "storage" not in services
    for name in ("api", "worker", "migrate"):
        (volume,) = services[name]["volumes"]
        assert volume["source"] == "files"
        assert services[name]["environment"]["OPENSHUT_STORAGE_URL"] == f"file://{volume['target']}"


@pytest.mark.parametrize("missing", PASSWORDS)
def test_no_password_has_a_default(config, missing):
    refused = config({name: value for name, value in PASSWORDS.items() if name != missing})
    assert (refused.returncode != 0, missing in refused.stderr) == (True, True)


@pytest.mark.parametrize("storage", ["folder", "s3"])
def test_the_files_own_commands_make_a_working_server(storage, tmp_path, missing_program):
    if reason := missing_programs("lab"):
        missing_program(reason)
    servers = shared_servers()
    own = {"PATH": str(Path(sys.executable).parent), "HOME": str(tmp_path), "no_proxy": "*"}
    if storage == "folder":
        own["OPENSHUT_STORAGE_URL"] = f"file://{tmp_path}/files"
    environment = os.environ | servers.new_environment() | own

    def run(*command, check=True, **more):
        return subprocess.run(
            command, env=environment | more, capture_output=True, text=True, check=check, cwd=tmp_path
        )

    def healthy(service):
        return run(*servers.services[service]["healthcheck"]["test"][1:], check=False).returncode == 0

    assert [servers.healthy(service) for service in ("postgres", "redis", "storage")] == [True] * 3
    assert not healthy("api")
    run(*servers.services["migrate"]["command"])
    with ExitStack() as cleanup:
        for name in ("worker", "api"):
            process = Process(
                servers.services[name]["command"], tmp_path / name, environment, lambda n=name: healthy(n)
            )
            cleanup.callback(process.kill)
            cleanup.callback(process.start().stop)
        token, url = run("openshut", "user", "add", "ada").stdout.strip(), f"http://127.0.0.1:{servers.ports[8000]}"
        run("openshut", "evaluate", example_spec_path(), "-o", "out.json", OPENSHUT_URL=url, OPENSHUT_TOKEN=token)
    assert json.loads((tmp_path / "out.json").read_text())["ln_likelihood"] > 0
    assert not (tmp_path / ".openshut").exists()
    assert httpx.get(f"{environment['OPENSHUT_S3_ENDPOINT']}/openshut", trust_env=False).status_code == 403
