"""Teach a running node from a polygon or a mask on a topic."""

import json
import os
import re
from collections import deque
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PolygonStamped
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import String

from contour_localiser.errors import InputError, LocaliserError
from contour_localiser.geometry.camera import Camera
from contour_localiser.io.decoding import decode
from contour_localiser.io.messages import stamp_ns
from contour_localiser.ros.diagnostics import reason_of
from contour_localiser.ros.interfaces import LATCHED
from contour_localiser.ros.worker import Worker
from contour_localiser.settings.node import NodeSettings

# An outline comes some time after the frame that it was drawn on, so recent frames are kept while
# anything offers outlines.
_HISTORY_BYTES = 32 * 2**20
_HISTORY_FRAMES = 300


class _Lesson(NamedTuple):
    frame: Any
    outline: Any
    settings: NodeSettings


class Teacher:
    """Teaches on a thread of its own, saves the model, and reports on `~/teach/result`.

    settings: gives the node's current settings.
    adopt: puts a model, given by name and path, to use. It runs on the executor's thread.
    lens: gives the camera for images of a size, if it is known.
    """

    def __init__(
        self,
        node: Node,
        settings: Callable[[], NodeSettings],
        adopt: Callable[[str, Path], None],
        lens: Callable[[tuple[int, int]], Camera | None],
    ) -> None:
        self._node = node
        self._settings = settings
        self._adopt = adopt
        self._lens = lens
        self._frames: deque[Any] = deque(maxlen=_HISTORY_FRAMES)
        self._taught: deque[tuple[str, Path, list[str]]] = deque()
        self._worker = Worker(self._teach, self._refuse)
        self._results = node.create_publisher(String, "~/teach/result", LATCHED)
        self._topics = [
            node.create_subscription(kind, f"~/teach/{name}", self._on_outline, 5).topic_name
            for name, kind in (("polygon", PolygonStamped), ("mask", Image))
        ]
        self._room = 0

    def remember(self, frame: Any) -> None:
        """Keep an image message, and forget the oldest."""
        if self._frames and stamp_ns(frame.header) < stamp_ns(self._frames[-1].header):
            self._frames.clear()
        self._frames.append(frame)
        held = sum(len(kept.data) for kept in self._frames)
        while len(self._frames) > 1 and held > self._room:
            held -= len(self._frames.popleft().data)

    def forget(self) -> None:
        """Drop the frames."""
        self._frames.clear()

    def poll(self) -> None:
        """Hand over the models that are ready. Call it on the executor's thread."""
        self._room = _HISTORY_BYTES if any(map(self._node.count_publishers, self._topics)) else 0
        while self._taught:
            name, path, warnings = self._taught.popleft()
            try:
                self._adopt(name, path)
            except LocaliserError as error:
                self._refuse(LocaliserError(f"{path} is saved but not in use: {error}"))
                continue
            self._node.get_logger().info(f"taught {name!r}; add {path} to `models` to keep it")
            for warning in warnings:
                self._node.get_logger().warning(warning)
            self._report(success=True, name=name, path=str(path), warnings=warnings)

    def close(self) -> None:
        """Finish the model in hand."""
        self._worker.close()

    def _on_outline(self, outline: Any) -> None:
        try:
            lesson = _Lesson(self._frame_at(stamp_ns(outline.header)), outline, self._settings())
        except InputError as error:
            self._refuse(error)
            return
        if self._worker.offer(lesson):
            self._refuse(InputError("a newer outline replaced one that was still waiting"))

    def _frame_at(self, stamp: int) -> Any:
        if not self._frames:
            raise InputError("no image has arrived, or the node is not active")
        if not stamp:
            return self._frames[-1]
        if stamp < stamp_ns(self._frames[0].header):
            raise InputError(
                f"the frame stamped {stamp / 1e9:.3f} is no longer held; "
                "a stamp of 0 teaches from the latest frame"
            )
        return min(reversed(self._frames), key=lambda frame: abs(stamp_ns(frame.header) - stamp))

    def _teach(self, lesson: _Lesson) -> None:
        from contour_localiser.api.teaching import teach

        settings, image = lesson.settings, decode(lesson.frame)
        points = mask = None
        if isinstance(lesson.outline, PolygonStamped):
            points = np.reshape([(at.x, at.y) for at in lesson.outline.polygon.points], (-1, 2))
        else:
            mask = np.atleast_3d(decode(lesson.outline)).any(axis=2)
        width = settings.teach_width or None
        camera = self._lens((image.shape[1], image.shape[0])) if width else None
        name = settings.teach_name
        model = teach(image, points, mask=mask, name=name, width=width, camera=camera)
        path = _new_path(settings)
        model.save(path)
        self._taught.append((model.name, path, model.warnings()))

    def _refuse(self, error: Exception) -> None:
        reason = reason_of(error)
        self._node.get_logger().error(f"cannot teach: {reason}")
        self._report(success=False, reason=reason)

    def _report(self, **fields: object) -> None:
        self._results.publish(String(data=json.dumps(fields)))


def _new_path(settings: NodeSettings) -> Path:
    """A file of its own for each lesson, so that no earlier model is overwritten."""
    home = Path(os.environ.get("ROS_HOME") or "~/.ros", "contour_localiser")
    stem = re.sub(r"[^\w-]+", "_", settings.teach_name)[:50]
    folder = Path(settings.teach_directory or home).expanduser().resolve()
    return folder / f"{stem}-{datetime.now():%Y%m%d-%H%M%S-%f}.npz"
