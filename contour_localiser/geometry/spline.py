"""Outlines as quadratic B-splines, closed or open, with a double knot at each corner."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.errors import InputError
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.stored import Stored

MAX_POINTS = 100_000
MAX_SPANS = 400
MIN_RADIUS = 3.0  # px
_CORNER = np.radians(25)
_SAG = 0.015  # How far the curve may leave a side of `points`, in 96ths of its length.
_FIT_SAMPLES = 2048


@dataclass(frozen=True, eq=False)
class Outline(Stored):
    """A curve that runs clockwise in the image, so that its interior is on its right.

    knots: (S + 1,) rising breakpoints of the parameter, which is close to arc length.
    control_points: (S, 2) if closed, or else (S + 2, 2).
    """

    knots: Floats
    control_points: Floats
    closed: bool

    def __post_init__(self) -> None:
        self._require(isinstance(self.closed, bool), "closed is not true or false")
        (count,) = self._array("knots", np.float64, range(4, MAX_SPANS + 2))
        self._array("control_points", np.float64, count + 1 - 2 * self.closed, 2)
        spans = np.diff(self.knots)
        self._require(self.knots[0] == 0 and spans.min() >= 0 and spans[-1] > 0, "the knots fall")
        self._require(np.linalg.det(self.moments) > 1e-2, "it encloses nothing")

    def at(self, parameters: Floats) -> Floats:
        """The (N, 2) points at N parameters. A closed outline wraps them; an open one clips."""
        index, weights = _basis(self.knots, parameters, self.closed)
        return np.einsum("nk,nkd->nd", weights, self.control_points[index])

    @cached_property
    def parameters(self) -> Floats:
        """The parameters of `points`: every knot, and enough between to draw the curve."""
        even = np.linspace(0, self.knots[-1], 97)
        gap = np.abs(even[:, None] - self.knots).min(axis=1)
        chosen = np.array(sorted({*self.knots, *even[gap > even[1] / 3]}))
        for _ in range(2):
            ends, middles = self.at(chosen), (chosen[:-1] + chosen[1:]) / 2
            chord, bulge = np.diff(ends, axis=0) @ [1, 1j], (self.at(middles) - ends[:-1]) @ [1, 1j]
            bent = np.abs((bulge * chord.conj()).imag) > _SAG * even[1] * np.abs(chord)
            chosen = np.sort(np.concatenate([chosen, middles[bent]]))
        return chosen[:-1] if self.closed else chosen

    @cached_property
    def points(self) -> Floats:
        """The outline as a (P, 2) polygon."""
        return self.at(self.parameters)

    @cached_property
    def moments(self) -> Floats:
        """The (2, 2) second moments of the curve about the origin."""
        points = self.sample(256)[0]
        return points.T @ points / len(points)

    @cached_property
    def radius(self) -> float:
        """The outline's size in pixels, as `size` measures it."""
        return float(self.size(np.eye(2)))

    def size(self, linear: Floats) -> Floats:
        """The size of the outline under (..., 2, 2) maps: a circle's is its radius.

        It is the geometric mean of the root-mean-square radius and the radius by area, so a thin
        shape counts as smaller than its length, but not as small as its width.
        """
        trace = ((linear @ self.moments) * linear).sum(axis=(-1, -2))
        area = np.abs(np.linalg.det(linear)) * np.sqrt(np.linalg.det(self.moments))
        return (2 * trace * area) ** 0.25

    def spaced(self, count: int) -> Floats:
        """The parameters of `count` evenly spread measurement lines."""
        return (np.arange(count) + 0.5) * self.knots[-1] / count

    def sample(self, count: int) -> tuple[Floats, Floats]:
        """(count, 2) evenly spread points, and their outward unit normals."""
        at = self.spaced(count)
        step = at[0] / 2
        tangent = self.at(at + step) - self.at(at - step)
        tangent /= np.maximum(np.hypot(*tangent.T), 1e-9)[:, None]
        return self.at(at), tangent[:, ::-1] * [1, -1]


def fit_outline(points: ArrayLike, closed: bool = True) -> tuple[Outline, Floats]:
    """Fit a spline to a (P, 2) polygon. Returns it centred on its centroid, and that centroid."""
    polygon = _checked(points, closed)
    centroid = _centroid(polygon)
    polygon = polygon - centroid
    path = np.vstack([polygon, polygon[:1]]) if closed else polygon
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
    length = along[-1]
    pixel = max(1.0, length / 1000)
    at = (np.arange(_FIT_SAMPLES) + 0.5) * length / _FIT_SAMPLES
    target = np.column_stack([np.interp(at, along, axis) for axis in path.T])

    corners = along[_corners(polygon, closed, pixel)]
    knots = np.sort(np.concatenate([[0, length], corners, corners[corners > 0]]))
    longest = length / 12
    while True:
        index, weights = _basis(knots, at, closed)
        design = np.zeros((len(at), len(knots) + (-1 if closed else 1)))
        np.add.at(design, (np.arange(len(at))[:, None], index), weights)
        gram = design.T @ design + 1e-9 * np.eye(design.shape[1])
        control_points = np.linalg.solve(gram, design.T @ target)
        worst = np.zeros(len(knots) - 1)
        np.maximum.at(worst, index[:, 0], np.hypot(*(design @ control_points - target).T))
        spans = np.diff(knots)
        split = (spans > longest) | ((worst > 0.15 * pixel) & (spans > 6 * pixel))
        if not split.any() or len(spans) + split.sum() > MAX_SPANS:
            return Outline(knots, control_points, closed), centroid
        knots = np.sort(np.concatenate([knots, (knots[:-1] + spans / 2)[split]]))


def _basis(knots: Floats, at: Floats, closed: bool) -> tuple[np.ndarray, Floats]:
    """The (N, 3) control points that bear on each parameter, and their weights, by de Boor."""
    length = knots[-1]
    at = at % length if closed else np.clip(at, 0, length)
    ends = (knots[-2] - length, knots[1] + length) if closed else (0, length)
    padded = np.concatenate([[ends[0]], knots, [ends[1]]])
    span = np.clip(np.searchsorted(knots, at, side="right") - 1, 0, len(knots) - 2)
    before, start, end, after = (padded[span + k] for k in range(4))
    first = (end - at) ** 2 / ((end - before) * (end - start))
    last = (at - start) ** 2 / ((after - start) * (end - start))
    index = span[:, None] + np.arange(3)
    weights = np.column_stack([first, 1 - first - last, last])
    return (index % (len(knots) - 1) if closed else index), weights


def _corners(polygon: Floats, closed: bool, pixel: float) -> np.ndarray:
    """The indices of the vertices where the polygon turns sharply, pixel steps aside."""
    coarse = cv2.approxPolyDP(polygon.astype(np.float32), 1.2 * pixel, closed)[:, 0]
    side = (np.roll(coarse, -1, axis=0) - coarse) @ [1, 1j]
    sharp = np.abs(np.angle(side * np.roll(side, 1).conj())) > _CORNER
    sharp &= np.abs(side) > 2 * pixel
    if not closed:
        sharp[[0, -1]] = False
    found = [np.abs(polygon - corner).sum(axis=1).argmin() for corner in coarse[sharp]]
    unique = np.unique(np.array(found, dtype=int))[: MAX_SPANS // 3]
    return unique if closed else unique[(unique > 0) & (unique < len(polygon) - 1)]


def _centroid(polygon: Floats) -> Floats:
    """The centre of the area, or of the curve if its chord leaves it no clear inside."""
    area = polygons.signed_area(polygon)
    if area < 0.1 * cv2.contourArea(cv2.convexHull(polygon.astype(np.float32))):
        return polygons.resample(polygon, 256, closed=False).mean(axis=0)
    return polygons.centroid(polygon)


def _checked(points: ArrayLike, closed: bool) -> Floats:
    """The polygon, clockwise and without repeated points."""
    try:
        polygon = np.array(points, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"an outline must be a list of (x, y) points: {error}") from error
    if polygon.size == 0:
        raise InputError("the outline is empty")
    if polygon.ndim == 3 and polygon.shape[1] == 1:  # As cv2.findContours gives it.
        polygon = polygon[:, 0]
    if polygon.ndim != 2 or polygon.shape[1] != 2:
        raise InputError(f"an outline must have shape (P, 2), got {polygon.shape}")
    if len(polygon) > MAX_POINTS:
        raise InputError(f"the outline has {len(polygon)} points; the limit is {MAX_POINTS}")
    if not (np.abs(polygon) < 1e7).all():
        raise InputError("the outline has a point that is not a finite position in an image")
    moved = np.hypot(*(polygon - np.roll(polygon, 1, axis=0)).T) > 1e-3
    moved[0] |= not closed or not moved[1:].any()
    polygon = polygon[moved]
    if len(polygon) < 3:
        raise InputError(f"an outline needs 3 different points or more, got {len(polygon)}")
    hull = cv2.contourArea(cv2.convexHull(polygon.astype(np.float32)))
    if hull < max(np.pi * MIN_RADIUS**2, 0.005 * np.ptp(polygon, axis=0).max() ** 2):
        raise InputError(f"the outline is too small or thin: it spans {hull:.0f} square pixels")
    _refuse_crossing(polygons.resample(polygon, 400, closed), closed, hull)
    return polygon if polygons.signed_area(polygon) >= 0 else polygon[::-1]


def _refuse_crossing(ring: Floats, closed: bool, hull: float) -> None:
    """Raise if the curve crosses itself. The small loops of a shaky hand do no harm, and pass."""
    start = (ring if closed else ring[:-1]) @ [1, 1j]
    side = (np.roll(ring, -1, axis=0) @ [1, 1j])[: len(start)] - start
    near = (side.conj()[:, None] * (start - start[:, None])).imag
    far = near + (side.conj()[:, None] * side).imag
    straddles = near * far <= 1e-9
    for i, j in zip(
        *np.nonzero(np.triu(straddles & straddles.T & (np.abs(near - far) > 1e-6), 2)), strict=True
    ):
        loops = [ring[i + 1 : j + 1]] + [np.vstack([ring[j + 1 :], ring[: i + 1]])] * closed
        if min(abs(polygons.signed_area(loop)) for loop in loops) > 0.03 * hull:
            raise InputError(
                f"the outline crosses itself near ({ring[i, 0]:.0f}, {ring[i, 1]:.0f})"
            )
