"""The manual's `sh` and `python` blocks run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from itertools import groupby

import pytest

from tests.conftest import ROOT
from tests.stacks import OPENSHUT, stack

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
INTERPRETERS = {"sh": ["bash", "-e", "-o", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def scripts(page):
    """A page's blocks in order. Neighbours in one language are one script, so they share their variables."""
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)
    return [(language, "".join(code for _, code in run)) for language, run in groupby(blocks, lambda block: block[0])]


def run_page(page, folder, environment):
    shutil.copytree(ROOT / "examples", folder / "examples")
    environment = os.environ | {"PATH": f"{OPENSHUT.parent}{os.pathsep}{os.environ['PATH']}", **environment}
    for language, code in scripts(page):
        done = subprocess.run([*INTERPRETERS[language], code], cwd=folder, env=environment, capture_output=True)
        assert done.returncode == 0, f"{code}\n{done.stdout.decode()[-2000:]}\n{done.stderr.decode()[-2000:]}"


@pytest.mark.parametrize("page", list(filter(scripts, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, missing_program):
    code = "".join(code for _, code in scripts(page))
    if "curl " in code and not shutil.which("curl"):
        missing_program("the examples need curl")
    if "OPENSHUT_URL" not in code:
        run_page(page, tmp_path, {"OPENSHUT_DATA_DIR": str(tmp_path / "data")})
        return
    with stack("embedded", tmp_path / "server") as service:
        service.serve()
        run_page(page, tmp_path, {"OPENSHUT_URL": service.url, "OPENSHUT_TOKEN": service.add_user("reader")})


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])
