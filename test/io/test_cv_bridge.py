"""Holds the decoder to ROS's own, wherever that is installed: `.ci/debian` has it."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from contour_localiser.io.decoding import ENCODINGS, decode

cv_bridge = pytest.importorskip("cv_bridge", reason="needs Debian's or ROS's cv_bridge")

HEIGHT, WIDTH = 24, 32
# cv_bridge learnt these after the version that Debian has, or never.
NEWER = {"uyvy", "yuyv", "yuv422_yuy2", "nv12", "nv21", "nv24"}


def random_message(encoding, big_endian, padding):
    try:
        kind, channels = cv_bridge.CvBridge().encoding_to_dtype_with_channels(encoding)
    except cv_bridge.CvBridgeError:
        assert encoding in NEWER
        pytest.skip(f"this cv_bridge does not know {encoding}")
    if encoding.startswith("nv"):
        pytest.skip("cv_bridge reads planar encodings as packed ones")
    kind = np.dtype(kind).newbyteorder(">" if big_endian else "<")
    shape = HEIGHT, (WIDTH + padding) * channels
    pixels = np.random.default_rng(0).integers(0, 256**kind.itemsize, shape).astype(kind)
    sizes = {"height": HEIGHT, "width": WIDTH, "step": pixels[0].nbytes}
    return SimpleNamespace(
        encoding=encoding, is_bigendian=big_endian, data=pixels.tobytes(), **sizes
    )


@pytest.mark.parametrize("encoding", [name.replace("uc", "UC") for name in ENCODINGS])
@pytest.mark.parametrize(("big_endian", "padding"), [(False, 0), (True, 0), (False, 2)])
def test_an_image_is_decoded_as_cv_bridge_does(encoding, big_endian, padding):
    message = random_message(encoding, big_endian, padding)
    ours = decode(message)
    # cv_bridge ignores `step`, so it gets the same rows without their padding.
    rows = np.frombuffer(message.data, np.uint8).reshape(HEIGHT, -1)
    message.step = message.step * WIDTH // (WIDTH + padding)
    message.data = rows[:, : message.step].tobytes()

    bridge, deep = cv_bridge.CvBridge(), encoding.endswith("16")
    if "UC" in encoding:  # These name no colours, so cv_bridge will not convert them.
        theirs = bridge.imgmsg_to_cv2(message)
        theirs = theirs[..., :3] if theirs.ndim == 3 else theirs
    else:
        colours = "mono" if encoding.startswith("mono") else "bgr"
        theirs = bridge.imgmsg_to_cv2(message, f"{colours}{16 if deep else 8}")
    np.testing.assert_array_equal(ours, theirs >> 8 if deep else theirs)


@pytest.mark.parametrize("codec", ["jpg", "png"])
def test_a_compressed_image_is_decoded_as_cv_bridge_does(codec):
    picture = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    message = SimpleNamespace(format=codec, data=cv2.imencode(f".{codec}", picture)[1].tobytes())
    theirs = cv_bridge.CvBridge().compressed_imgmsg_to_cv2(message, "bgr8")
    np.testing.assert_array_equal(decode(message), theirs)
