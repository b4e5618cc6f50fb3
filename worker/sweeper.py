"""Mends what failures leave: leases that ran out, messages that were lost, and blobs that no row names."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from app.store import Store, Unavailable

log = logging.getLogger("openshut.sweeper")

WORK_SECONDS = 1.0
STORAGE_SECONDS = 10.0


def sweep_work(store: Store) -> None:
    store.scheduler.reclaim()
    store.scheduler.settle_cancels()
    # Messages that wait already are enough: no worker is idle.
    if (ready := store.scheduler.ready()) and store.queue.waiting() == 0:
        store.queue.wake(ready)


def sweep_storage(store: Store) -> None:
    store.blobs.sweep()
    store.queue.tidy()


def _repeat(sweep: Callable[[Store], None], store: Store, seconds: float, stop: Event) -> None:
    while not stop.is_set():
        try:
            sweep(store)
        except Unavailable:
            pass  # the store has logged it
        except Exception:
            log.exception("sweep failed")
        stop.wait(seconds)


@contextmanager
def sweeping(store: Store) -> Iterator[None]:
    """Sweep in the background, in two threads so that a slow storage holds up no job. Any number of processes may."""
    stop = Event()
    rounds = [(sweep_work, WORK_SECONDS), (sweep_storage, STORAGE_SECONDS)]
    threads = [Thread(target=_repeat, args=(sweep, store, seconds, stop), daemon=True) for sweep, seconds in rounds]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(5)
