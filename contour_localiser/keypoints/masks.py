"""Rough segmentation: a Gaussian on each keypoint, summed and thresholded."""

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.class_shape import Complexes
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.keypoints.scale_space import resized

TRUE_DETECTION = 0.5  # The overlap that a mask must pass: the paper's equation 8.


def mask_iou(mask: NDArray, truth: NDArray) -> float:
    """Intersection over union of two masks' non-zero pixels; 0 if both are empty."""
    either = int(np.count_nonzero(np.logical_or(mask, truth)))
    return int(np.count_nonzero(np.logical_and(mask, truth))) / max(either, 1)


def gaussian_sum(
    places: Complexes, variances: Floats, heights: Floats, size: tuple[int, int], cell: int
) -> NDArray[np.float32]:
    """The sum of height * exp(-r^2 / (2 variance)), at the centres of square cells.

    size: the frame's (width, height). cell: a cell's side in pixels.
    """

    def profiles(side: int, at: Floats) -> NDArray[np.float32]:
        centres = np.arange(-(-side // cell)) * cell + (cell - 1) / 2
        exponent = ((centres - at[:, None]) ** 2 / (2 * variances[:, None])).astype(np.float32)
        return np.exp(-np.minimum(exponent, 30))  # Denormal numbers are slow.

    rows = profiles(size[1], places.imag) * heights[:, None].astype(np.float32)
    return rows.T @ profiles(size[0], places.real)


def mask_above(field: NDArray, threshold: float, size: tuple[int, int], cell: int) -> Image:
    """The (height, width) mask that is 255 where the interpolated cells pass the threshold."""
    shades = np.clip(np.rint(field * (128 / threshold)), 0, 255).astype(np.uint8)
    return (resized(shades, cell)[: size[1], : size[0]] >= 128) * np.uint8(255)


def at_cells(mask: Image, cell: int) -> NDArray[np.bool_]:
    """A mask's values at the centres of the cells of `gaussian_sum`."""
    return np.pad(mask, [(0, -side % cell) for side in mask.shape])[
        cell // 2 :: cell, cell // 2 :: cell
    ].astype(bool)


def best_threshold(fields: list[NDArray], truths: list[NDArray[np.bool_]]) -> tuple[float, float]:
    """The threshold whose masks have the best mean overlap with the truths, and that overlap."""
    top = max(max(float(field.max()) for field in fields), 1e-3)
    thresholds = top * np.geomspace(0.002, 1, 64)
    total = np.zeros(len(thresholds))
    for field, truth in zip(fields, truths, strict=True):
        on, off = (
            len(values) - np.searchsorted(np.sort(values), thresholds)
            for values in (field[truth], field[~truth])
        )
        total += on / np.maximum(truth.sum() + off, 1)
    return float(thresholds[total.argmax()]), float(total.max() / len(fields))
