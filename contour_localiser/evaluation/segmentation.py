"""The MRF paper's measures of detection and segmentation: its equations 8 to 13."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError
from contour_localiser.keypoints.masks import TRUE_DETECTION, mask_iou


@dataclass(frozen=True)
class Overlap:
    """One image's result. Areas are in pixels."""

    iou: float
    shared: int
    truth: int
    false: int
    background: int

    @property
    def detected(self) -> bool:
        """Whether this is a true detection."""
        return self.iou > TRUE_DETECTION


@dataclass(frozen=True)
class Scores:
    """Shares from 0 to 1 over a set of images; `iou` is the mean over all of them."""

    td: float
    fda: float
    recall: float
    precision: float
    iou: float


def compare(mask: NDArray, truth: NDArray) -> Overlap:
    """Compare two (H, W) masks that are non-zero on the object.

    The paper forgives a true detection its spill over the label. The forgiven part is the one
    connected piece of the mask that covers most of the label: other pieces are false area.
    """
    if mask.ndim != 2 or mask.shape != truth.shape:
        raise InputError(f"masks must have one shape (H, W), got {mask.shape} and {truth.shape}")
    mask, truth = mask != 0, truth != 0
    iou = mask_iou(mask, truth)
    excused = truth
    if iou > TRUE_DETECTION:
        pieces = cv2.connectedComponents(mask.astype(np.uint8))[1]
        excused = truth | (pieces == np.bincount(pieces[mask & truth]).argmax())
    areas = (mask & truth, truth, mask & ~excused, ~excused)
    return Overlap(iou, *(int(np.count_nonzero(area)) for area in areas))


def summarise(overlaps: Iterable[Overlap]) -> Scores:
    """TD, FDA, recall and precision. A share of nothing is 0."""
    rows = [(o.detected, o.iou, o.shared, o.truth, o.false, o.background) for o in overlaps]
    if not rows:
        raise InputError("there are no images to score")
    detected, iou, shared, truth, false, background = np.sum(rows, axis=0).tolist()
    return Scores(
        td=detected / len(rows),
        fda=false / max(background, 1),
        recall=shared / max(truth, 1),
        precision=shared / max(shared + false, 1),
        iou=iou / len(rows),
    )
