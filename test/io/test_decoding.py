from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contour_localiser.errors import InputError
from contour_localiser.io.decoding import ENCODINGS, decode, decode_compressed, decode_image

HEIGHT, WIDTH = 12, 16
BGR = (40, 120, 220)
YUV = (137, 78, 178)  # The same colour in studio-range BT.601.


def plane(values, height=HEIGHT, width=WIDTH):
    return np.tile(np.array(values, np.uint8), (height, width))


def rows_of(encoding):
    """The colour laid out as sensor_msgs/image_encodings.hpp describes, one array a plane."""
    y, u, v = YUV
    channel = dict(zip("bgra", (*BGR, 255), strict=True))
    family = encoding.rstrip("168") if encoding[0] in "mrb" else encoding
    if family.startswith("bayer"):
        cell = np.reshape([channel[name] for name in family[-4:]], (2, 2))
        return [plane(cell, HEIGHT // 2, WIDTH // 2)]
    if family in ("rgb", "rgba", "bgr", "bgra"):
        return [plane([channel[name] for name in family])]
    return {
        "mono": [plane([200])],
        "8uc1": [plane([200])],
        "8uc3": [plane(BGR)],
        "8uc4": [plane([*BGR, 255])],
        **{name: [plane([u, y, v, y], width=WIDTH // 2)] for name in ("yuv422", "uyvy")},
        **{name: [plane([y, u, y, v], width=WIDTH // 2)] for name in ("yuv422_yuy2", "yuyv")},
        "nv12": [plane([y]), plane([u, v], HEIGHT // 2, WIDTH // 2)],
        "nv21": [plane([y]), plane([v, u], HEIGHT // 2, WIDTH // 2)],
        "nv24": [plane([y]), plane([u, v])],
    }[family]


def message(encoding, padding=0, big_endian=False, **changes):
    planes = rows_of(encoding.lower())
    if encoding.endswith("16"):
        wide = (planes[0].astype(np.uint16) * 256 + 7).astype(">u2" if big_endian else "<u2")
        planes = [wide.view(np.uint8)]
    used = planes[0].shape[1]
    padded = [np.pad(rows, ((0, 0), (0, padding * rows.shape[1] // used))) for rows in planes]
    fields = {
        "encoding": encoding,
        "height": HEIGHT,
        "width": WIDTH,
        "step": used + padding,
        "is_bigendian": big_endian,
        "data": b"".join(rows.tobytes() for rows in padded),
    }
    return SimpleNamespace(**fields | changes)


def assert_colour(image, expected=BGR):
    assert image.dtype == np.uint8
    assert image.shape == (HEIGHT, WIDTH, 3)[: 2 + np.ndim(expected)]
    assert np.abs(image.astype(int) - expected).max() <= 3


@pytest.mark.parametrize("encoding", [name.replace("uc", "UC") for name in ENCODINGS])
@pytest.mark.parametrize(("padding", "big_endian"), [(0, False), (3, True), (4, False)])
def test_every_encoding_gives_the_same_colour(encoding, padding, big_endian):
    grey = encoding in ("mono8", "mono16", "8UC1")
    assert_colour(decode(message(encoding, padding, big_endian)), 200 if grey else BGR)


@pytest.mark.parametrize(("encoding", "factor"), [("nv12", 1.5), ("nv21", 1.5), ("nv24", 3)])
def test_chroma_may_be_counted_in_the_step_or_the_height(encoding, factor):
    assert_colour(decode_image(message(encoding, step=int(WIDTH * factor))))
    assert_colour(decode_image(message(encoding, height=int(HEIGHT * factor))))


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"encoding": "16UC1"}, "'16UC1' is a depth image"),
        ({"encoding": "32FC1"}, "'32FC1' is a depth image"),
        ({"encoding": "h264"}, "unknown image encoding 'h264'"),
        ({"data": b"123"}, "cut short"),
        ({"step": 5}, "step is 5"),
        ({"width": 0}, "empty"),
        ({"height": 2**31}, "limit"),
    ],
)
def test_bad_images_are_refused_by_name(changes, reason):
    with pytest.raises(InputError, match=reason):
        decode_image(SimpleNamespace(**vars(message("bgr8")) | changes))


@given(st.sampled_from(ENCODINGS), *[st.integers(0, n) for n in (5, 5, 40, 200)])
def test_any_fields_give_an_image_or_a_reason(encoding, height, width, step, size):
    fields = {"height": height, "width": width, "step": step, "data": bytes(size)}
    try:
        image = decode_image(message(encoding, **fields))
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert image.dtype == np.uint8 and image.shape[1] == width


def compressed(pixels, suffix, format):
    return SimpleNamespace(format=format, data=cv2.imencode(suffix, pixels)[1].tobytes())


def test_compressed_images():
    colour = np.full((HEIGHT, WIDTH, 3), BGR, np.uint8)
    assert_colour(decode(compressed(colour, ".jpg", "jpeg")))
    assert_colour(decode(compressed(colour, ".png", "rgb8; png compressed bgr8")))
    assert_colour(decode(compressed(colour[..., ::-1], ".png", "rgb8; png compressed rgb8")))
    assert_colour(decode(compressed(colour * np.uint16(256), ".png", "bgr16; png compressed ")))
    mosaic = rows_of("bayer_grbg8")[0]
    assert_colour(decode(compressed(mosaic, ".png", "bayer_grbg8; png compressed ")))


@pytest.mark.parametrize(
    ("format", "data", "reason"),
    [
        ("16UC1; compressedDepth png", b"x", "depth image"),
        ("jpeg", b"", "damaged"),
        ("jpeg", b"\xff\xd8 no more", "damaged"),
    ],
)
def test_bad_compressed_images_are_refused(format, data, reason):
    with pytest.raises(InputError, match=reason):
        decode_compressed(SimpleNamespace(format=format, data=data))
