"""Answers that are not models: documents from `core`, and files."""

from typing import Any
from urllib.parse import quote

from fastapi import Response

from core.analysis.documents import to_json

BINARY = "application/octet-stream"


def document(content: object, status: int = 200) -> Response:
    """JSON in which arrays are lists, and numbers that are not finite are null."""
    return Response(to_json(content), status, media_type="application/json")


def download(data: bytes, name: str, media_type: str = BINARY) -> Response:
    """A file that a browser saves and never runs."""
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='', errors='replace')}",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(data, headers=headers, media_type=media_type)


def gives(*media_types: str) -> dict[str, Any]:
    """A route's arguments that tell the OpenAPI document what it downloads."""
    return {"response_class": Response, "responses": {200: {"content": {each: {} for each in media_types}}}}
