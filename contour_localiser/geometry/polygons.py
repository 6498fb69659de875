"""Plain polygons: (P, 2) arrays of x, y."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.shapes import Floats


def signed_area(points: Floats) -> float:
    """The enclosed area, positive if the points run clockwise in the image."""
    x, y = points.T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def resample(points: Floats, count: int, closed: bool = True) -> Floats:
    """`count` points at equal distances along the polygon; an open one keeps both its ends."""
    path = np.vstack([points, points[:1]]) if closed else points
    along = np.concatenate([[0], np.cumsum(np.hypot(*np.diff(path, axis=0).T))])
    at = np.linspace(0, along[-1], count, endpoint=not closed)
    return np.column_stack([np.interp(at, along, axis) for axis in path.T])


def distances(points: Floats, polygon: Floats, closed: bool = True) -> Floats:
    """The distance from each of (P, 2) points to the nearest side of the polygon."""
    start = polygon if closed else polygon[:-1]
    side = np.roll(polygon, -1, axis=0)[: len(start)] - start
    dx, dy = points[:, :1] - start[:, 0], points[:, 1:] - start[:, 1]
    length = np.maximum((side**2).sum(axis=1), 1e-12)
    share = np.clip((dx * side[:, 0] + dy * side[:, 1]) / length, 0, 1)
    return np.sqrt(((dx - share * side[:, 0]) ** 2 + (dy - share * side[:, 1]) ** 2).min(axis=1))


def fill(canvas: NDArray[np.uint8], points: Floats, value: int = 255) -> NDArray[np.uint8]:
    """Paint the pixels whose centres lie inside the polygon, and return the canvas."""
    # fillPoly also paints the pixels that the boundary touches, so pull it in by that much.
    ring = np.concatenate([points[-1:], points, points[:1]], dtype=np.float64)
    side = ring[2:] - ring[:-2]
    along, across = side.T
    reach = np.maximum(abs(along), abs(across)) / (along * along + across * across + 1e-12)
    pull = math.copysign(8, points[:, 0] @ across)  # Half of it, in sixteenths, towards the inside.
    corners = 16 * ring[1:-1] + side[:, ::-1] * reach[:, None] * (-pull, pull)
    corners = np.minimum(np.maximum(np.rint(corners), -(2**24)), 2**24).astype(np.int32)
    cv2.fillPoly(canvas, [corners], (value,), shift=4)
    return canvas


def traced(mask: np.ndarray) -> list[Floats]:
    """The outer boundary of each blob of a boolean mask, along the edges of its pixels."""
    # On a grid of half pixels, a blob grown by one step has its border on the pixels' edges.
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    fine = np.zeros((2 * height + 1, 2 * width + 1), np.uint8)
    fine[1::2, 1::2] = mask[y : y + height, x : x + width]
    grown = cv2.dilate(fine, np.ones((3, 3), np.uint8))
    borders, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    steps = [border[:, 0] for border in borders]
    return [(step[step.sum(axis=1) % 2 == 1] - 1) / 2 + (x, y) for step in steps]


def centroid(points: Floats) -> Floats:
    """The centre of the enclosed area."""
    following = np.roll(points, -1, axis=0)
    cross = points[:, 0] * following[:, 1] - points[:, 1] * following[:, 0]
    return cross @ (points + following) / (3 * cross.sum())
