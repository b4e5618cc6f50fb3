"""The shipped example: a specification, and the simulated records beside it."""

from pathlib import Path


def example_spec_path() -> Path:
    """`examples` lies beside `core` in a checkout and in an installation alike."""
    return Path(__file__).resolve().parent.parent / "examples" / "example.toml"
