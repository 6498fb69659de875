"""The time that a frame, or a stage of its search, may take."""

import math
from collections.abc import Iterable, Iterator
from time import perf_counter
from typing import TypeVar

Step = TypeVar("Step")


class Budget:
    """So many seconds from when it is made."""

    def __init__(self, seconds: float = math.inf) -> None:
        self.limited, self._end = seconds < math.inf, perf_counter() + seconds

    @property
    def left(self) -> float:
        return self._end - perf_counter()

    def part(self, share: float) -> "Budget":
        """A share of what is left."""
        return Budget(share * self.left) if self.limited else self

    def within(self, steps: Iterable[tuple[Step, float]], reserve: float = 0) -> Iterator[Step]:
        """The first step, and each next one that will end in time at the pace of those before.

        steps: each with its amount of work, in any one unit.
        reserve: work that must fit after them. It gets half of the time at most.
        """
        whole, done = self.left, 0.0
        for step, work in steps:
            if done and self.limited:
                left = self.left
                pace = (whole - left) / done
                if pace * work + max(min(pace * reserve, whole / 2), 0) > left:
                    return
            yield step
            done += work
