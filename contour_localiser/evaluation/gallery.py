"""Keep a bounded number of frames to show: the worst ones, or a film of them all."""

import base64
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from contour_localiser.evaluation.matching import Found
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.io.frames import Frame
from contour_localiser.io.regions import Region

_SIDE = 800  # px
_DRAWN = 20  # Detections in a frame.
_FILM = 300  # Frames.
_APART = 8  # Frames.
_ALIKE = 20  # Grey levels.


def jpeg(image: Image) -> str:
    """The picture as base 64."""
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
    return base64.b64encode(data.tobytes()).decode()


class Shot:
    """A frame, made small, with what was found in it and what is true."""

    def __init__(
        self, frame: Frame, found: Sequence[Found], truth: Sequence[Region], caption: str
    ) -> None:
        self._name, self._caption, self._image = frame.name, caption, frame.image
        self._found, self._truth, self._size = found[:_DRAWN], truth, frame.image.shape[1::-1]
        if max(self._size) > _SIDE:
            small = [max(side * _SIDE // max(self._size), 1) for side in self._size]
            self._image = np.asarray(cv2.resize(frame.image, small, interpolation=cv2.INTER_AREA))

    def entry(self) -> dict[str, Any]:
        """The shot as JSON values. Outlines are in the pixels of the whole frame."""
        return {
            "frame": self._name,
            "caption": self._caption,
            "size": list(self._size),
            "found": [
                {"label": f"{item.name} {item.probability:.2f}", **_line(item.outline, item.closed)}
                for item in self._found
            ],
            "truth": [
                _line(piece, region.closed)
                for region in self._truth
                for piece in (region.points, *region.others)
            ],
            "jpeg": jpeg(self._image),
        }


def _line(points: Floats, closed: bool) -> dict[str, Any]:
    # SVG puts pixel corners at integers, and outlines put pixel centres there.
    corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in (points + 0.5).tolist())
    return {"path": f"M{corners}{'Z' if closed else ''}"}


class Worst:
    """The `count` worst frames. Of neighbouring frames that look alike, only the worse is kept."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._kept: dict[int, tuple[float, Image, Shot]] = {}

    def offer(self, number: int, badness: float, image: Image, shoot: Callable[[], Shot]) -> None:
        """Consider a frame; `shoot` is called only if it is kept."""
        kept = self._kept
        if len(kept) >= self._count and all(badness <= other for other, _, _ in kept.values()):
            return
        glance = _glance(image)
        twins = [k for k in kept if number - k < _APART and _alike(kept[k][1], glance)]
        if any(kept[twin][0] >= badness for twin in twins):
            return
        for twin in twins:
            del kept[twin]
        kept[number] = badness, glance, shoot()
        if len(kept) > self._count:
            del kept[min(reversed(kept), key=lambda other: kept[other][0])]

    def entries(self) -> list[dict[str, Any]]:
        """Worst first."""
        ranked = sorted(self._kept.values(), key=lambda kept: -kept[0])
        return [shot.entry() for _, _, shot in ranked]


def _glance(image: Image) -> Image:
    sampled = cv2.resize(image, (64, 64))
    return np.asarray(cv2.resize(sampled, (8, 8), interpolation=cv2.INTER_AREA), np.uint8)


def _alike(first: Image, second: Image) -> bool:
    return first.shape == second.shape and cv2.absdiff(first, second).mean() < _ALIKE


class Film:
    """Evenly spread frames. When it is full, every second one goes."""

    def __init__(self) -> None:
        self.entries: list[dict[str, Any]] = []
        self._step, self._seen = 1, 0

    def offer(self, shoot: Callable[[], Shot]) -> None:
        """Consider the next frame."""
        if self._seen % self._step == 0:
            self.entries.append(shoot().entry())
        if len(self.entries) > _FILM:
            self.entries, self._step = self.entries[::2], 2 * self._step
        self._seen += 1
