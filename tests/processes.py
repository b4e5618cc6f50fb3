"""Programs that a test starts, signals and waits for."""

import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

Value = TypeVar("Value")
_given_ports: set[int] = set()


def wait_for(find: Callable[[], Value], what: str, seconds: float = 180) -> Value:
    """Call `find` until it returns something true. The limit only turns a hang into a failure."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return found


def free_port() -> int:
    """One below those given to outgoing connections, so that it is still free when a stopped server comes back."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _given_ports:
                _given_ports.add(port)
                return port


def _family(pid: int) -> list[int]:
    table = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True).stdout
    parents = dict(map(int, line.split()) for line in table.splitlines())
    family = [pid]
    for member in family:
        family += [child for child, parent in parents.items() if parent == member]
    return family


class Process:
    """A program whose output goes to `log`. It can be started again after it has been stopped or killed."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        environment: dict[str, str] | None = None,
        ready: Callable[[], object] = lambda: True,
        stop_signal: int = signal.SIGTERM,
        **options: Any,
    ) -> None:
        self.command, self.log = command, log
        self._ready, self._stop_signal = ready, stop_signal
        self._options = {"env": os.environ | (environment or {}), "start_new_session": True, **options}
        self._popen: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int:
        return self._popen.pid

    @property
    def running(self) -> bool:
        return self._popen is not None and self._popen.poll() is None

    def start(self) -> "Process":
        with self.log.open("ab") as log:
            self._popen = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._options
            )
        wait_for(lambda: not self.running or self._ready(), f"{self.command[0]} to start")
        if not self.running:
            raise RuntimeError(f"{self.command[0]} ended at once:\n{self.log.read_text()[-3000:]}")
        return self

    def family(self) -> list[int]:
        """The ids of the program and of all that it has started."""
        return _family(self.pid) if self.running else []

    def signal_family(self, number: int, but_itself: bool = False) -> None:
        for pid in self.family()[but_itself:]:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def kill(self) -> None:
        """SIGKILL for the whole family, frozen first so that none outlives another to tidy up."""
        self.signal_family(signal.SIGSTOP)
        self.signal_family(signal.SIGKILL)
        if self._popen:
            self._popen.wait()

    def stop(self, number: int | None = None) -> int:
        """Ask the program to end, and return its exit status."""
        self._popen.send_signal(number or self._stop_signal)
        try:
            return self._popen.wait(60)
        finally:
            self.kill()
