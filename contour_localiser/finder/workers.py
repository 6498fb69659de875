"""Run the jobs of one stage on several threads."""

from collections.abc import Iterable
from typing import Any

from contour_localiser.contour.pyramid import Job, Runner, run_in_turn


def runner(threads: int) -> Runner:
    """A `Runner` on the calling thread and `threads - 1` others. Results keep the jobs' order."""
    if threads == 1:
        return run_in_turn
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads - 1, "contour_localiser")

    def run(jobs: Iterable[Job]) -> list[Any]:
        waiting = list(enumerate(jobs))
        results: list[Any] = [None] * len(waiting)
        queue = iter(waiting)

        def work() -> None:
            for index, job in queue:
                results[index] = job()

        helpers = [pool.submit(work) for _ in range(min(threads, len(waiting)) - 1)]
        try:
            work()
        finally:
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        return results

    return run
