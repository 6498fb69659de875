"""Read and write picture files. Pictures come out upright, as a viewer shows them."""

import io
import warnings
from dataclasses import dataclass, replace
from typing import BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError, OutputError
from contour_localiser.files import PathLike, replacing
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import MAX_BYTES, MAX_PIXELS, Image, as_image, check_size
from contour_localiser.io.paths import reading

SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".tif", ".tiff", ".webp", ".jp2"}
    | {".pbm", ".pgm", ".ppm", ".pnm"}
)

_WIDTH_TAG, _HEIGHT_TAG, _ORIENTATION_TAG = 0x0100, 0x0101, 0x0112
# What each EXIF orientation asks of a viewer, in this order: transpose, flip x, flip y.
_TURNS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


@dataclass(frozen=True)
class Layout:
    """How a file stores its pixels: their (width, height), and the turn that sets them upright."""

    stored: tuple[int, int]
    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @property
    def size(self) -> tuple[int, int]:
        """The (width, height) of the upright picture."""
        return self.stored[::-1] if self.transpose else self.stored

    def upright_pixels(self, pixels: NDArray) -> NDArray:
        """Turn the stored pixels upright."""
        pixels = pixels.swapaxes(0, 1) if self.transpose else pixels
        return pixels[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1]

    def upright_points(self, points: Floats) -> Floats:
        """Where (P, 2) points of the stored pixels lie in the upright picture."""
        points = points[:, ::-1] if self.transpose else points
        return np.where([self.flip_x, self.flip_y], np.subtract(self.size, 1) - points, points)


def read_layout(path: PathLike) -> Layout:
    """Read a picture's header, and refuse it if it is past the limits of size."""
    with reading(path) as file, file.open("rb") as stream:
        return _layout(stream, str(path))


def _layout(stream: BinaryIO, name: str) -> Layout:
    import PIL.Image

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            picture = PIL.Image.open(stream)
            # Without this check, a PNG would decode its pixels to look for EXIF after them.
            tagged = "exif" in picture.info or picture.format == "TIFF"
            tags = dict(picture.getexif()) if tagged else {}
            layout = Layout(picture.size, *_TURNS.get(tags.get(_ORIENTATION_TAG, 1), ()))
            if picture.format == "TIFF":  # OpenCV turns these itself, and only newer Pillows do.
                layout = Layout(replace(layout, stored=(tags[_WIDTH_TAG], tags[_HEIGHT_TAG])).size)
        except PIL.Image.DecompressionBombError as error:
            raise InputError(f"{name} has over {MAX_PIXELS // 10**6} million pixels") from error
        except Exception as error:  # Each format's parser has errors of its own.
            raise InputError(f"{name} is damaged, or not a picture (PNG, JPEG, TIFF...)") from error
    check_size(*picture.size, name)
    return layout


def decode_picture(
    data: bytes, name: str, mode: int = cv2.IMREAD_UNCHANGED
) -> tuple[NDArray, Layout]:
    """An encoded picture's pixels as they are stored, and their layout.

    The header is checked first, because a few bytes can claim gigabytes of pixels.
    """
    layout = _layout(io.BytesIO(data), name)
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), mode)
    except cv2.error:
        pixels = None
    if pixels is None or _is_cut_jpeg(data):
        raise InputError(f"{name} is cut off or damaged, or OpenCV cannot decode its format")
    return pixels, layout


def read_pixels(
    path: PathLike, mode: int = cv2.IMREAD_UNCHANGED
) -> tuple[NDArray, NDArray[np.float32] | None]:
    """A picture's grey or BGR values at their own depth, and its opacity if that varies.

    mode: OpenCV's flags, for a smaller or a grey picture.
    """
    with reading(path) as file:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES >> 30} GiB for a picture")
        data = file.read_bytes()
    unturned = mode if mode == cv2.IMREAD_UNCHANGED else mode | cv2.IMREAD_IGNORE_ORIENTATION
    pixels, layout = decode_picture(data, str(path), unturned)
    pixels = layout.upright_pixels(pixels)
    if pixels.shape[2:] != (4,):
        return pixels, None
    alpha = pixels[..., 3]
    return pixels[..., :3], alpha.astype(np.float32) / alpha.max() if np.ptp(alpha) else None


def _is_cut_jpeg(data: bytes) -> bool:
    """Older OpenCVs fill in a JPEG's missing end. Cameras pad whole ones, or append data."""
    import PIL.Image

    if data.startswith(b"\xff\xd8") and not data.rstrip(b"\0").endswith(b"\xff\xd9"):
        try:
            PIL.Image.open(io.BytesIO(data)).load()
        except OSError:
            return True
    return False


def read_image(path: PathLike) -> Image:
    """Read a picture as 8-bit grey or BGR.

    A cut-out is laid on white, or on black if it is light itself: what a file holds under its
    transparent pixels is arbitrary, and would be taught as edges.
    """
    pixels, opacity = read_pixels(path)
    image = as_image(pixels)
    if opacity is None:
        return image
    backdrop = np.full_like(image, 0 if image[opacity > 0.5].mean() > 160 else 255)
    return as_image(cv2.blendLinear(image, backdrop, opacity, 1 - opacity))


def write_image(path: PathLike, image: Image) -> None:
    """Write a picture in the format that its suffix names. A failure leaves the old file whole."""
    with replacing(path) as scratch:
        try:
            done, encoded = cv2.imencode(scratch.suffix, image)
        except cv2.error:
            done = False
        if not done:
            raise OutputError(f"cannot write {path} in that format; name it .png or .jpg")
        scratch.write_bytes(encoded.tobytes())
