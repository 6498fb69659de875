"""A camera as a node's input: its images, raw or compressed, and its latest CameraInfo."""

import difflib
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node

from contour_localiser.io.messages import IMAGE
from contour_localiser.ros import transport
from contour_localiser.ros.following import Follower

COMPRESSED = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"

_LOOK_WHILE_STREAMING = 0.5  # Seconds between looks at the graph while images arrive.


@dataclass(frozen=True)
class Shot:
    """An image message, not yet decoded, with the CameraInfo of the moment it arrived.

    arrived: `time.monotonic()` on entering the callback.
    """

    message: Any
    info: Any | None
    arrived: float


def info_topic(node: Node) -> str:
    """`camera_info` if it is remapped, and otherwise the one beside the image topic."""
    remapped = node.resolve_topic_name("camera_info")
    if remapped != node.resolve_topic_name("camera_info", only_expand=True):
        return remapped
    image = node.resolve_topic_name("image").removesuffix("/compressed")
    return image.rpartition("/")[0] + "/camera_info"


class Camera:
    """Subscribes to `image` and its `camera_info` from the first `poll` until `close`."""

    def __init__(self, node: Node, on_shot: Callable[[Shot], None]) -> None:
        self._node = node
        self._on_shot = on_shot
        self._images = Follower(node, self._on_image)
        self._infos = Follower(node, self._on_info)
        self._polled = 0.0
        self._heard: float | None = None
        self.topic = node.resolve_topic_name("image")
        self.info_topic = info_topic(node)
        self.info: Any | None = None

    def poll(self, image_transport: str) -> None:
        """Keep both subscriptions fitted to their publishers. Call it several times a second."""
        now = time.monotonic()
        if self._heard is None:
            self._heard = now
        elif self._polled < self._heard and now - self._polled < _LOOK_WHILE_STREAMING:
            return
        self._polled = now
        raw, direct = (self.topic, IMAGE), (self.topic, COMPRESSED)
        below = (f"{self.topic}/compressed", COMPRESSED)
        if image_transport == "raw":
            choices = [raw]
        elif self.topic.endswith("/compressed"):
            choices = [direct]
        else:
            choices = [raw, direct, below] if image_transport == "auto" else [below, direct]
        self._infos.follow([(self.info_topic, CAMERA_INFO)])
        self._images.follow(choices)

    def close(self) -> None:
        """Unsubscribe."""
        self._images.close()
        self._infos.close()
        self._heard = None

    def facts(self) -> dict[str, object]:
        """How the camera is connected, for diagnostics."""
        if self.info is None:
            calibration = f"none received on {self.info_topic}"
        else:
            calibration = "calibrated" if self.info.k[0] > 0 else "uncalibrated: K is all zero"
        offer = self._images.offer
        return {
            "image_topic": offer.topic if offer else self.topic,
            "image_qos": "" if not offer else "reliable" if offer.reliable else "best-effort",
            "camera_info": calibration,
        }

    def silence(self, timeout: float) -> str:
        """The likely cause, if no image has come for `timeout` seconds; otherwise empty."""
        if self._heard is None or time.monotonic() - self._heard < timeout:
            return ""
        offer = self._images.offer
        if offer is None or not self._images.has_publisher:
            return f"no images: nothing publishes them on {self.facts()['image_topic']}; " + (
                f"similar topics: {', '.join(similar)}"
                if (similar := self._similar_topics())
                else "no other image topic exists"
            )
        silent = f"no images: {offer.topic} has a publisher, but nothing arrives"
        if offer.reliable:
            return silent
        return (
            f"{silent}. Fast DDS loses large best-effort images unless the camera's process has "
            f"{transport.variable()}={transport.profile_path() or transport.PROFILE}"
        )

    def _similar_topics(self) -> list[str]:
        own = self._node.get_fully_qualified_name() + "/"
        topics = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if {IMAGE, COMPRESSED} & set(kinds)
            and not name.startswith(own)
            and self._node.count_publishers(name)
        ]
        return difflib.get_close_matches(self.topic, topics, 5, 0)

    def _on_image(self, message: Any, arrived: float) -> None:
        self._heard = arrived
        self._on_shot(Shot(message, self.info, arrived))

    def _on_info(self, message: Any, _: float) -> None:
        self.info = message
