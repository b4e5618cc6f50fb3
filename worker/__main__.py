"""The embedded service's worker: `python -m worker PROCESSES`. It stops when its standard input is closed.

So it cannot outlive the service, however that ends.
"""

import os
import signal
import sys
from threading import Thread

from app.settings import Settings
from worker.main import run_worker


def _stop_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    Thread(target=_stop_with_parent, daemon=True).start()
    run_worker(Settings(), int(sys.argv[1]))
