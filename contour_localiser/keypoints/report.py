"""Calibrate a detector on the held-out pictures, and say how it did there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.keypoints import linear
from contour_localiser.keypoints.evidence import Proposals
from contour_localiser.keypoints.masks import TRUE_DETECTION, mask_iou
from contour_localiser.keypoints.template import Template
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


def _overlaps(view: View, outlines: Floats) -> Floats:
    """(N, objects) the intersection over union of (N, P, 2) outlines with the view's labels."""

    def filled(outline: Floats) -> NDArray[np.uint8]:
        return polygons.fill(np.zeros_like(view.grey), outline)

    truths = [filled(outline) for outline in view.outlines]
    table = [[mask_iou(mask, truth) for truth in truths] for mask in map(filled, outlines)]
    return np.reshape(table, (len(outlines), len(truths)))


def calibrate(
    views: Sequence[View], proposals: Sequence[Proposals], template: Template
) -> tuple[Floats, tuple[float, float, float]]:
    """The (slope, offset) that turns raw scores into log odds; and `found`, `iou`, `false_alarms`.

    proposals: of each view, with raw scores in place of log odds.
    """
    tables = [
        _overlaps(view, template.outlines(each.shapes))
        for view, each in zip(views, proposals, strict=True)
    ]
    right = [table.max(axis=1, initial=0) > TRUE_DETECTION for table in tables]
    scores = np.concatenate([each.log_odds for each in proposals])
    calibration = linear.fit_logistic(scores[:, None], np.concatenate(right), 1.0)
    if calibration[0] <= 0:  # The scores tell nothing here: keep their order, and claim no more.
        share = (sum(int(each.sum()) for each in right) + 1) / (len(scores) + 2)
        calibration = np.array([1e-3, np.log(share / (1 - share))])
    best, alarms = [], []
    for view, each, table, true in zip(views, proposals, tables, right, strict=True):
        accepted = linear.apply(calibration, each.log_odds[:, None]) >= 0
        alarms.append((accepted & ~true).any())
        if view.outlines:
            best.append(table[accepted, view.focus].max(initial=0))
    hits = [iou for iou in best if iou > TRUE_DETECTION]
    return calibration, (len(hits) / len(best), float(np.mean(hits or 0.0)), float(np.mean(alarms)))
