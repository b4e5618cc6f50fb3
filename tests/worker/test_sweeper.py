import sqlite3
from contextlib import closing

from app.store.queue import QUEUE, celery_app
from tests.jobs import submit
from tests.stacks import stack
from worker.sweeper import sweep_storage, sweep_work


def take_message(store):
    with celery_app(store.settings).connection_for_read() as connection:
        return connection.default_channel.basic_get(QUEUE, no_ack=True)


def test_a_lost_message_is_sent_again_but_messages_do_not_pile_up(store, ada):
    submit(store, ada)
    assert take_message(store).content_type == "application/json"
    assert store.queue.waiting() == 0
    for _ in range(3):
        sweep_work(store)
    assert store.queue.waiting() == 1


def test_delivered_messages_leave_the_embedded_broker(tmp_path):
    with stack("embedded", tmp_path / "odd ?name%20") as running:
        running.store.queue.wake(3)
        take_message(running.store)
        sweep_storage(running.store)
        with closing(sqlite3.connect(running.settings.folder / "queue.db")) as broker:
            assert broker.execute("SELECT count(*) FROM kombu_message").fetchone() == (2,)
