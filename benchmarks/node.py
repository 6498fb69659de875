"""The localiser node's own figures, over loopback DDS, on the demo's rendered video.

    python benchmarks/node.py              # overhead, frames answered, first result, memory
    python benchmarks/node.py --soak 600   # then ten minutes of rough treatment

This process is the camera and the consumer. Overhead is the node's own measure, from the entry of
its image callback to its last publish, less the library's time. Memory is read from /proc.
"""

import argparse
import itertools
import os
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cv2

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "test")]

from ros.rig import Rig, start_ros  # noqa: E402

from contour_localiser.cli.demo_nodes import loopback_environment  # noqa: E402
from contour_localiser.io.messages import OUTPUTS, stamp_ns  # noqa: E402
from contour_localiser.model.teaching import teach  # noqa: E402
from contour_localiser.ros.interfaces import MESSAGES, message_type  # noqa: E402
from contour_localiser.scenes import demo_video  # noqa: E402

SIZES = {"VGA": (640, 480), "1080p": (1920, 1080)}
RATE = 30.0


def memory_mb(pid: int, field: str = "VmRSS") -> float:
    """A process's resident memory, or with "VmHWM" its peak."""
    kilobytes = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes[0]) * 1024 / 1e6


def enlarged(images: list[Any], size: tuple[int, int]) -> list[Any]:
    """Image messages of another size, scaled to its height and filled out by reflection."""
    messages = []
    for image in images:
        scaled = cv2.resize(image, None, fx=size[1] / len(image), fy=size[1] / len(image))
        filled = cv2.copyMakeBorder(scaled, 0, 0, 0, size[0] - scaled.shape[1], cv2.BORDER_REFLECT)
        messages.append(MESSAGES.image(MESSAGES.header(0, ""), filled))
    return messages


def consume(rig: Rig, *outputs: str) -> None:
    """Subscribe to outputs, so that the node builds them, and throw them away."""
    for name in outputs:
        kind = message_type(OUTPUTS[name])
        rig.node.create_subscription(kind, f"localiser/{name}", lambda _: None, 1, raw=True)


def stream(rig: Rig, messages: list[Any], seconds: float, rate: float = RATE) -> set[int]:
    """Publish the messages forwards and backwards at a steady rate, and return the stamps."""
    stamps, start = set(), time.monotonic()
    for index, message in enumerate(itertools.cycle(messages + messages[::-1]), start=1):
        if index > seconds * rate:
            break
        stamps.add(rig.send(message))
        rig.executor.spin_once(timeout_sec=0)
        while (left := start + index / rate - time.monotonic()) > 0:
            rig.executor.spin_once(timeout_sec=left)
    return stamps


def first_result(folder: Path, model: Path, messages: list[Any]) -> float:
    """Seconds from starting the process, beside a running camera, to its first result."""
    with Rig(folder) as rig:
        rig.images = rig.node.create_publisher(type(messages[0]), "image", 1)
        heard = rig.listen("localiser/hypotheses", message_type(OUTPUTS["hypotheses"]))
        start = time.monotonic()
        rig.start(models=[str(model)])
        rig.until(lambda: heard or not stream(rig, messages, 1 / RATE))
        return time.monotonic() - start


def steady(folder: Path, model: Path, messages: list[Any], seconds: float, threads: int) -> str:
    """A row of the table, with the hypotheses, particles, outlines and mask subscribed to."""
    with Rig(folder) as rig:
        node = rig.start(models=[str(model)], threads=threads)
        consume(rig, "particles", "outlines", "mask")
        rig.connect()
        rig.ask(messages[0])
        stream(rig, messages, 1.5)
        rig.reports.clear()
        sent = stream(rig, messages, seconds)
        rig.wait(0.5)
        answered = sent & {stamp_ns(message.header) for message in rig.outputs["hypotheses"]}
        values = [item for report in rig.reports for item in report.status[0].values]
        search, overhead = (
            statistics.median(float(item.value) for item in values if item.key == key)
            for key in ("search_ms", "overhead_ms")
        )
        share, peak = len(answered) / len(sent), memory_mb(node.pid, "VmHWM")
        return f"{share:.1%} | {search:.2f} | {overhead:.2f} | {peak:.0f}"


def soak(folder: Path, model: Path, videos: dict[str, list[Any]], seconds: float) -> str:
    """Repeat a round of camera restarts, time jumps, new sizes, overload and bad messages."""
    from rclpy.qos import qos_profile_sensor_data

    image = type(videos["VGA"][0])
    malformed = [
        image(),
        image(encoding="bgr8", height=480, width=640, step=1920),
        image(encoding="32FC1", height=1, width=1, step=4, data=[0] * 4),
    ]
    with Rig(folder) as rig:
        node = rig.start(models=[str(model)])
        consume(rig, "particles", "outlines", "mask", "instances", "overlay")
        rig.connect()
        end, sizes = time.monotonic() + seconds, []
        for qos in itertools.cycle([10, qos_profile_sensor_data]):
            rig.node.destroy_publisher(rig.images)
            rig.images = rig.publisher("image", image, qos)
            rig.stamps = itertools.count(10**9, 33_000_000)
            stream(rig, videos["1080p"], 1)
            stream(rig, malformed, 0.3)
            stream(rig, videos["VGA"], 1, rate=300)
            stream(rig, videos["VGA"], 2)
            rig.ask(videos["VGA"][0])
            rig.outputs["hypotheses"].clear()
            rig.reports.clear()
            sizes.append(memory_mb(node.pid))
            if time.monotonic() > end and len(sizes) >= 4:
                break
        # The first two rounds fill the queues and buffers, once with each kind of camera.
        return (
            f"Soak: alive and answering after {len(sizes)} rounds. Memory went from "
            f"{sizes[1]:.1f} to {sizes[-1]:.1f} MB ({sizes[-1] - sizes[1]:+.1f}), "
            f"with a peak of {memory_mb(node.pid, 'VmHWM'):.0f}."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=20, help="length of each steady stream")
    parser.add_argument("--threads", type=int, default=1, help="the node's `threads`")
    parser.add_argument("--soak", type=float, default=0, metavar="SECONDS", help="also soak")
    arguments = parser.parse_args()
    environment = loopback_environment()
    os.environ.clear()
    os.environ.update(environment)
    start_ros()
    scenes = list(demo_video(frames=30))
    videos = {name: enlarged([s.image for s in scenes], size) for name, size in SIZES.items()}
    with tempfile.TemporaryDirectory() as name:
        folder, model = Path(name), Path(name, "model.npz")
        teach(scenes[0].image, scenes[0].outlines[0]).save(model)
        start = statistics.median(first_result(folder, model, videos["VGA"]) for _ in range(3))
        print(f"First result: {start:.2f} s after the start.\n")
        print("| Frames at 30 Hz | Answered | Library, ms | Overhead, ms | Peak memory, MB |")
        print("|---|---|---|---|---|")
        for size, messages in videos.items():
            row = steady(folder, model, messages, arguments.seconds, arguments.threads)
            print(f"| {size} | {row} |", flush=True)
        if arguments.soak:
            print("\n" + soak(folder, model, videos, arguments.soak))


if __name__ == "__main__":
    main()
