"""A subscription that takes the type and quality of service that its publishers offer."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from contour_localiser.errors import InputError
from contour_localiser.ros.interfaces import events, message_type
from contour_localiser.ros.unpacking import unpack


class Offer(NamedTuple):
    """The strongest subscription that all of a topic's publishers can serve."""

    topic: str
    type: str
    reliable: bool = True
    latched: bool = False


class Follower:
    """Subscribes to the first of some (topic, type) choices that has a publisher.

    Humble has neither matched events nor best-available QoS, so the owner calls `follow` often.
    callback: takes each message, and the `time.monotonic()` at which its bytes arrived.
    """

    def __init__(self, node: Node, callback: Callable[[Any, float], None]) -> None:
        self._node = node
        self._callback = callback
        self._subscription: Any = None
        self.offer: Offer | None = None
        self.has_publisher = False

    def follow(self, choices: Sequence[tuple[str, str]]) -> None:
        """Look at the graph, and subscribe anew if the present subscription does not fit."""
        offer = next(filter(None, (self._offered(*choice) for choice in choices)), None)
        self.has_publisher = offer is not None
        if offer is None:
            still_chosen = self.offer is not None and self.offer[:2] in choices
            offer = self.offer if self.offer and still_chosen else Offer(*choices[0])
        if offer == self.offer:
            return
        retyped = self.offer and self.offer.topic == offer.topic and self.offer.type != offer.type
        self.close()
        if retyped:
            return  # DDS frees the topic's old type only after this callback; subscribe next time.
        qos = QoSProfile(
            depth=1,
            reliability=(
                ReliabilityPolicy.RELIABLE if offer.reliable else ReliabilityPolicy.BEST_EFFORT
            ),
            durability=(
                DurabilityPolicy.TRANSIENT_LOCAL if offer.latched else DurabilityPolicy.VOLATILE
            ),
        )
        self._subscription = self._node.create_subscription(
            message_type(offer.type),
            offer.topic,
            partial(self._on_bytes, message_type(offer.type)),
            qos,
            raw=True,
            event_callbacks=events.SubscriptionEventCallbacks(use_default_callbacks=False),
        )
        self.offer = offer

    def close(self) -> None:
        """Unsubscribe."""
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self.offer = None

    def _on_bytes(self, kind: Any, data: bytes) -> None:
        """Under overload, Fast DDS can hand over a sample that it has already freed.

        Asked to deserialise that itself, it tries again for ever. As bytes it is merely empty.
        """
        arrived = time.monotonic()
        try:
            message = unpack(data, kind)
        except InputError as error:
            self._node.get_logger().warning(f"dropped a message: {error}", throttle_duration_sec=5)
            return
        self._callback(message, arrived)

    def _offered(self, topic: str, kind: str) -> Offer | None:
        publishers = self._node.get_publishers_info_by_topic(topic)
        offers = [found.qos_profile for found in publishers if found.topic_type == kind]
        if not offers:
            return None
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
        latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        return Offer(topic, kind, reliable, latched)
