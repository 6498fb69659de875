"""The one form of image that the algorithms take."""

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError

Image = NDArray[np.uint8]

MAX_SIDE = 16384
MAX_PIXELS = 120_000_000
MAX_BYTES = 2**30  # Of a file or a message. The most pixels fit, at four 16-bit channels.


def check_size(width: int, height: int, name: str = "the image") -> None:
    """Refuse an image size that is empty or past the limits."""
    if width < 1 or height < 1:
        raise InputError(f"{name} is empty ({width}x{height} pixels)")
    if max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise InputError(
            f"{name} is {width}x{height} pixels; "
            f"the limit is {MAX_SIDE} a side and {MAX_PIXELS // 10**6} million in all"
        )


def as_image(image: object) -> Image:
    """Return a contiguous 8-bit image: (H, W) grey or (H, W, 3) blue, green, red.

    Takes grey, BGR or BGRA arrays of 8-bit or 16-bit integers, booleans, or floats from 0 to 1
    (or to 255). Alpha is dropped. 16-bit images keep their 8 highest used bits, since cameras
    put 10 or 12 bits in that container.
    """
    if not isinstance(image, np.ndarray):
        raise InputError(f"an image must be a NumPy array, got {type(image).__name__}")
    pixels = image[..., 0] if image.ndim == 3 and image.shape[2] == 1 else image
    if pixels.ndim not in (2, 3) or pixels.shape[2:] not in ((), (3,), (4,)):
        raise InputError(f"an image must have shape (H, W), (H, W, 3) or (H, W, 4): {image.shape}")
    check_size(pixels.shape[1], pixels.shape[0])
    if pixels.shape[2:] == (4,):
        eight_bit = pixels.dtype == np.uint8
        pixels = cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR) if eight_bit else pixels[..., :3]
    if pixels.dtype == np.uint8:
        return np.ascontiguousarray(pixels)
    if pixels.dtype.kind in "ui":
        pixels = np.maximum(pixels, 0) >> max(int(pixels.max()).bit_length() - 8, 0)
    elif pixels.dtype.kind in "fb":
        if not np.isfinite(pixels).all():
            raise InputError("the image holds NaN or infinite values")
        pixels = np.clip(pixels * (255.0 if pixels.max() <= 2 else 1.0) + 0.5, 0, 255)
    else:
        raise InputError(f"an image must hold numbers, got {pixels.dtype}")
    return np.ascontiguousarray(pixels, dtype=np.uint8)
