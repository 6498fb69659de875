"""Turn ROS image messages into images. Any object with the message's fields will do."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError
from contour_localiser.images import Image, as_image, check_size
from contour_localiser.io.pictures import decode_picture

# ROS names a Bayer pattern by its first row, and OpenCV by its second.
_BAYER = {
    "bayer_rggb": cv2.COLOR_BayerBG2BGR,
    "bayer_bggr": cv2.COLOR_BayerRG2BGR,
    "bayer_gbrg": cv2.COLOR_BayerGR2BGR,
    "bayer_grbg": cv2.COLOR_BayerGB2BGR,
}
_FAMILIES: dict[str, tuple[int, int | None]] = {
    "mono": (1, None),
    "bgr": (3, None),
    "bgra": (4, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    **{name: (1, code) for name, code in _BAYER.items()},
}
# Encoding: channels, bytes a channel, and the conversion to BGR.
_PACKED: dict[str, tuple[int, int, int | None]] = {
    **{
        f"{name}{8 * size}": (channels, size, code)
        for name, (channels, code) in _FAMILIES.items()
        for size in (1, 2)
    },
    **{f"8uc{channels}": (channels, 1, None) for channels in (1, 3, 4)},
    **dict.fromkeys(("yuv422", "uyvy"), (2, 1, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, 1, cv2.COLOR_YUV2BGR_YUY2)),
}
_HALF_CHROMA = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
_DEPTH = ("16uc1", "16sc1", "32fc1", "64fc1")
ENCODINGS = (*_PACKED, *_HALF_CHROMA, "nv24")

# Studio-range BT.601, which OpenCV uses for the other YUV encodings: (Y, U, V, 1) to BGR.
_BT601 = np.array([[1.164, 2.018, 0], [1.164, -0.391, -0.813], [1.164, 0, 1.596]])
_YUV_TO_BGR = np.column_stack([_BT601, -_BT601 @ [16, 128, 128]])


def decode(message: Any) -> Image:
    """Decode a `sensor_msgs` Image or CompressedImage."""
    return decode_image(message) if hasattr(message, "encoding") else decode_compressed(message)


def decode_image(message: Any) -> Image:
    """Decode a `sensor_msgs/Image` to 8-bit grey or BGR, which may share the message's memory."""
    encoding = message.encoding.lower()
    if encoding in _DEPTH:
        raise _depth_error(message.encoding)
    if encoding not in ENCODINGS:
        raise InputError(
            f"unknown image encoding {message.encoding!r}; use mono, rgb, bgr, Bayer or YUV"
        )
    check_size(message.width, message.height)
    data = np.frombuffer(message.data, np.uint8)
    try:
        if encoding in _PACKED:
            return _packed(message, data, *_PACKED[encoding])
        return _planar(message, data, encoding)
    except cv2.error as error:
        raise InputError(
            f"a {message.encoding} image cannot be {message.width}x{message.height} pixels"
        ) from error


def decode_compressed(message: Any) -> Image:
    """Decode a JPEG or PNG `sensor_msgs/CompressedImage` to 8-bit grey or BGR."""
    # image_transport writes "SOURCE; CODEC compressed STORED"; others write only the codec.
    source, _, stored = (part.strip() for part in message.format.lower().partition(";"))
    if source in _DEPTH or "compresseddepth" in stored:
        raise _depth_error(message.format)
    data = bytes(message.data)
    pixels, _ = decode_picture(
        data, f"the compressed image ({message.format!r}, {len(data)} bytes)"
    )
    image = as_image(pixels)
    if image.ndim == 2 and source.rstrip("168") in _BAYER and min(image.shape) > 2:
        return as_image(cv2.cvtColor(image, _BAYER[source.rstrip("168")]))
    swapped = image.ndim == 3 and "compressed rgb" in stored
    return as_image(cv2.cvtColor(image, cv2.COLOR_RGB2BGR)) if swapped else image


def _depth_error(encoding: str) -> InputError:
    return InputError(f"{encoding!r} is a depth image; use the camera's colour or mono topic")


def _rows(data: NDArray[np.uint8], count: int, step: int, used: int) -> NDArray[np.uint8]:
    """The first `used` bytes of `count` rows that lie `step` bytes apart."""
    if step < used:
        raise InputError(f"the image's step is {step} bytes, but a row needs {used}")
    if data.size < count * step:
        raise InputError(f"the image's data is cut short: {data.size} of {count * step} bytes")
    return data[: count * step].reshape(count, step)[:, :used]


def _packed(
    message: Any, data: NDArray[np.uint8], channels: int, size: int, code: int | None
) -> Image:
    used = message.width * channels * size
    pixels: NDArray[Any] = _rows(data, message.height, message.step or used, used)
    if size == 2:
        order = ">u2" if message.is_bigendian else "<u2"
        pixels = np.ascontiguousarray(pixels).view(order).astype(np.uint16, copy=False)
    pixels = pixels.reshape(message.height, message.width, channels)
    return as_image(pixels if code is None else cv2.cvtColor(pixels, code))


def _planar(message: Any, data: NDArray[np.uint8], encoding: str) -> Image:
    """A plane of luma followed by a plane of interleaved chroma."""
    width, height, step = message.width, message.height, message.step or message.width
    halves = 6 if encoding == "nv24" else 3  # Both planes' size, in halves of the luma's.
    if data.size == step * height:
        # Drivers that keep size = step * height count the chroma in one or the other.
        if 2 * step >= halves * width:
            step = 2 * step // halves
        elif 2 * height % halves == 0:
            height = 2 * height // halves
    if encoding in _HALF_CHROMA:
        if width % 2 or height % 2:
            raise InputError(f"an {encoding} image must have even sides, got {width}x{height}")
        planes = _rows(data, height * 3 // 2, step, width)
        return as_image(cv2.cvtColor(planes, _HALF_CHROMA[encoding]))
    luma = _rows(data, height, step, width)
    chroma = _rows(data[height * step :], height, 2 * step, 2 * width).reshape(height, width, 2)
    return as_image(cv2.transform(np.dstack([luma, chroma]), _YUV_TO_BGR))
