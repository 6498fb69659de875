"""The topics on which a node publishes each frame's results."""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node

from contour_localiser.io.answer import Answer
from contour_localiser.io.messages import OUTPUTS, STRING
from contour_localiser.io.pose_messages import POSE_OUTPUTS, TF
from contour_localiser.ros.interfaces import LATCHED, MESSAGES, events, message_type

METRIC = frozenset([*POSE_OUTPUTS, "tf"])

# DDS keeps this many copies of each.
_DEPTHS = {"mask": 3, "instances": 3, "mrf_mask": 3, "overlay": 1, "tf": 100}


class Outputs:
    """Reliable publishers, which any subscriber matches. A message is built only if it has one."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._targets = node.create_publisher(message_type(STRING), "~/targets", LATCHED)
        self._publishers: dict[str, Any] = {}
        self._broadcasting, self._own_listeners = False, 0
        self._add("tf", TF, "/tf")
        for name, kind in OUTPUTS.items():
            self._add(name, kind, f"~/{name}")
        # TF goes out just before the poses, so that whoever hears of one can look its frame up.
        order = list(OUTPUTS)
        order.insert(order.index("pose"), "tf")
        self._order = [name for name in order if name in self._publishers]

    def broadcast(self, on: bool, listening: bool) -> None:
        """Switch TF. `listening`: whether this node itself is one of the subscribers to /tf."""
        self._broadcasting, self._own_listeners = on, int(listening)

    def wanted(self) -> list[str]:
        """The outputs that have a subscriber."""
        return [name for name in self._order if self._subscribers(name) > 0]

    def announce(self, names: Sequence[str]) -> None:
        """Publish the model name behind each `target` number."""
        self._targets.publish(MESSAGES.targets(names))

    def publish(
        self, answer: Answer, empty_masks: bool, place: Callable[[Answer], Answer] | None = None
    ) -> Answer:
        """Publish one frame's results: the tables, then the poses, then the images.

        place: adds the poses. It is called only if an output needs them.
        Returns the answer as it was published.
        """
        empty = {"mask": answer.selected is None, "instances": not answer.result}
        for name in self.wanted():
            if place and name in METRIC:
                answer, place = place(answer), None
            withheld = empty.get(name) and not empty_masks
            if not withheld and (message := getattr(MESSAGES, name)(answer)) is not None:
                self._publishers[name].publish(message)
        return answer

    def _subscribers(self, name: str) -> int:
        if name == "tf" and not self._broadcasting:
            return 0
        count: int = self._publishers[name].get_subscription_count()
        return count - self._own_listeners if name == "tf" else count

    def _add(self, name: str, kind: str, topic: str) -> None:
        try:
            # Each event callback would be one more thing that the executor polls every frame.
            self._publishers[name] = self._node.create_publisher(
                message_type(kind),
                topic,
                _DEPTHS.get(name, 10),
                event_callbacks=events.PublisherEventCallbacks(use_default_callbacks=False),
            )
        except ImportError as error:
            self._node.get_logger().info(f"{topic} is off: {error.name} is not installed")
