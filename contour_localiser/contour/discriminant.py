"""The contour discriminant of MacCormick and Blake, and the wire-frame one that it improves on.

Innovations are signed distances along a measurement line, negative inside the outline.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.errors import InputError
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("contour._discriminant_kernel")

LENGTH = 40  # L, px
SIGMA = 5.0  # px
MISSED = 0.1  # q
CLUTTER = 0.05  # The wire frame's lambda, features a pixel.
_THRESHOLD = 15.0  # The least step that is a feature, in grey levels.
_LEAST_INTERIOR = 0.3  # A floor for m_r, so that one stray edge does not veto the target.


@dataclass(frozen=True)
class Features:
    """The features on M lines: the first `counts[m]` of row m of `innovations`, in rising order."""

    innovations: Floats
    counts: NDArray[np.int32]

    def __post_init__(self) -> None:
        rows, most = self.innovations.shape
        if self.counts.shape != (rows,) or ((self.counts < 0) | (self.counts > most)).any():
            raise InputError(f"counts do not fit innovations of shape {self.innovations.shape}")


def detect_features(pyramid: Pyramid, lines: Floats) -> Features:
    """Run the detector on the grey levels along (N, 4, R) lines of x, y and unit normal."""
    planes = pyramid.planes(0)
    grey = (
        planes[0] if len(planes) == 1 else cv2.cvtColor(np.dstack(list(planes)), cv2.COLOR_BGR2GRAY)
    )
    x, y, nx, ny = (lines[:, row].reshape(-1, 1).astype(np.float32) for row in range(4))
    along = np.arange(-LENGTH // 2 - 2, LENGTH // 2 + 3, dtype=np.float32)
    profiles = np.empty((len(x), len(along)), np.float32)
    for start in range(0, len(x), 16384):  # OpenCV maps fewer than 32,767 rows at once.
        part = slice(start, start + 16384)
        places = x[part] + along * nx[part], y[part] + along * ny[part]
        profiles[part] = cv2.remap(grey, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    innovations, counts = np.zeros((len(x), LENGTH // 2 + 1)), np.zeros(len(x), np.int32)
    _kernel.detect(profiles, _THRESHOLD, innovations, counts)
    return Features(innovations, counts)


def interior_rates(taught: Features) -> Floats:
    """The Poisson rate m_r / l of each line, from the features in the taught picture.

    The feature nearest the outline, if it is within sigma, is the boundary and does not count.
    """
    listed = np.arange(taught.innovations.shape[1]) < taught.counts[:, None]
    innovations = np.where(listed, taught.innovations, np.inf)
    nearest = np.take_along_axis(innovations, np.abs(innovations).argmin(axis=1)[:, None], 1)
    boundary = np.where(np.abs(nearest) < SIGMA, nearest, 0)
    return np.maximum((innovations < boundary).sum(axis=1), _LEAST_INTERIOR) / (LENGTH / 2)


def contour_log_ratios(features: Features, rates: Floats) -> Floats:
    """The log of each line's factor in equation 2; the R `rates` repeat along the lines."""
    log_ratios = np.empty(len(features.counts))
    _kernel.contour(features.innovations, features.counts, rates, LENGTH, SIGMA, MISSED, log_ratios)
    return log_ratios


def wireframe_log_ratios(features: Features) -> Floats:
    """The log of each line's (q lambda + sum of E(innovation)) / lambda."""
    log_ratios = np.empty(len(features.counts))
    _kernel.wireframe(features.innovations, features.counts, CLUTTER, SIGMA, MISSED, log_ratios)
    return log_ratios
