"""What replaying a bag costs beyond decoding and finding, and what a second job gains.

    python -m benchmarks.replay [--frames N] [--repeats N]

The bags hold the VGA frames of a desk video. Each figure is the median over the repeats, which
take turns, so that a change in the machine's load falls on all alike.
"""

import argparse
import json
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
from rosbags import rosbag2

import contour_localiser as cl
from benchmarks.desk_data import DATA, desk
from benchmarks.tables import print_table
from contour_localiser.io import decoding
from contour_localiser.io.bags.bag import typestore
from contour_localiser.io.messages import Messages

SEQUENCE = "bowl"
FORMS = {
    "raw, MCAP": (False, "MCAP"),
    "raw, SQLite": (False, "SQLITE3"),
    "JPEG, MCAP": (True, "MCAP"),
}


def camera_messages(numbers: list[int], jpeg: bool) -> list[object]:
    builder, messages = Messages(typestore().types.__getitem__), []
    for index, number in enumerate(numbers):
        header = builder.header(10**18 + index * 10**9 // 30, "camera")
        if jpeg:
            data = np.fromfile(DATA / "desk" / SEQUENCE / f"{number:04d}.jpg", np.uint8)
            kind = typestore().types["sensor_msgs/msg/CompressedImage"]
            messages.append(kind(header=header, format="jpeg", data=data))
        else:
            messages.append(builder.image(header, desk(SEQUENCE).image(number)))
    return messages


def record(path: Path, messages: list[object], storage: str) -> Path:
    with rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage]) as writer:
        link = writer.add_connection("/image", messages[0].__msgtype__, typestore=typestore())
        for index, message in enumerate(messages):
            writer.write(link, index + 1, typestore().serialize_cdr(message, link.msgtype))
    return path


def write_labels(path: Path, numbers: list[int]) -> Path:
    """COCO labels for every tenth frame."""
    chosen = list(enumerate(numbers))[::10]
    outlines = desk(SEQUENCE).outlines
    images = [{"id": k, "file_name": f"{k:06d}.png"} for k, _ in chosen]
    notes = [{"image_id": k, "segmentation": (outlines[n] + 0.5).tolist()} for k, n in chosen]
    path.write_text(json.dumps({"images": images, "annotations": notes}))
    return path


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
    numbers = np.resize(desk(SEQUENCE).every(1), arguments.frames).tolist()
    model = desk(SEQUENCE).teach()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        labels, rows = write_labels(folder / "labels.json", numbers), {}
        for index, (name, (jpeg, storage)) in enumerate(FORMS.items()):
            messages = camera_messages(numbers, jpeg)
            bag = record(folder / f"form{index}", messages, storage)
            rows[name] = overhead(bag, messages, model, labels, arguments.repeats)
        print_table("Replay", rows)

        model.save(folder / "model")
        bags = [record(folder / f"run{k}", messages, "MCAP") for k in range(4)]
        print_table("Jobs", {"4 JPEG bags": scaling(bags, folder / "model", arguments.repeats)})


if __name__ == "__main__":
    main()
