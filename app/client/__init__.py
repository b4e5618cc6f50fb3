"""The Python client of the REST API: `from app.client import Client`."""

from typing import TYPE_CHECKING, Any

from app.client.errors import ServiceError

if TYPE_CHECKING:
    from app.client.client import Client

__all__ = ["Client", "ServiceError"]


def __getattr__(name: str) -> Any:
    """`Client` is imported on first use, which keeps httpx out of the command line's start-up."""
    if name != "Client":
        raise AttributeError(f"module 'app.client' has no attribute {name!r}")
    from app.client.client import Client

    return Client
