"""Installations outside the checkout, from a wheel and from a git URL, used from another folder."""

import json
import os
import shutil
import subprocess
import sys

import httpx
import pytest

from tests.conftest import ROOT
from tests.processes import Process, free_port
from tests.servers import answers

UV = shutil.which("uv", path=f"{ROOT / '.uv/bin'}{os.pathsep}{os.environ['PATH']}")
PACKAGES = ("app", "core", "examples", "migrations", "worker")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def repository(folder):
    """The working tree as a repository of one commit, so that changes count before they are committed."""
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).stdout.splitlines():
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *arguments, cwd=folder)
    return folder


def install(environment, requirement, locked):
    run(UV, "venv", "--python", sys.executable, environment, cwd=environment.parent)
    run(UV, "pip", "install", "--python", environment, "--constraint", locked, requirement, cwd=environment.parent)
    return next(environment.glob("lib/*/site-packages"))


def contents(site):
    files = (path for package in PACKAGES for path in (site / package).rglob("*") if path.is_file())
    return {path.relative_to(site): path.read_bytes() for path in files}


def serves_the_page(program, folder, settings):
    port = free_port()
    url, log = f"http://127.0.0.1:{port}", folder / "serve.log"
    command = [program, "serve", "--port", str(port), "--processes", "1"]
    service = Process(command, log, settings, lambda: answers(f"{url}/readyz"), cwd=folder).start()
    try:
        return "main.js" in httpx.get(url, trust_env=False).text and answers(f"{url}/static/main.js")
    finally:
        assert service.stop() == 0, log.read_text()


def test_a_wheel_and_a_git_url(tmp_path, missing_program):
    if not (UV and shutil.which("git") and (ROOT / ".git").exists()):
        missing_program("this needs uv, which `make install` brings, and a git checkout")
    source, locked, home = repository(tmp_path / "source"), tmp_path / "locked.txt", tmp_path / "home"
    run(UV, "export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", "-o", locked, cwd=source)
    run(UV, "build", "--wheel", "--out-dir", tmp_path, cwd=source)
    site = install(tmp_path / "wheel", next(tmp_path.glob("*.whl")), locked)
    assert contents(install(tmp_path / "git", f"git+file://{source}", locked)) == contents(site)
    assert not list(site.glob("hjcfit*"))
    shutil.rmtree(source)

    # Root may write anywhere, so a file in the place of each cache folder stands for a read-only installation.
    for package in (site / "core").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    home.mkdir()
    settings = {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache"), "NUMBA_CACHE_DIR": ""}
    openshut, options = tmp_path / "wheel/bin/openshut", {"cwd": home, "env": os.environ | settings}
    run(openshut, "template", "-o", "mine.toml", **options)
    assert run(openshut, "fit", "mine.toml", "-o", "fit.json", **options).stderr.count("compiling") == 1
    assert json.loads((home / "fit.json").read_text())["fit"]["rates"]["alpha2"] == pytest.approx(800, rel=0.1)
    demo = run(openshut, "demo", **options)
    assert "converged" in demo.stdout
    assert "compiling" not in demo.stderr

    for name in ("wheel", "git"):
        data = {"OPENSHUT_DATA_DIR": str(home / name)}
        assert serves_the_page(tmp_path / name / "bin/openshut", home, settings | data)
