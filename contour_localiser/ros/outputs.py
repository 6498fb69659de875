"""The topics on which a node publishes each frame's results."""

from collections.abc import Sequence
from typing import Any

from rclpy.node import Node

from contour_localiser.io.messages import OUTPUTS, STRING, Answer
from contour_localiser.ros.interfaces import LATCHED, MESSAGES, events, message_type

# DDS keeps this many copies of each.
_DEPTHS = {"mask": 3, "instances": 3, "mrf_mask": 3, "overlay": 1}


class Outputs:
    """Reliable publishers, which any subscriber matches. A message is built only if it has one."""

    def __init__(self, node: Node) -> None:
        self._targets = node.create_publisher(message_type(STRING), "~/targets", LATCHED)
        self._publishers: dict[str, Any] = {}
        for name, kind in OUTPUTS.items():
            try:
                # Each event callback would be one more thing that the executor polls every frame.
                self._publishers[name] = node.create_publisher(
                    message_type(kind),
                    f"~/{name}",
                    _DEPTHS.get(name, 10),
                    event_callbacks=events.PublisherEventCallbacks(use_default_callbacks=False),
                )
            except ImportError as error:
                node.get_logger().info(f"~/{name} is off: {error.name} is not installed")

    def wanted(self) -> list[str]:
        """The outputs that have a subscriber."""
        return [name for name, topic in self._publishers.items() if topic.get_subscription_count()]

    def announce(self, names: Sequence[str]) -> None:
        """Publish the model name behind each `target` number."""
        self._targets.publish(MESSAGES.targets(names))

    def publish(self, answer: Answer, empty_masks: bool) -> None:
        """Publish one frame's results, the small messages first."""
        empty = {"mask": answer.selected is None, "instances": not answer.result}
        for name in self.wanted():
            withheld = empty.get(name) and not empty_masks
            if not withheld and (message := getattr(MESSAGES, name)(answer)) is not None:
                self._publishers[name].publish(message)
