"""Training's loops, which tell of their progress."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")

# Called with the stage's name, the steps that it has done, and the steps that it has in all.
Progress = Callable[[str, int, int], None]


def silent(stage: str, done: int, total: int) -> None:
    """Tell nobody."""


def counted(items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Item]:
    """The items, with a report before the first and after each."""
    progress(stage, 0, len(items))
    for index in range(len(items)):
        yield items[index]
        progress(stage, index + 1, len(items))


def mapped(
    function: Callable[[Item], Output], items: Sequence[Item], stage: str, progress: Progress
) -> list[Output]:
    """The function of each item, worked out on two threads. An error or Ctrl-C drops the rest."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(2)
    try:
        jobs = [pool.submit(function, item) for item in items]
        return [job.result() for job in counted(jobs, stage, progress)]
    finally:
        pool.shutdown(cancel_futures=True)
