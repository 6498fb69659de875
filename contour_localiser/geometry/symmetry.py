"""The linear maps that take an outline to itself."""

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.spline import Outline

ROUND = 24  # How many turns stand for the endless symmetry of an ellipse.
_TOLERANCE, _EXACT = 0.06, 0.02  # Root-mean-square distance, in radii.


def symmetries(outline: Outline) -> tuple[Floats, NDArray[np.bool_]]:
    """(S, 2, 2) maps that nearly keep the outline, the identity first, and which are exact.

    Stretching a region until its second moments are round turns every such map into a rotation,
    so an ellipse has a circle's symmetry, and a parallelogram a square's.
    """
    if not outline.closed:
        return np.eye(2)[None], np.ones(1, bool)
    ring = outline.points
    following = np.roll(ring, -1, axis=0)
    cross = ring[:, 0] * following[:, 1] - ring[:, 1] * following[:, 0]
    moments = sum((part.T * cross) @ part for part in (ring, following, ring + following))
    values, axes = np.linalg.eigh(moments / (6 * cross.sum()))
    if values[0] <= 0:
        return np.eye(2)[None], np.ones(1, bool)
    stretch = (axes / np.sqrt(2 * values)) @ axes.T / np.sqrt(2)
    ring = polygons.resample(ring @ stretch, 96)
    radius = np.sqrt((ring**2).sum(axis=1).mean())

    angles = np.radians(np.arange(0, 360, 3))
    cos, sin = np.cos(angles), np.sin(angles)
    turns = np.stack([cos, -sin, sin, cos], axis=1).reshape(-1, 2, 2)
    turned = (ring[::2] @ turns.transpose(0, 2, 1)).reshape(-1, 2)
    gaps = polygons.distances(turned, ring).reshape(len(turns), -1) / radius
    miss = np.sqrt((gaps**2).mean(axis=1))
    miss[0] = 0
    if miss.max() < _EXACT:
        kept = np.arange(0, len(turns), len(turns) // ROUND)
    else:
        lowest = np.min([np.roll(miss, shift) for shift in range(-6, 7)], axis=0)
        kept = np.flatnonzero((miss == lowest) & (miss < _TOLERANCE))
    return np.linalg.inv(stretch) @ turns[kept] @ stretch, miss[kept] < _EXACT
