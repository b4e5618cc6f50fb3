"""The Python client of the REST API."""

from app.client.client import Client
from app.client.errors import Refused, Unreachable

__all__ = ["Client", "Refused", "Unreachable"]
