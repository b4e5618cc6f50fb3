"""How a client on the same machine finds the embedded service.

The service keeps the file with its address locked. One left by a service that was killed is not believed, since the
client sends the owner's token to that address, where anybody may by now be listening.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from app.settings import Settings


@contextmanager
def announcing(settings: Settings, url: str) -> Iterator[None]:
    import fcntl

    with settings.url_file.open("w") as file:
        print(url, file=file, flush=True)
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield
        finally:
            settings.url_file.unlink(missing_ok=True)


def announced_url(settings: Settings) -> str | None:
    """The address of the embedded service, if it is running."""
    try:
        file = settings.url_file.open()
    except FileNotFoundError:
        return None
    import fcntl  # not on Windows, where no service runs but the client does

    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return file.read().strip()
    return None
