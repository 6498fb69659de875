"""Rough treatment of both nodes: camera restarts, time jumps, new sizes, overload, bad messages."""

import itertools
import math
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rclpy
from geometry_msgs.msg import Point32, Polygon, PolygonStamped
from rclpy.qos import qos_profile_sensor_data
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from std_msgs.msg import String

from benchmarks.node_rig import (
    SIZES,
    Rig,
    calibration,
    consume,
    demo_model,
    memory_mb,
    new_rig,
    stream,
    video,
)
from contour_localiser.io.messages import OUTPUTS
from contour_localiser.ros.interfaces import LATCHED, MESSAGES

_NODES = ("localiser", "tracker")
_WARM = 4  # Rounds that fill the queues and buffers.
_BAD_IMAGES = [
    Image(),
    Image(encoding="bgr8", height=480, width=640, step=1920),
    Image(encoding="32FC1", height=1, width=1, step=4, data=[0] * 4),
    Image(encoding="mono8", height=1, width=1, step=1, data=[0]),
]
_BAD_INFOS = [CameraInfo(), CameraInfo(k=[math.nan] * 9), CameraInfo(k=[1e30] * 9, d=[1.0] * 99)]


def soak(seconds: float = 600) -> dict[str, dict[str, float]]:
    """Each node's memory, with all outputs subscribed to. It raises if one dies or stops finding.

    The start and the end are medians over a sixth of the rounds, after four that warm up.
    """
    videos = {size: video(size) for size in SIZES}
    with new_rig() as rig:
        models = demo_model(rig)
        nodes = {name: rig.start(name, models=models, teach_name="bad") for name in _NODES}
        for name in _NODES:
            consume(rig, name, *OUTPUTS, "tf")
        rig.connect(node="tracker")
        rig.node.destroy_publisher(rig.images)
        bad = [(rig.publisher(topic, type(sent), qos), sent) for topic, sent, qos in _bad_input()]
        sizes: dict[str, list[float]] = {name: [] for name in _NODES}
        end = time.monotonic() + seconds
        for rounds, qos in enumerate(itertools.cycle([10, qos_profile_sensor_data]), start=1):
            with _camera(rig, qos) as infos:
                _round(rig, infos, videos, bad)
                for name, node in nodes.items():
                    sizes[name].append(memory_mb(node.pid))
            if time.monotonic() > end and rounds >= 3 * _WARM:
                break
        rows, span = {}, rounds // 6
        for name, node in nodes.items():
            first = statistics.median(sizes[name][_WARM : _WARM + span])
            last = statistics.median(sizes[name][-span:])
            rows[name] = {"Rounds": rounds, "Start MB": first, "End MB": last}
            rows[name] |= {"Growth MB": last - first, "Peak MB": memory_mb(node.pid, "VmHWM")}
        return rows


def _round(rig: Rig, infos: Any, videos: dict[str, list[Any]], bad: list[tuple[Any, Any]]) -> None:
    rig.stamps = itertools.count(10**9, 33_000_000)
    infos.publish(calibration("1080p"))
    stream(rig, videos["1080p"], 1)
    stream(rig, _BAD_IMAGES, 0.3)
    rig.stamps = itertools.count(10**15, 33_000_000)
    for publisher, message in [*bad, *((infos, info) for info in _BAD_INFOS)]:
        publisher.publish(message)
        stream(rig, videos["VGA"], 0.1)
    infos.publish(calibration("VGA"))
    stream(rig, videos["VGA"], 1, rate=300)
    stream(rig, videos["VGA"], 2)
    rig.stamps = itertools.count(10**12, 33_000_000)
    # After that jump the tracker has no track, so it finds the target only if both nodes work.
    rig.until(lambda: len(rig.find(videos["VGA"][0])))
    rig.outputs["hypotheses"].clear()
    rig.reports.clear()


def _bad_input() -> Iterator[tuple[str, Any, Any]]:
    """A topic, a malformed message for it, and its quality of service."""
    fields = [PointField(name="u", offset=400, datatype=PointField.FLOAT32, count=1)]
    cloud = PointCloud2(header=MESSAGES.header(0, "eye"), height=1, width=9, fields=fields)
    yield "localiser/particles", cloud, 1
    yield "localiser/targets", String(data="[" * 10_000), LATCHED
    polygon = PolygonStamped(polygon=Polygon(points=[Point32(x=math.nan)] * 5))
    for node in _NODES:
        yield f"{node}/teach/polygon", polygon, 1
        yield f"{node}/teach/mask", _BAD_IMAGES[-1], 1


@contextmanager
def _camera(rig: Rig, qos: Any) -> Iterator[Any]:
    """Publish the rig's images from a new DDS participant, as a restarted driver does.

    Gives the publisher of its CameraInfo.
    """
    context = rclpy.Context()
    rclpy.init(context=context, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("camera", namespace=rig.namespace, context=context)
    try:
        rig.images = node.create_publisher(Image, "image", qos)
        infos = node.create_publisher(CameraInfo, "camera_info", qos)
        rig.until(lambda: rig.images.get_subscription_count() == len(_NODES))
        yield infos
    finally:
        node.destroy_node()
        context.shutdown()
        context.destroy()
