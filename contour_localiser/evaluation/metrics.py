"""How well detections agree with labels."""

import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.keypoints.masks import mask_iou
from contour_localiser.settings.evaluation import HIT_IOU as HIT_IOU

_RECALLS = np.linspace(0, 1, 101)


def iou(first: Floats, second: Floats, side: int = 512) -> float:
    """The intersection over union of two filled (P, 2) polygons, on a canvas of this side."""
    if (first.min(axis=0) >= second.max(axis=0)).any() or (
        second.min(axis=0) >= first.max(axis=0)
    ).any():
        return 0.0
    both = np.vstack([first, second])
    low, zoom = both.min(axis=0), (side - 1) / np.ptp(both, axis=0).max()
    a, b = (
        polygons.fill(np.zeros((side, side), np.uint8), (polygon - low) * zoom)
        for polygon in (first, second)
    )
    return mask_iou(a, b)


def outline_distances(found: Floats, truth: Floats, closed: bool = True) -> Floats:
    """The distance to the true polygon from 200 points spread evenly along the found one."""
    return polygons.distances(polygons.resample(found, 200, closed), truth, closed)


def outline_error(found: Floats, truth: Floats, closed: bool = True) -> float:
    """The mean distance from the found outline to the true one, in pixels."""
    return float(outline_distances(found, truth, closed).mean())


def reliability(probabilities: ArrayLike, right: ArrayLike, bins: int = 10) -> Floats:
    """(B, 3) for each bin of probability that is used: its mean, its share right, and its count."""
    claimed = np.asarray(probabilities, dtype=np.float64)
    which = np.minimum((claimed * bins).astype(int), bins - 1)
    counts = np.bincount(which)
    sums = np.bincount(which, claimed), np.bincount(which, np.asarray(right, dtype=np.float64))
    return np.column_stack([*(total / np.maximum(counts, 1) for total in sums), counts])[counts > 0]


def calibration_error(probabilities: ArrayLike, right: ArrayLike, bins: int = 10) -> float:
    """The expected calibration error: the mean gap between claimed and real hit rate, by bin."""
    claimed, real, counts = reliability(probabilities, right, bins).T
    return float(np.abs(claimed - real) @ counts / max(counts.sum(), 1))


def precision_curve(probabilities: Floats, right: ArrayLike, objects: int) -> Floats:
    """COCO's curve: the best precision at or beyond each of 101 recalls from 0 to 1.

    Its mean is the average precision. `objects` is the number of labels, found or not.
    """
    found = np.cumsum(np.asarray(right)[np.argsort(-probabilities, kind="stable")])
    precision = np.append(found / np.arange(1, len(found) + 1), 0)
    best_beyond = np.maximum.accumulate(precision[::-1])[::-1]
    return best_beyond[np.searchsorted(found / objects, _RECALLS)]
