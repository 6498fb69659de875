"""Drop repeated candidates, and gather the rest into instances."""

import numpy as np
from numpy.typing import NDArray

from contour_localiser.contour.fitting import SEEN, Fit
from contour_localiser.contour.template import Template
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("contour._overlap_kernel")


def best_distinct(
    fit: Fit, order: NDArray[np.intp], template: Template, tolerance: float, most: int
) -> NDArray[np.intp]:
    """Up to `most` of the indices in `order`, no two within `tolerance` sizes of each other."""
    kept = np.empty(min(most, len(fit)), np.intp)
    moments, turns = template.moments_and_turns
    return kept[: _kernel.distinct(fit.shapes, fit.sizes, order, moments, turns, tolerance, kept)]


def rings_of(fit: Fit) -> Floats:
    """The lines of a fit, as `owners` takes them."""
    rings = fit.lines[:, :3].copy()
    rings[:, 2] = fit.lines[:, SEEN] * fit.line_supports**2
    return rings


def owners(rings: Floats, models: NDArray[np.integer]) -> NDArray[np.int32]:
    """For some polygons, best first, the best one of each one's instance.

    rings: (N, 3, R) x, y and the support by an edge, of up to 128 points.
    """
    owner = np.empty(len(rings), np.int32)
    boxes = np.empty((len(rings), 5), np.float32)
    _kernel.group(np.ascontiguousarray(rings, np.float32), models.astype(np.int32), boxes, owner)
    return owner
