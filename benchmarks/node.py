"""The nodes' own figures, over loopback DDS, on the demo's rendered video.

    python -m benchmarks.node                 # all but the soak
    python -m benchmarks.node soak            # ten minutes of rough treatment

Overhead is a node's own measure, from the entry of its image callback to its last publish, less
the library's time, which includes the fit of any poses. Memory is read from /proc.
"""

import argparse
import math
import statistics
import time
from collections.abc import Sequence
from typing import Any

from sensor_msgs.msg import CameraInfo, Image

from benchmarks.node_rig import (
    RATE,
    Rig,
    calibration,
    consume,
    demo_model,
    installed,
    memory_mb,
    new_rig,
    stream,
    video,
)
from benchmarks.node_soak import soak
from benchmarks.tables import print_table
from contour_localiser.io.messages import OUTPUTS, stamp_ns
from contour_localiser.io.pose_messages import POSE_OUTPUTS
from contour_localiser.ros.interfaces import LATCHED

Row = dict[str, float]

USUAL = ("particles", "outlines", "mask")  # Besides the hypotheses.
POSED = (*USUAL, *POSE_OUTPUTS, "tf")
_SETTLING = 1.5  # Seconds: more than one period of the diagnostics.


def first_result(runs: int = 3) -> float:
    """The median seconds from starting the localiser, beside a running camera, to a result."""
    messages, seconds = video("VGA"), []
    for _ in range(runs):
        with new_rig() as rig:
            models = demo_model(rig)
            rig.images = rig.node.create_publisher(Image, "image", 1)
            heard = rig.listen("localiser/hypotheses", installed("hypotheses")["hypotheses"])
            start = time.monotonic()
            rig.start(models=models)
            rig.until(lambda heard=heard, rig=rig: heard or not stream(rig, messages, 1.5 / RATE))
            seconds.append(time.monotonic() - start)
    return statistics.median(seconds)


def steady(
    size: str = "VGA",
    tracker: bool = False,
    outputs: Sequence[str] = USUAL,
    seconds: float = 20,
    threads: int = 1,
    rate: float = RATE,
) -> Row:
    """Stream to the localiser, or to the pair as tracker.launch.py wires it.

    Answered is the share of the frames sent whose hypotheses came back, and Found the share
    with a detection. Sent Hz shows whether this process kept up as the camera.
    """
    node, messages = "tracker" if tracker else "localiser", video(size)
    with new_rig() as rig:
        models = demo_model(rig)
        wiring = {"mode": "on_demand", "publish_tf": False} if tracker else {}
        localiser = rig.start(models=models, threads=threads, **wiring)
        following = rig.start("tracker", models=models) if tracker else None
        consume(rig, node, *outputs)
        _connect(rig, node, size, messages[0])
        stream(rig, messages, 2 * len(messages) / rate, rate)  # There and back, to settle.
        rig.reports.clear()
        start = time.monotonic()
        sent = stream(rig, messages, seconds, rate)
        kept, times = len(sent) / (time.monotonic() - start), _times(rig, node)
        rig.wait(0.5)
        answers = [cloud for cloud in rig.outputs["hypotheses"] if stamp_ns(cloud.header) in sent]
        return {
            "Sent Hz": kept,
            "Answered %": len(answers) / len(sent),
            "Found %": sum(cloud.width > 0 for cloud in answers) / len(sent),
            **times,
            "Localiser MB": memory_mb(localiser.pid, "VmHWM"),
            "Tracker MB": memory_mb(following.pid, "VmHWM") if following else math.nan,
        }


def streams(seconds: float = 20, threads: int = 1) -> dict[str, Row]:
    """`steady` for each set-up that has a figure to meet."""
    cases = {
        "Localiser, VGA": ("VGA", False, USUAL),
        "Localiser, VGA, with the pose": ("VGA", False, (*USUAL, "pose")),
        "Localiser, VGA, with every pose output": ("VGA", False, POSED),
        "Localiser, 1080p": ("1080p", False, USUAL),
        "With the tracker, 1080p": ("1080p", True, USUAL),
        "With the tracker, 1080p, with every pose output": ("1080p", True, POSED),
    }
    return {name: steady(*case, seconds, threads) for name, case in cases.items()}


def output_costs(seconds: float = 4, size: str = "VGA") -> dict[str, Row]:
    """The localiser's times with no output subscribed to, and then with each alone.

    Outputs whose package is not installed are left out, as is `mrf_mask`: a taught model has none.
    """
    messages, rows = video(size), {}
    names = [name for name in installed(*OUTPUTS, "tf") if name != "mrf_mask"]
    with new_rig() as rig:
        rig.start(models=demo_model(rig))
        _calibrate(rig, size)
        rig.images = rig.publisher("image", Image)
        for name in ("none", *names):
            subscriptions = [] if name == "none" else consume(rig, "localiser", name)
            for subscription in subscriptions:
                rig.until(subscription.get_publisher_count)
            stream(rig, messages, _SETTLING)
            rig.reports.clear()
            stream(rig, messages, seconds)
            rows[name] = _times(rig, "localiser")
            for subscription in subscriptions:
                rig.node.destroy_subscription(subscription)
    return rows


def _calibrate(rig: Rig, size: str) -> None:
    rig.node.create_publisher(CameraInfo, "camera_info", LATCHED).publish(calibration(size))
    rig.status(lambda status: status["camera_info"] == "calibrated")


def _connect(rig: Rig, node: str, size: str, first: Any) -> None:
    """Return once the node finds the target."""
    _calibrate(rig, size)
    rig.connect(node=node)
    rig.until(lambda: len(rig.find(first)))


def _times(rig: Rig, node: str) -> Row:
    """The medians of what a node has reported since the rig's reports were cleared."""
    statuses = [status for report in rig.reports for status in report.status]
    values = [item for s in statuses if s.name.endswith(f"/{node}: status") for item in s.values]
    return {
        heading: statistics.median(float(item.value) for item in values if item.key == key)
        for heading, key in (("Library ms", "search_ms"), ("Overhead ms", "overhead_ms"))
    }


def main() -> None:
    parts = ("start", "streams", "outputs", "soak")
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", nargs="?", choices=parts, help="by default, all but the soak")
    parser.add_argument("--seconds", type=float, help="the length of each stream, or of the soak")
    parser.add_argument("--threads", type=int, default=1, help="the localiser's, in the streams")
    arguments = parser.parse_args()
    length = {"seconds": arguments.seconds} if arguments.seconds else {}
    if arguments.part in (None, "start"):
        print(f"First result: {first_result():.2f} s after the start.")
    if arguments.part in (None, "streams"):
        print_table("Frames at 30 Hz", streams(**length, threads=arguments.threads))
    if arguments.part in (None, "outputs"):
        print_table("Output subscribed to", output_costs(**length))
    if arguments.part == "soak":
        print_table("Soak", soak(**length))


if __name__ == "__main__":
    main()
