"""Play the camera and the consumer to the package's nodes, over loopback DDS."""

import itertools
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import rclpy
from sensor_msgs.msg import CameraInfo

import contour_localiser as cl
from contour_localiser.cli.demo_nodes import loopback_environment
from contour_localiser.io.messages import OUTPUTS
from contour_localiser.io.pose_messages import TF
from contour_localiser.ros.interfaces import MESSAGES, message_type
from contour_localiser.scenes import Scene, demo_video

sys.path.append(str(Path(__file__).resolve().parents[1] / "test"))
from ros.rig import Rig, start_ros

SIZES = {"VGA": (640, 480), "1080p": (1920, 1080)}
RATE = 30.0


@contextmanager
def new_rig() -> Iterator[Rig]:
    """A rig with a folder of its own. ROS runs, on loopback, only while the block does."""
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.dict(os.environ, loopback_environment() | {"ROS_HOME": folder}, clear=True),
    ):
        start_ros()
        try:
            with Rig(Path(folder)) as rig:
                yield rig
        finally:
            rclpy.shutdown()


@cache
def _scenes() -> list[Scene]:
    return list(demo_video(frames=30))


def demo_model(rig: Rig) -> list[str]:
    """The parameter `models` for the demo's part, with a width."""
    first, path = _scenes()[0], rig.folder / "model.npz"
    cl.teach(first.image, first.outlines[0], width=0.12).save(path)
    return [str(path)]


def video(size: str) -> list[Any]:
    """The demo's video as messages, scaled to a size's height and filled out by reflection."""
    (width, height), messages = SIZES[size], []
    for scene in _scenes():
        zoom = height / len(scene.image)
        scaled = cv2.resize(scene.image, None, fx=zoom, fy=zoom)
        filled = cv2.copyMakeBorder(scaled, 0, 0, 0, width - scaled.shape[1], cv2.BORDER_REFLECT)
        messages.append(MESSAGES.image(MESSAGES.header(0, ""), filled))
    return messages


def calibration(size: str) -> CameraInfo:
    """A pinhole camera for frames of a size."""
    width, height = SIZES[size]
    k = [1.25 * height, 0.0, width / 2, 0.0, 1.25 * height, height / 2, 0.0, 0.0, 1.0]
    return CameraInfo(width=width, height=height, distortion_model="plumb_bob", k=k)


def installed(*outputs: str) -> dict[str, Any]:
    """The message class of each of these outputs, or of "tf", whose package is installed."""
    kinds = {}
    for name in outputs:
        try:
            kinds[name] = message_type(TF if name == "tf" else OUTPUTS[name])
        except ImportError:
            continue
    return kinds


def consume(rig: Rig, node: str, *outputs: str) -> list[Any]:
    """Subscribe to a node's outputs, so that it builds them, and throw them away."""
    return [
        rig.node.create_subscription(
            kind, "/tf" if name == "tf" else f"{node}/{name}", lambda _: None, 1, raw=True
        )
        for name, kind in installed(*outputs).items()
    ]


def stream(rig: Rig, messages: list[Any], seconds: float, rate: float = RATE) -> set[int]:
    """Publish the messages forwards and backwards at a steady rate, and return the stamps."""
    stamps, start = set(), time.monotonic()
    frames = itertools.islice(itertools.cycle(messages + messages[::-1]), int(seconds * rate))
    for index, message in enumerate(frames, start=1):
        stamps.add(rig.send(message))
        rig.executor.spin_once(timeout_sec=0)
        while (left := start + index / rate - time.monotonic()) > 0:
            rig.executor.spin_once(timeout_sec=left)
    return stamps


def memory_mb(pid: int, field: str = "VmRSS") -> float:
    """A process's resident memory, shared segments included, or with "VmHWM" its peak."""
    kilobytes = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kilobytes[0]) * 1024 / 1e6
