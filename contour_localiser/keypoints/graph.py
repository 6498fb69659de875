"""The Delaunay graph of keypoints, and neighbourhoods of degree n on it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.class_shape import Complexes, to_points
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel

Indices = NDArray[np.int32]

_GRID = 4  # Keypoints that round to the same quarter pixel share a site.
_FAR = 2**20  # Subdiv2D's outer corners lie this far away, so that they hide no edge of the hull.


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
        kernel = load_kernel("keypoints._graph_kernel")
        kernel.weighted_sums(self.starts, self.members, weights, values, sums)
        return sums


class Graph:
    """The triangulation of (N,) keypoint places. Keypoints at one place share one site.

    places: (S,) of the sites. site: (N,) of each keypoint. first: (S,) a keypoint of each site.
    triangles: (T, 3) sites; none if the places are fewer than three or on one line.
    """

    def __init__(self, places: Complexes) -> None:
        cells = np.rint(to_points(places) * _GRID)
        # The sites come out in the order of a snake, in which each is inserted next to the last.
        keys, self.first, self.site = np.unique(
            _snake(cells), return_index=True, return_inverse=True
        )
        self.places = places[self.first]
        self.triangles = np.zeros((0, 3), np.intp)
        if len(keys) >= 3:
            subdivision = cv2.Subdiv2D((-_FAR, -_FAR, 2 * _FAR, 2 * _FAR))
            subdivision.insert(cells[self.first].astype(np.float32))  # type: ignore[call-overload]
            corners = np.reshape(subdivision.getTriangleList(), (-1, 3, 2))
            corners = corners[(np.abs(corners) < _FAR).all(axis=(1, 2))]
            self.triangles = np.searchsorted(keys, _snake(corners))
        one, other = self.triangles.ravel(), self.triangles[:, [1, 2, 0]].ravel()
        # An inner edge is listed twice, which a search that marks its visits does not mind.
        sources, targets = np.concatenate([one, other]), np.concatenate([other, one])
        self._adjacent = targets[np.argsort(sources, kind="stable")].astype(np.int32)
        self._starts = np.zeros(len(keys) + 1, np.int32)
        self._starts[1:] = np.bincount(sources, minlength=len(keys)).cumsum()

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
            if load_kernel("keypoints._graph_kernel").rings(
                self._starts, self._adjacent, degrees, seen, starts, members, steps
            ):
                return Neighbourhoods(starts, members[: starts[-1]], steps[: starts[-1]])
            room *= 2


def _snake(cells: NDArray) -> NDArray[np.int64]:
    """A distinct number for each (..., 2) cell, rising to and fro along bands of rows."""
    x, y = np.moveaxis(cells.astype(np.int64), -1, 0)
    band, row = y >> 7, y & 127
    return ((band * 4 * _FAR + np.where(band & 1, -x, x)) << 7) + row
