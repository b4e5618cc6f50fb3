"""Requests to one server: its address, the token, and what to do when it does not answer."""

import logging
import os
import time
from typing import Any

import httpx

from app.client.errors import Refused, Unreachable
from app.errors import ServiceError
from core.errors import InputError

log = logging.getLogger(__name__)

_AWAY = (502, 503, 504)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_TIMEOUT = httpx.Timeout(120, connect=10)


class Connection:
    """Once the server has answered, a request that is safe to repeat is tried for `patience` seconds.

    Before that a failure is reported at once, since the likely cause is a wrong address.
    """

    def __init__(self, url: str | None, token: str | None, patience: float) -> None:
        address, token = _find(url or os.environ.get("OPENSHUT_URL"), token or os.environ.get("OPENSHUT_TOKEN"))
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self.patience = patience
        self._answered = False
        self._http = httpx.Client(
            base_url=f"{self.url}/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=_TIMEOUT,
            trust_env=address.host not in _LOOPBACK,
        )

    def close(self) -> None:
        self._http.close()

    def request(self, method: str, path: str, *, repeatable: bool = True, **arguments: Any) -> httpx.Response:
        give_up, pause = time.monotonic() + self.patience, 0.0
        while True:
            try:
                return self._once(method, path, arguments)
            except Unreachable as error:
                if not (repeatable and self._answered and time.monotonic() < give_up):
                    raise
                if not pause:
                    log.warning("%s; trying again", error)
            pause = min(2 * pause + 0.1, 5.0)
            time.sleep(pause)

    def _once(self, method: str, path: str, arguments: dict[str, Any]) -> httpx.Response:
        try:
            response = self._http.request(method, path, **arguments)
        except httpx.RequestError as error:
            raise Unreachable(f"no answer from {self.url} ({error})") from None
        self._answered = True
        if not response.is_success:
            raise _error(response)
        return response


def _error(response: httpx.Response) -> Exception:
    status = response.status_code
    from_openshut = response.headers.get("content-type") == "application/problem+json"
    problem: dict[str, Any] = response.json() if from_openshut else {"detail": f"{response.url} answered {status}"}
    if status in _AWAY:
        return Unreachable(problem["detail"])
    if problem.get("errors") and not problem.get("limit"):
        return InputError(problem["errors"][0]["place"], problem["errors"][0]["reason"])
    return Refused(problem["detail"], status, problem.get("limit"))


def _find(url: str | None, token: str | None) -> tuple[httpx.URL, str]:
    """The address and token to use. The embedded service's own token goes to that service and to no other."""
    address = _address(url) if url else None
    if address is None or not token:
        own = _embedded()
        if own and (address is None or (address.host in _LOOPBACK and address.port == own[0].port)):
            address, token = own[0], token or own[1]
    if address is None:
        raise ServiceError("no server: give --server or set OPENSHUT_URL, or start one with `openshut serve`")
    if not token:
        raise ServiceError(f"no token for {address.host}: set OPENSHUT_TOKEN")
    if not (token.isascii() and token.strip().isprintable()):
        raise InputError("OPENSHUT_TOKEN", "holds characters that no token has. Copy it again.")
    return address, token.strip()


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise InputError("server", str(error)) from None
    if address.scheme not in ("http", "https") or not address.host:
        raise InputError("server", f"{url!r} is not an address such as https://openshut.example.org")
    return address.copy_with(query=None, fragment=None)


def _embedded() -> tuple[httpx.URL, str] | None:
    from app.address import announced_url
    from app.settings import Settings

    settings = Settings()
    url = announced_url(settings)
    return (_address(url), settings.token_file.read_text()) if url else None
