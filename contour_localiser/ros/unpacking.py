"""Deserialise a message, leaving a raw image's pixels where they are."""

import struct
from types import SimpleNamespace
from typing import Any

from rclpy.serialization import deserialize_message
from sensor_msgs.msg import Image

from contour_localiser.errors import InputError


def unpack(data: bytes, kind: Any) -> Any:
    """The message. For an Image it is an object with the same fields, whose `data` is a view."""
    try:
        return _image(data) if kind is Image else deserialize_message(data, kind)
    except (RuntimeError, struct.error) as error:
        raise InputError(f"its {len(data)} bytes are no valid {kind.__name__}") from error


def _image(data: bytes) -> SimpleNamespace:
    """In CDR the pixels come last, after two strings. Numbers start at multiples of four bytes."""
    number = struct.Struct("<I" if data[1:2] == b"\x01" else ">I")

    def past_string(at: int, more: int) -> int:
        return (at + 4 + number.unpack_from(data, at)[0] + more + 3) // 4 * 4

    height = past_string(12, 0)  # After the encapsulation, the stamp and the frame_id.
    length = past_string(height + 8, 1) + 4  # After the size, encoding, is_bigendian and step.
    pixels = memoryview(data)[length + 4 :][: number.unpack_from(data, length)[0]]
    head = deserialize_message(data[:length] + bytes(4), Image)
    fields = {name: getattr(head, name) for name in Image.get_fields_and_field_types()}
    return SimpleNamespace(**fields | {"data": pixels})
