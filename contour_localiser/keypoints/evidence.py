"""What a keypoint detector finds in a frame."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.keypoints.features import Keypoints
from contour_localiser.keypoints.linear import apply, sigmoid


@dataclass(frozen=True, eq=False)
class Proposals:
    """Distinct instances, best first, however improbable.

    shapes: (N, 8 + K) shape vectors for the detector's template.
    log_odds: (N,) calibrated, that the outline overlaps an object by more than a half.
    support: (N,) the keypoints behind each, weighted by belief and agreement.
    crowd: (N,) the same, with those that agree on the place but not on the size or angle.
    """

    shapes: Floats
    log_odds: Floats
    support: Floats
    crowd: Floats

    def __len__(self) -> int:
        return len(self.shapes)

    @property
    def probabilities(self) -> Floats:
        """(N,) the log odds as probabilities."""
        return sigmoid(self.log_odds)

    def calibrated(self, calibration: Floats) -> "Proposals":
        """The proposals with their log odds put through a (slope, offset)."""
        return replace(self, log_odds=apply(calibration, self.log_odds[:, None]))


@dataclass(frozen=True, eq=False)
class Evidence:
    """The proposals, and the field of keypoints that they came from.

    triangles: (T, 3) indices of keypoints.
    confidence: (N,) the classifier's output. labels: (N,) the MRF's, true on the object.
    pixels: how many the frame had once it was resized.
    """

    proposals: Proposals
    keypoints: Keypoints
    triangles: NDArray[np.intp]
    confidence: Floats
    labels: NDArray[np.bool_]
    pixels: float
    draw_mask: Callable[[], Image] = field(repr=False)

    @cached_property
    def mask(self) -> Image:
        """The MRF's own (H, W) segmentation, 255 on the object. It is drawn on first use."""
        return self.draw_mask()
