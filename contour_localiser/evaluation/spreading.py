"""Run jobs on several processes, or on a Dask cluster. Each gives (index, run) as jobs end."""

import multiprocessing
import signal
from collections.abc import Generator, Mapping
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

import cv2

from contour_localiser.errors import LocaliserError
from contour_localiser.evaluation.replaying import Job, score
from contour_localiser.evaluation.runs import Run
from contour_localiser.io.libraries import needing

Finished = Generator[tuple[int, Run], None, None]


def on_processes(jobs: Mapping[int, Job], count: int) -> Finished:
    """A worker that dies costs only its own job, where a standard pool would lose them all."""
    context = multiprocessing.get_context("spawn")  # A fork would inherit OpenCV's locked threads.
    waiting = list(jobs)
    workers: dict[Any, Any] = {}
    busy: dict[Any, int] = {}
    try:
        while waiting or busy:
            while len(workers) < min(count, len(waiting) + len(busy)):
                ours, theirs = context.Pipe()
                process = context.Process(target=_serve, args=(theirs,), daemon=True)
                process.start()
                theirs.close()
                workers[ours] = process
            for pipe in [pipe for pipe in workers if pipe not in busy][: len(waiting)]:
                busy[pipe] = waiting.pop(0)
                with suppress(OSError):  # Its death shows when it is read.
                    pipe.send(jobs[busy[pipe]])
            for pipe in wait(list(busy)):
                index = busy.pop(pipe)
                yield index, _outcome(pipe, workers, jobs[index])
    finally:
        for pipe, process in workers.items():
            process.terminate()
            process.join()
            pipe.close()


def _outcome(pipe: Any, workers: dict[Any, Any], job: Job) -> Run:
    try:
        return pipe.recv()
    except (EOFError, OSError):
        process = workers.pop(pipe)
        process.join()
        pipe.close()
        return Run(job.name, error=f"the process that read it ended with {process.exitcode}")


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends its workers.
    cv2.setNumThreads(1)
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(score(pipe.recv()))


def on_cluster(jobs: Mapping[int, Job], scheduler: Any) -> Finished:
    """scheduler: its address, or a Dask cluster. Workers must see the sources at the same paths."""
    with needing("dask[distributed]", "a scheduler"):
        from distributed import Client, as_completed
        from distributed.comm import get_address_host_port

    try:
        if isinstance(scheduler, str):  # A client that fails on its address is slow to close.
            get_address_host_port(scheduler, strict=True)
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError, NotImplementedError) as error:
        raise LocaliserError(f"cannot reach the Dask scheduler {scheduler}: {error}") from error
    with client:
        # Not pure: the same path may hold another bag than at the last call.
        futures = {client.submit(score, job, pure=False): index for index, job in jobs.items()}
        for future in as_completed(futures, loop=client.loop):
            index = futures[future]
            try:
                run = future.result()
            except Exception as error:  # A dead worker, or whatever a remote one raised.
                run = Run(jobs[index].name, error=f"the cluster failed on it: {error!r:.200}")
            yield index, run
