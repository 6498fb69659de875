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
from contour_localiser.keypoints.views import View
from contour_localiser.stored import Stored


@dataclass(frozen=True, eq=False)
class Trial:
    """Views of the held-out pictures, what a detector proposed in each, and its masks' overlap."""

    views: Sequence[View]
    proposals: Sequence[Proposals]
    mask_iou: float


@dataclass(frozen=True, eq=False)
class Report(Stored):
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

    def __post_init__(self) -> None:
        for name in ("examples", "held_out", "backgrounds"):
            self._number(name, 0)
        for name in ("found", "iou", "false_alarms", "mask_iou"):
            self._number(name, 0.0, 1.0)

    def summary(self) -> dict[str, object]:
        """The facts that `info` prints."""
        shares = ("found", "iou", "false_alarms", "mask_iou")
        return {
            "examples": self.examples,
            "backgrounds": self.backgrounds,
            "held_out": self.held_out,
            **{f"held_out_{name}": round(getattr(self, name), 3) for name in shares},
        }

    def warnings(self) -> list[str]:
        """What makes the detector weak, one line each."""
        checks = {
            f"only {self.found:.0%} of the held-out objects were found; "
            "add examples, and keep to one viewpoint a model": self.found < 0.8,
            f"{self.false_alarms:.0%} of the held-out views had a false detection; "
            "add backgrounds, and check that every object is labelled": self.false_alarms > 0.1,
            f"the probabilities are rough, since the held-out part has only {self.held_out} "
            "of the examples": self.held_out < 5,
        }
        return [text for text, applies in checks.items() if applies]


def overlaps(view: View, outlines: Floats) -> Floats:
    """(N, objects) the intersection over union of (N, P, 2) outlines with the view's labels."""
    if not view.outlines:
        return np.zeros((len(outlines), 0))
    zoom = min(200 / max(view.size), 1.0)
    blank = np.zeros([int(side * zoom) + 1 for side in view.grey.shape], np.uint8)

    def filled(outline: Floats) -> NDArray[np.uint8]:
        return polygons.fill(blank.copy(), outline * zoom)

    truths = [filled(outline) for outline in view.outlines]
    table = [[mask_iou(mask, truth) for truth in truths] for mask in map(filled, outlines)]
    return np.reshape(table, (len(outlines), len(truths)))


def calibrate(views: Sequence[View], outlines: Sequence[Floats], cues: Sequence[Floats]) -> Floats:
    """The (C + 1,) weights that turn each view's (N, C) cues into its outlines' log odds.

    The first cue is a score: higher is better.
    """
    best = [overlaps(*pair).max(axis=1, initial=0) for pair in zip(views, outlines, strict=True)]
    right = np.concatenate(best) > TRUE_DETECTION
    weights = linear.fit_logistic(np.vstack(cues), right, 1.0)
    if weights[0] <= 0:  # The scores tell nothing here: keep their order, and claim no more.
        weights[:] = 0
        weights[[0, -1]] = 1e-3, np.log((right.sum() + 1) / ((~right).sum() + 1))
    return weights


def rates(views: Sequence[View], accepted: Sequence[Floats]) -> tuple[float, float, float]:
    """A report's `found`, `iou` and `false_alarms`, from each view's detected outlines."""
    tables = [overlaps(*pair) for pair in zip(views, accepted, strict=True)]
    alarms = [(table.max(axis=1, initial=0) <= TRUE_DETECTION).any() for table in tables]
    best = [
        table[:, view.focus].max(initial=0)
        for view, table in zip(views, tables, strict=True)
        if view.outlines
    ]
    hits = [iou for iou in best if iou > TRUE_DETECTION]
    return len(hits) / len(best), float(np.mean(hits or 0.0)), float(np.mean(alarms))
