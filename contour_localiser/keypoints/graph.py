"""The Delaunay graph of keypoints, and neighbourhoods of degree n on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.class_shape import Complexes, to_points
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel

_delaunay = load_kernel("keypoints._delaunay_kernel")
_kernel = load_kernel("keypoints._graph_kernel")

Indices = NDArray[np.int32]

_GRID = 4  # Keypoints that round to the same quarter pixel share a site.
_FAR = 2**22  # In those steps: the kernel's limit, far outside any image.


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """Site k's neighbours are members[starts[k]:starts[k + 1]], each `steps` edges away."""

    starts: Indices
    members: Indices
    steps: Indices

    @property
    def owners(self) -> NDArray[np.intp]:
        """The site whose neighbour each member is."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def sums(self, weights: Floats, values: Floats) -> Floats:
        """For each site, the sum over its members of weights[member's slot] * values[member]."""
        sums = np.empty(len(self.starts) - 1)
        if weights.shape != self.members.shape or values.shape != sums.shape:
            raise ValueError("weights and values do not match the neighbourhoods")
        _kernel.weighted_sums(self.starts, self.members, weights, values, sums)
        return sums


class Graph:
    """The triangulation of (N,) keypoint places. Keypoints at one place share one site.

    places: (S,) of the sites. site: (N,) of each keypoint. first: (S,) a keypoint of each site.
    triangles: (T, 3) sites; none if the places are fewer than three or on one line.
    """

    def __init__(self, places: Complexes) -> None:
        cells = np.clip(np.rint(to_points(places) * _GRID), -_FAR, _FAR).astype(np.int64)
        _, self.first, self.site = np.unique(
            cells[:, 0] * 4 * _FAR + cells[:, 1], return_index=True, return_inverse=True
        )
        self.places = places[self.first]
        corners, self._adjacent = np.empty((2, 6 * len(self)), np.int32)
        self._starts, count = np.zeros(len(self) + 1, np.int32), 0
        if len(self) >= 3:
            points = cells[self.first].astype(np.float64)
            count = _delaunay.triangulate(points, corners, self._starts, self._adjacent)
        self.triangles = corners[: 3 * count].reshape(count, 3)

    def __len__(self) -> int:
        return len(self.places)

    def at_sites(self, values: Floats) -> Floats:
        """The mean of (N,) values over each site's keypoints."""
        return np.bincount(self.site, values) / np.bincount(self.site)

    def neighbourhoods(self, degree: int | NDArray[np.integer]) -> Neighbourhoods:
        """The sites within `degree` edges of each site: one number, or one for each site."""
        degrees = np.broadcast_to(degree, len(self)).astype(np.int32)
        starts = np.zeros(len(self) + 1, np.int32)
        room = 8 * int((degrees**2).sum()) + 8
        while True:
            members, steps = np.empty((2, room), np.int32)
            seen = np.zeros(len(self), np.int32)
            if _kernel.rings(self._starts, self._adjacent, degrees, seen, starts, members, steps):
                return Neighbourhoods(starts, members[: starts[-1]], steps[: starts[-1]])
            room *= 2
