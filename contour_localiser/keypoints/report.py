"""How a detector did on the held-out pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.keypoints.masks import TRUE_DETECTION, mask_iou
from contour_localiser.keypoints.views import View

Fitted = tuple[float, float, float, float]  # The last four fields of a report.


@dataclass(frozen=True)
class Report:
    """Results on pictures that fitted only thresholds and calibration. Shares are from 0 to 1.

    found: the share of objects with a true detection at probability 0.5.
    iou: the mean overlap of those detections with their labels.
    false_alarms: the share of views, backgrounds included, with a detection of no object.
    mask_iou: the mean overlap of the MRF's mask with the labels.
    """

    examples: int
    held_out: int
    backgrounds: int
    found: float
    iou: float
    false_alarms: float
    mask_iou: float


def overlaps(view: View, outlines: Floats) -> Floats:
    """(N, objects) the intersection over union of (N, P, 2) outlines with the view's labels."""

    def filled(outline: Floats) -> NDArray[np.uint8]:
        return polygons.fill(np.zeros_like(view.grey), outline)

    truths = [filled(outline) for outline in view.outlines]
    table = [[mask_iou(mask, truth) for truth in truths] for mask in map(filled, outlines)]
    return np.reshape(table, (len(outlines), len(truths)))


def detection_rates(
    views: Sequence[View], detections: Sequence[Floats]
) -> tuple[float, float, float]:
    """A report's `found`, `iou` and `false_alarms`, from each view's detected outlines."""
    best, alarms = [], []
    for view, outlines in zip(views, detections, strict=True):
        table = overlaps(view, outlines)
        alarms.append((table.max(axis=1, initial=0) <= TRUE_DETECTION).any())
        if len(view.outlines):
            best.append(table[:, view.focus].max(initial=0))
    hits = [iou for iou in best if iou > TRUE_DETECTION]
    return len(hits) / len(best), float(np.mean(hits or 0.0)), float(np.mean(alarms))
