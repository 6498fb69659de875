"""What replaying a bag costs beyond decoding and finding, and what a second job gains.

    python -m benchmarks.replay [--frames N] [--repeats N]

The bags hold the VGA frames of a desk video. Each figure is the median over the repeats, which
take turns, so that a change in the machine's load falls on all alike.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
import numpy as np

import contour_localiser as cl
from benchmarks.desk_data import desk
from benchmarks.speed_files import camera_messages, write_bag, write_labels
from benchmarks.tables import print_table
from contour_localiser.io import decoding

SEQUENCE = "bowl"
FORMS = {
    "raw, MCAP": (False, "MCAP"),
    "raw, SQLite": (False, "SQLITE3"),
    "JPEG, MCAP": (True, "MCAP"),
}


def timed(jobs: dict[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - start)
    return {name: median(values) for name, values in seconds.items()}


def overhead(
    bag: Path, messages: list[object], model: cl.Model, labels: Path, repeats: int
) -> dict[str, float]:
    def alone() -> None:
        finder = cl.Finder(model)
        for message in messages:
            finder.find(decoding.decode(message))

    jobs = {
        "alone": alone,
        "locate": lambda: sum(1 for _ in cl.locate(bag, model)),
        "evaluate": lambda: cl.evaluate(bag, model).document,
        "with labels": lambda: cl.evaluate(bag, model, labels).document,
    }
    seconds = timed(jobs, repeats)
    base = seconds.pop("alone")
    extra = {f"{name}, extra %": value / base - 1 for name, value in seconds.items()}
    return {"decode and find, ms": 1000 * base / len(messages), **extra}


def scaling(bags: list[Path], model: Path, repeats: int) -> dict[str, float]:
    """The whole command is timed, with the start of its processes."""
    command = [sys.executable, "-m", "contour_localiser", "evaluate", *bags, "--model", model]
    environment = os.environ | {"XDG_CACHE_HOME": str(model.parent)}

    def run(jobs: str) -> None:
        subprocess.run([*command, "--jobs", jobs], check=True, capture_output=True, env=environment)

    seconds = timed({"one job, s": lambda: run("1"), "two jobs, s": lambda: run("2")}, repeats)
    return seconds | {"speed-up": seconds["one job, s"] / seconds["two jobs, s"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--frames", type=int, default=900, help="in each bag: 30 s by default")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    video = desk(SEQUENCE)
    numbers, model = np.resize(video.every(1), arguments.frames).tolist(), video.teach()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tenths = {f"{k:06d}.png": [video.outlines[n]] for k, n in list(enumerate(numbers))[::10]}
        labels, rows = write_labels(folder / "labels.json", tenths), {}
        for index, (name, (jpeg, storage)) in enumerate(FORMS.items()):
            messages = list(camera_messages(map(video.image, numbers), jpeg))
            bag = write_bag(folder / f"form{index}", messages, storage)
            rows[name] = overhead(bag, messages, model, labels, arguments.repeats)
        print_table("Replay", rows)

        model.save(folder / "model")
        bags = [write_bag(folder / f"run{k}", messages, "MCAP") for k in range(4)]
        print_table("Jobs", {"4 JPEG bags": scaling(bags, folder / "model", arguments.repeats)})


if __name__ == "__main__":
    main()
