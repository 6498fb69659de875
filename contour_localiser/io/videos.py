"""Read and write video files."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2

from contour_localiser.errors import InputError, OutputError
from contour_localiser.files import replacing
from contour_localiser.images import Image, as_image, check_size
from contour_localiser.io.frames import Frame, Pending, Source, numbered

logger = logging.getLogger(__name__)

# Encoders that every build of OpenCV's FFmpeg has; its wheels have none for H.264.
CODECS = {".mp4": "mp4v", ".m4v": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
CODECS[".webm"] = "VP80"
DEFAULT_RATE = 30.0

_TEXT_CODEC = int.from_bytes(b"ansi", "little")  # FFmpeg plays a text file as a video of it.


class VideoSource(Source):
    """A video file, upright as a player shows it."""

    def __init__(self, path: Path) -> None:
        self.path, self.files = path, [path]
        with self._opened() as capture:
            width, height = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
            check_size(int(capture.get(width)), int(capture.get(height)), str(path))
            count, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        self.length = int(count) if 0 < count < 10**8 else None
        self.rate = rate if 0 < rate < 10**4 else None

    @contextmanager
    def _opened(self) -> Iterator[cv2.VideoCapture]:
        # An absolute path, so that FFmpeg takes no part of a name like "12:30.mp4" for a protocol.
        capture = cv2.VideoCapture(os.fspath(self.path.absolute()), cv2.CAP_FFMPEG)
        try:
            if not capture.isOpened() or capture.get(cv2.CAP_PROP_FOURCC) == _TEXT_CODEC:
                raise InputError(f"{self.path} is damaged, or is not a picture, a video or a bag")
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            yield capture
        finally:
            capture.release()

    def _pending(self) -> Iterator[Pending]:
        count = 0
        with self._opened() as capture:
            while capture.grab():
                yield numbered(count), partial(self._decode, capture, numbered(count))
                count += 1
        if count and self.length and count < 0.95 * self.length - 1:
            logger.warning(
                "%s may be cut off: it gave %d of its %d frames", self.path, count, self.length
            )

    def _decode(self, capture: cv2.VideoCapture, name: str) -> Frame:
        done, image = capture.retrieve()
        if not done:
            raise InputError(f"frame {name} of {self.path} is damaged")
        return Frame(name, as_image(image), round(capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, 6))


@contextmanager
def writing_video(path: Path, rate: float | None = None) -> Iterator[Callable[[Image], None]]:
    """Yield a call that adds a BGR picture. Pictures of another size are fitted to the first's."""
    writer = cv2.VideoWriter()
    size: tuple[int, int] | None = None
    count = 0

    def add(image: Image) -> None:
        nonlocal size, count
        if size is None:
            size = image.shape[1] + image.shape[1] % 2, image.shape[0] + image.shape[0] % 2
            codec = cv2.VideoWriter.fourcc(*CODECS[path.suffix.lower()])
            speed = round(rate or DEFAULT_RATE, 2)
            if not writer.open(os.fspath(scratch), cv2.CAP_FFMPEG, codec, speed, size):
                raise OutputError(f"cannot encode {path}; write the overlays to a folder instead")
        writer.write(_fitted(image, size))
        count += 1

    with replacing(path) as scratch:
        scratch.touch()
        try:
            yield add
        finally:
            writer.release()
        # OpenCV's writer reports no failure, so read back the count that it writes last.
        written = cv2.VideoCapture(os.fspath(scratch), cv2.CAP_FFMPEG)
        stored = written.get(cv2.CAP_PROP_FRAME_COUNT)
        written.release()
        if stored < max(count - 1, 1):
            raise OutputError(f"cannot write {path}: the video came out short; is the disk full?")


def _fitted(image: Image, size: tuple[int, int]) -> Image:
    """The image shrunk if need be, and padded, to this (width, height)."""
    scale = min(size[0] / image.shape[1], size[1] / image.shape[0])
    if scale < 1:
        smaller = max(int(image.shape[1] * scale), 1), max(int(image.shape[0] * scale), 1)
        image = as_image(cv2.resize(image, smaller, interpolation=cv2.INTER_AREA))
    below, beside = size[1] - image.shape[0], size[0] - image.shape[1]
    return as_image(cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_CONSTANT))
