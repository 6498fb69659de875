"""Prints a tracker's results as JSON lines. The demo reads them, and it is a sample consumer."""

import json
import threading
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String

from contour_localiser.io.messages import STATES, read_cloud, read_outlines, stamp_ns
from contour_localiser.ros.interfaces import LATCHED, steady_timer

_NODES = {"localiser", "tracker"}
_UNPAIRED = 30  # Frames for which a message waits for its partner.


class Recorder(Node):
    """Prints {"targets": [...]} once both nodes are up, then {"stamp", "detections"} a frame."""

    def __init__(self, stop: threading.Event) -> None:
        super().__init__("recorder")
        self._stop = stop
        self._names: list[str] = []
        self._parts: dict[int, dict[str, Any]] = {}
        self.create_subscription(
            PointCloud2, "tracker/hypotheses", lambda cloud: self._pair("hypotheses", cloud), 10
        )
        self.create_subscription(
            PointCloud2, "tracker/outlines", lambda cloud: self._pair("outlines", cloud), 10
        )
        self._heard: set[str] = set()
        for node in _NODES:
            callback = partial(self._on_targets, node)
            self.create_subscription(String, f"{node}/targets", callback, LATCHED)
        steady_timer(self, 0.1, lambda: None)

    def close(self) -> None:
        """There is nothing to finish: each line is flushed as it is printed."""

    def _on_targets(self, node: str, message: String) -> None:
        self._heard.add(node)
        if node == "tracker":
            self._names = json.loads(message.data)
        if self._heard == _NODES:
            self._print(targets=self._names)

    def _pair(self, topic: str, cloud: PointCloud2) -> None:
        stamp = stamp_ns(cloud.header)
        parts = self._parts.setdefault(stamp, {})
        parts[topic] = cloud
        if len(parts) == 2:
            del self._parts[stamp]
            rows, outlines = read_cloud(parts["hypotheses"]), read_outlines(parts["outlines"])
            names = dict(enumerate(self._names))
            detections = [
                {
                    "name": names.get(int(row["target"])),
                    "probability": float(row["probability"]),
                    "state": STATES[row["state"]],
                    "outline": outline.round(2).tolist(),
                }
                for row, outline in zip(rows, outlines, strict=False)
            ]
            self._print(stamp=stamp / 1e9, detections=detections)
        elif len(self._parts) > _UNPAIRED:
            del self._parts[next(iter(self._parts))]

    def _print(self, **record: object) -> None:
        try:
            print(json.dumps(record), flush=True)
        except BrokenPipeError:
            self._stop.set()
