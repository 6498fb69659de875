"""Look up where the camera was when it took an image. Only this needs tf2_ros."""

import time
from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from contour_localiser.errors import InputError, SettingsError
from contour_localiser.geometry.pose import Pose
from contour_localiser.io.messages import stamp_ns

_POLL = 0.002
_STALLED = 1.0  # Seconds behind an image, beyond the timeout, at which TF is not waited for.


def import_tf2() -> Any:
    """The module tf2_ros, or a SettingsError that says how to get it."""
    try:
        import tf2_ros
    except ImportError as error:
        raise SettingsError(
            "output_frame and constraint_frame need tf2_ros, which pip does not have: "
            f"source ROS 2 with the package tf2_ros_py installed ({error})"
        ) from error
    return tf2_ros


class Frames:
    """Listens to /tf and /tf_static on the executor's thread. Another thread looks up."""

    def __init__(self, node: Node) -> None:
        self._tf2 = import_tf2()
        self._buffer = self._tf2.Buffer()
        self._listener = self._tf2.TransformListener(self._buffer, node)
        self._stamp = 0

    def note(self, stamp: int) -> None:
        """Take each image's stamp. tf2 refuses old transforms, so it forgets when time loops."""
        if stamp < self._stamp:
            self._buffer.clear()
        self._stamp = stamp

    def camera_in(self, frame: str, camera: str, stamp: int, timeout: float) -> Pose:
        """The pose of the frame `camera` in `frame` at a stamp, or an InputError that says why not.

        It waits up to `timeout` seconds, but only for a chain that exists and is a little late.
        """
        if not camera:
            raise InputError(f"the images have no frame_id to look up in {frame!r}")
        deadline = time.monotonic() + timeout
        try:
            while (found := self._at(frame, camera, stamp)) is None:
                latest = self._at(frame, camera, 0)
                behind = (stamp - stamp_ns(latest.header)) / 1e9 if latest else 0
                if not 0 < behind < timeout + _STALLED or time.monotonic() >= deadline:
                    raise InputError(
                        f"TF has {camera!r} in {frame!r}, but not at the image's stamp; "
                        "check the clocks and use_sim_time, or raise tf_timeout"
                    )
                time.sleep(_POLL)
        except self._tf2.TransformException as error:
            raise InputError(f"TF does not join {camera!r} to {frame!r}: {error}") from error
        move, turn = found.transform.translation, found.transform.rotation
        return Pose.from_quaternion((turn.x, turn.y, turn.z, turn.w), (move.x, move.y, move.z))

    def close(self) -> None:
        """Unsubscribe."""
        self._listener.unregister()

    def _at(self, frame: str, camera: str, stamp: int) -> Any:
        try:
            return self._buffer.lookup_transform_core(frame, camera, Time(nanoseconds=stamp))
        except self._tf2.ExtrapolationException:
            return None
