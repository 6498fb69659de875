"""The player: publishes any source of frames as a camera would."""

import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from contour_localiser.errors import SettingsError
from contour_localiser.io.sources import Frame, open_source
from contour_localiser.ros.camera import info_topic
from contour_localiser.ros.interfaces import MESSAGES, steady_timer
from contour_localiser.ros.parameters import Parameters
from contour_localiser.settings.node import PlayerSettings

_DEFAULT_RATE = 30.0
_LONGEST_PAUSE = 5.0  # A longer gap between stamps is a jump of the clock, and is not waited for.
_LINGER = 0.3  # Time for the last frame to be answered, since a launch may end with the player.


class Player(Node):
    """Publishes `image`, and `camera_info` if the source has it. Sets `stop` at the end."""

    def __init__(self, stop: threading.Event) -> None:
        super().__init__("player")
        parameters = Parameters(self, [PlayerSettings], fixed=PlayerSettings.declared())
        self._settings = settings = parameters.groups[0]
        if not settings.source:
            raise SettingsError("set the parameter `source` to an image, folder, video or bag")
        self._source = open_source(settings.source, settings.source_topic or None)
        self._stop = stop
        self._failure: Exception | None = None
        policy = ReliabilityPolicy.RELIABLE if settings.reliable else ReliabilityPolicy.BEST_EFFORT
        self._images = self.create_publisher(
            Image, "image", QoSProfile(depth=3, reliability=policy)
        )
        self._infos = self.create_publisher(CameraInfo, info_topic(self), 3)
        self._times = self.create_publisher(Clock, "/clock", 3) if settings.publish_clock else None
        steady_timer(self, 0.1, lambda: None)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Stop playing, and raise whatever ended it early."""
        self._stop.set()
        self._thread.join()
        if self._failure:
            raise self._failure

    def _run(self) -> None:
        try:
            self._play()
        except Exception as error:
            self._failure = error
        self._stop.set()

    def _play(self) -> None:
        if self._settings.wait_for_subscriber:
            self.get_logger().info(f"playing on {self._images.topic_name} once it has a subscriber")
            while not self._images.get_subscription_count() and not self._stop.wait(0.02):
                pass
        self._stop.wait(self._settings.delay)
        due = time.monotonic()
        for pause, stamp, frame in self._schedule():
            # A frame that is late moves the schedule, so that no burst follows it.
            due = max(due + pause, time.monotonic())
            if self._stop.wait(due - time.monotonic()):
                return
            self._publish(frame, stamp)
        self._images.wait_for_all_acked(Duration(seconds=2))
        self._stop.wait(_LINGER)

    def _schedule(self) -> Iterator[tuple[float, int, Frame]]:
        """Each frame, after the pause that precedes it and its own stamp in nanoseconds."""
        period = 1 / (self._settings.rate or _DEFAULT_RATE)
        previous = None
        while True:
            for index, frame in enumerate(self._source):
                seconds = index * period if frame.stamp is None else frame.stamp
                gap = period if previous is None or self._settings.rate else seconds - previous
                pause = gap if 0 < gap <= _LONGEST_PAUSE else period
                stamp = round(seconds * 1e9) if frame.stamp_ns is None else frame.stamp_ns
                yield pause, stamp, frame
                previous = seconds
            if not self._settings.loop:
                return

    def _publish(self, frame: Frame, stamp: int) -> None:
        if self._settings.stamps == "now":
            stamp = self.get_clock().now().nanoseconds
        header = MESSAGES.header(stamp, self._settings.frame_id or frame.frame_id or "camera")
        if self._times:
            self._times.publish(Clock(clock=header.stamp))
        if frame.camera_info is not None:
            self._infos.publish(_camera_info(header, frame.camera_info))
        self._images.publish(MESSAGES.image(header, frame.image))


def _camera_info(header: Any, recorded: Any) -> CameraInfo:
    """A bag's CameraInfo in rclpy's class."""
    info = CameraInfo(header=header, distortion_model=recorded.distortion_model)
    for name in ("height", "width", "binning_x", "binning_y"):
        setattr(info, name, int(getattr(recorded, name)))
    for name in "dkrp":
        setattr(info, name, np.asarray(getattr(recorded, name), float).tolist())
    for name in ("x_offset", "y_offset", "height", "width"):
        setattr(info.roi, name, int(getattr(recorded.roi, name)))
    info.roi.do_rectify = bool(recorded.roi.do_rectify)
    return info
