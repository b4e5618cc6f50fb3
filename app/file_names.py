"""A specification names files by path on disk and by id on a server. This goes between the two."""

from collections.abc import Callable
from typing import Any


def renamed(document: Any, rename: Callable[[str], str]) -> Any:
    """A copy of a specification, or of a result that quotes specifications, with each file renamed."""
    if isinstance(document, list):
        return [renamed(item, rename) for item in document]
    if not isinstance(document, dict):
        return document
    return {
        key: rename(value) if key in ("record", "mec_file") and isinstance(value, str) else renamed(value, rename)
        for key, value in document.items()
    }
