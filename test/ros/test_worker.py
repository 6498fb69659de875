import queue
import threading

from contour_localiser.ros.worker import Worker


def test_the_newest_item_wins_and_an_error_does_not_end_the_thread():
    started, release, errors = queue.Queue(), threading.Event(), []

    def work(item):
        started.put(item)
        release.wait(10)
        raise ValueError(item)

    worker = Worker(work, errors.append)
    worker.offer(1)
    assert started.get(timeout=10) == 1
    assert [worker.offer(item) for item in (2, 3, 4)] == [False, True, True]
    release.set()
    assert started.get(timeout=10) == 4
    worker.drain()
    assert [error.args[0] for error in errors] == [1, 4]
    worker.close()
