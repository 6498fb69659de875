"""How well detections agree with labels."""

import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats

HIT_IOU = 0.7
_CANVAS = 512


def iou(first: Floats, second: Floats) -> float:
    """The intersection over union of two filled (P, 2) polygons."""
    if (first.min(axis=0) >= second.max(axis=0)).any() or (
        second.min(axis=0) >= first.max(axis=0)
    ).any():
        return 0.0
    both = np.vstack([first, second])
    low, zoom = both.min(axis=0), (_CANVAS - 1) / np.ptp(both, axis=0).max()
    a, b = (
        polygons.fill(np.zeros((_CANVAS, _CANVAS), np.uint8), (polygon - low) * zoom)
        for polygon in (first, second)
    )
    return np.count_nonzero(a & b) / max(np.count_nonzero(a | b), 1)


def outline_distances(found: Floats, truth: Floats, closed: bool = True) -> Floats:
    """The distance to the true polygon from 200 points spread evenly along the found one."""
    return polygons.distances(polygons.resample(found, 200, closed), truth, closed)


def outline_error(found: Floats, truth: Floats, closed: bool = True) -> float:
    """The mean distance from the found outline to the true one, in pixels."""
    return float(outline_distances(found, truth, closed).mean())


def calibration_error(probabilities: ArrayLike, right: ArrayLike, bins: int = 10) -> float:
    """The expected calibration error: the mean gap between claimed and real hit rate, by bin."""
    claimed = np.asarray(probabilities, dtype=np.float64)
    which = np.minimum((claimed * bins).astype(int), bins - 1)
    gaps = np.bincount(which, claimed - np.asarray(right, dtype=np.float64))
    return float(np.abs(gaps).sum() / max(len(claimed), 1))
