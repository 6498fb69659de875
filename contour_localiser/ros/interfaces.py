"""What ties the message builders to rclpy: its classes, its byte arrays and quality of service."""

import array
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rclpy.clock import Clock, ClockType
from rclpy.qos import DurabilityPolicy, QoSProfile

from contour_localiser.io.messages import Messages

# Humble knows this module by its older name.
events: Any = import_module(
    "rclpy.event_handler" if find_spec("rclpy.event_handler") else "rclpy.qos_event"
)

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@cache
def message_type(name: str) -> Any:
    """The class for a name such as "sensor_msgs/msg/Image"; ImportError if it is not installed."""
    module, _, kind = name.replace("/", ".").rpartition(".")
    return getattr(import_module(module), kind)


def octets(data: NDArray[np.uint8]) -> "array.array[int]":
    """Bytes as the one type that rclpy does not check element by element."""
    field = array.array("B")
    field.frombytes(data.data)
    return field


def steady_timer(node: Any, period: float, callback: Any) -> Any:
    """A timer that runs while simulated time stands still or jumps."""
    return node.create_timer(period, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


MESSAGES = Messages(message_type, octets)
