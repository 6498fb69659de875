"""A thread that works on the newest item and drops those that it had no time for."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")

_HANDOVER = 0.005


class Worker(Generic[Item]):
    """Calls `work` on its own thread. An exception goes to `on_error`, and work goes on."""

    def __init__(self, work: Callable[[Item], None], on_error: Callable[[Exception], None]) -> None:
        self._work = work
        self._on_error = on_error
        self._changed = threading.Condition()
        self._waiting: Item | None = None
        self._busy = False
        self._closed = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def offer(self, item: Item) -> bool:
        """Queue an item. Returns whether it displaced one that was still waiting."""
        with self._changed:
            displaced = self._waiting is not None
            self._waiting = item
            self._changed.notify_all()
            # Hand the GIL over now. The caller's next steps then run beside the work, not before.
            self._changed.wait_for(lambda: self._busy or self._closed, _HANDOVER)
        return displaced

    def drain(self) -> None:
        """Drop the waiting item, and wait until the one in hand is done."""
        with self._changed:
            self._waiting = None
            self._changed.wait_for(lambda: not self._busy)

    def close(self) -> None:
        """Finish the item in hand and end the thread."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()

    def _run(self) -> None:
        while (item := self._take()) is not None:
            try:
                self._work(item)
            except Exception as error:
                self._on_error(error)
            del item  # A frame is large, and the next may be long in coming.

    def _take(self) -> Item | None:
        with self._changed:
            self._busy = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._closed or self._waiting is not None)
            if self._closed:
                return None
            item, self._waiting, self._busy = self._waiting, None, True
            self._changed.notify_all()
            return item
