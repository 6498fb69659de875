"""How training tells of its progress."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")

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
