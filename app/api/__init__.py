"""The REST API. Routes translate HTTP into calls of the store and of `core`, and hold no logic of their own."""

from app.api.application import create_app

__all__ = ["create_app"]
