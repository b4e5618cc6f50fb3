"""Fixtures for every test: the shared cases, and programs that may be missing."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared():
    """The folder of real records and reference values, which is not part of the project."""
    folder = ROOT.parent / "shared"
    if not (folder / "cases").is_dir():
        pytest.skip("the real records and reference values are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def missing_program():
    """Call this with a reason where a needed program is absent: a skip, or a failure where it was installed."""
    return pytest.fail if os.environ.get("OPENSHUT_REQUIRE_PROGRAMS") else pytest.skip
