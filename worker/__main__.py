"""One worker process: `python -m worker`. `worker.pool` starts it, and ends it by closing its standard input."""

import os
from threading import Thread

from app.logs import start_logging
from app.settings import Settings
from worker.consumer import Consumer


def _end_with_parent(consumer: Consumer) -> None:
    os.read(0, 1)
    consumer.finish()
    os._exit(0)  # all is saved, and Celery's own shutdown takes seconds


def main() -> None:
    settings = Settings()
    start_logging(settings.log_level)
    consumer = Consumer(settings)
    Thread(target=_end_with_parent, args=(consumer,), daemon=True).start()
    consumer.run()


if __name__ == "__main__":
    main()
