"""Messages arrive as bytes, which may be anything."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rclpy", reason="needs rclpy")

from rclpy.serialization import serialize_message
from ros import staging
from sensor_msgs.msg import CameraInfo, Image

from contour_localiser.errors import InputError
from contour_localiser.ros.interfaces import MESSAGES
from contour_localiser.ros.unpacking import unpack

names = st.text("abé/_", max_size=9)


@given(names, names, st.binary(max_size=40), st.integers(0, 1))
def test_an_image_has_the_fields_that_were_sent(frame_id, encoding, pixels, order):
    sent = Image(header=MESSAGES.header(12 * 10**9 + 5, frame_id), height=3, width=7, step=21)
    sent.encoding, sent.is_bigendian, sent.data = encoding, order, list(pixels)
    fields = vars(unpack(serialize_message(sent), Image))
    assert Image(**fields | {"data": list(fields["data"])}) == sent


@pytest.mark.parametrize("message", [Image(encoding="mono8"), CameraInfo()])
def test_a_message_that_is_cut_short_is_refused(message):
    whole = serialize_message(message)
    for length in range(len(whole) - 4):
        with pytest.raises(InputError, match=f"its {length} bytes"):
            unpack(whole[:length], type(message))


def test_a_node_goes_on_after_bytes_that_are_no_image(rig, models):
    rig.start(models=list(models.values()))
    rig.connect()
    rig.until(lambda: rig.images.publish(b"\0\1\0\0") or "no valid Image" in rig.logs())
    assert len(rig.find(staging.leaf_at((320, 240)))) == 1
