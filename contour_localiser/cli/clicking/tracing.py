"""Turn clicks into an outline that follows the picture's edges."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image

Point = tuple[float, float]

_WORKING_SIDE = 1600  # px: larger photos have edges too soft to find at their own size.
_CLEAR = 4.0  # Grey levels a pixel: a weaker slope is no edge.
_SWAY = 0.3  # How far a side may leave its chord, in lengths of the chord.
_BEND = 0.35  # The cost of a slope of 1 away from the chord; the best edge earns nearly 1.
_MOST_STEPS = 160
_STRAIGHT = 64  # Points on a straight side, by which the page lets it be dragged.


class Tracer:
    """Snaps points, and the sides between them, to one picture's edges."""

    def __init__(self, image: Image) -> None:
        self._zoom = min(1.0, _WORKING_SIDE / max(image.shape[:2]))
        small = cv2.resize(image, None, fx=self._zoom, fy=self._zoom, interpolation=cv2.INTER_AREA)
        smooth = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 1.0)
        self._slopes = [cv2.Sobel(smooth, cv2.CV_32F, *d, scale=1 / 8) for d in ((1, 0), (0, 1))]
        self.snap = lru_cache(4096)(self._snap)
        self._side = lru_cache(4096)(self._follow)

    def _snap(self, point: Point, reach: float) -> Point:
        """The best edge point within `reach` pixels, or the point itself if there is none."""
        radius = float(np.clip(reach * self._zoom, 1.5, 30))
        offsets = np.arange(-radius, radius + 0.1, 0.25)
        grid = np.stack(np.meshgrid(offsets, offsets), axis=-1)
        places = self._working(point) + grid
        strength = np.hypot(*self._sample(places)).max(axis=-1)
        distance = np.linalg.norm(grid, axis=-1) / radius
        # Only the crests of edges compete, and a near one beats a bolder one further off.
        crest = strength >= 0.95 * cv2.dilate(strength, np.ones((9, 9), np.uint8))
        merit = np.sqrt(strength) * crest * (strength > _CLEAR) * np.maximum(1 - distance**2, 0)
        if not merit.any():
            return point
        x, y = self._original(places.reshape(-1, 2)[merit.argmax()])
        return float(x), float(y)

    def sides(self, points: Sequence[Point], snapped: Sequence[bool], closed: bool) -> list[Floats]:
        """The (P, 2) path from each point to the next. Between snapped ones it follows the edge."""
        stops = [*zip(points, snapped, strict=True)]
        return [
            self._side(start, end) if first and second else np.linspace(start, end, _STRAIGHT)
            for (start, first), (end, second) in pairwise(stops + stops[:closed])
        ]

    def _follow(self, start: Point, end: Point) -> Floats:
        """The path with the most edge along it, by dynamic programming across the chord.

        Where there is no edge it is straight.
        """
        origin = self._working(start)
        chord = self._working(end) - origin
        length = float(np.hypot(*chord))
        steps = min(int(length / 2), _MOST_STEPS)
        if steps < 3:
            return np.array([start, end])
        along = chord / length
        across = np.array([-along[1], along[0]])
        pitch, lanes = length / steps / 4, int(4 * steps * _SWAY)  # A move of 4 is a slope of 1.
        sideways = np.arange(-lanes, lanes + 1) * pitch
        feet = origin + np.linspace(0, 1, steps + 1)[:, None] * chord
        dx, dy = self._sample(feet[:, None] + sideways[:, None] * across)

        moves = np.arange(-6, 7)
        normals = (across - moves[:, None] / 4 * along) / np.hypot(1, moves / 4)[:, None]
        before = np.arange(len(sideways)) - moves[:, None]
        barred = np.where((before < 0) | (before >= len(sideways)), -np.inf, 0)
        before = np.clip(before, 0, len(sideways) - 1)
        # The clicks tell how strong the edge is, so a bolder one nearby earns hardly more.
        usual = max(float(np.hypot(dx, dy)[[0, -1], lanes].max(axis=-1).min()) / 2, _CLEAR)
        best, chosen = np.where(sideways == 0, 0.0, -np.inf), []
        for step in range(1, steps + 1):
            slope = np.abs(np.tensordot(normals, [dx[step], dy[step]], 1)).max(axis=-1)
            gain = slope**2 / (slope**2 + usual**2) - _BEND * (moves[:, None] / 4) ** 2
            totals = best[before] + barred + gain
            chosen.append(totals.argmax(axis=0))
            best = totals.max(axis=0)
        path = [lanes]
        for choice in reversed(chosen):
            path.append(before[choice[path[-1]], path[-1]])
        offsets = sideways[path[::-1]]
        offsets[1:-1] = np.convolve(offsets, [0.25, 0.5, 0.25], "valid")
        return self._original(feet + offsets[:, None] * across)

    def _sample(self, places: Floats) -> list[Floats]:
        """The slopes along x and y, each (H, W, channels), at (H, W, 2) working pixels."""
        where = places.astype(np.float32)
        return [
            np.atleast_3d(cv2.remap(slope, where[..., 0], where[..., 1], cv2.INTER_CUBIC))
            for slope in self._slopes
        ]

    def _working(self, point: Point) -> Floats:
        return (np.array(point) + 0.5) * self._zoom - 0.5

    def _original(self, points: Floats) -> Floats:
        return (points + 0.5) / self._zoom - 0.5
