"""Keypoints vote for the object's centre, size and angle; dense clusters become candidates."""

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.class_shape import Complexes
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel
from contour_localiser.keypoints.codebook import Codebook
from contour_localiser.keypoints.features import Keypoints

_kernel = load_kernel("keypoints._vote_kernel")

_NEIGHBOURS = 6
_SEEDS, _SPARSEST = 600, 4  # Of more votes than this, every second to fourth may seed a cluster.
_REACH = 0.35  # Votes agree if their centres lie within this share of the object's size,
_TOLERANCE = 0.45  # and their poses within this share of the pose: about 25 degrees.


class Votes:
    """Weighted votes for (centre, pose). size: the root of the object's area at pose 1."""

    def __init__(self, centres: Complexes, poses: Complexes, weights: Floats, size: float) -> None:
        order = np.argsort(centres.real)
        self._centres, self._poses, self._size = centres[order], poses[order], size
        parts = [centres.real, centres.imag, poses.real, poses.imag, weights]
        self._table = np.array([part[order] for part in parts], np.float32)

    def __len__(self) -> int:
        return len(self._centres)

    def support(self, centres: Complexes, poses: Complexes) -> Floats:
        """The weight of the votes that agree with each pose, under an Epanechnikov kernel."""
        return self._densities(*self._queries(centres, poses)).astype(np.float64)

    def crowd(self, centres: Complexes, poses: Complexes) -> Floats:
        """The weight of the votes near each pose's centre, whatever size and angle they claim."""
        queries, spans = self._queries(centres, poses)
        queries[:, -1] = 0
        return self._densities(queries, spans).astype(np.float64)

    def clusters(self, most: int) -> tuple[Complexes, Complexes]:
        """The mean centres and poses of the `most` densest clusters, densest first."""
        found, count = np.zeros((most, 5), np.float32), 0
        if len(self):
            step = min(1 + len(self) // _SEEDS, _SPARSEST)
            seeds = np.arange(0, len(self), step, dtype=np.int32)
            queries = self._queries(self._centres[::step], self._poses[::step])
            order = np.argsort(-self._densities(*queries)).astype(np.int32)
            count = _kernel.modes(self._table, *queries, seeds, order, found)
        x, y, a, b = (found[:count, :4] / found[:count, 4:]).astype(np.float64).T
        return x + 1j * y, a + 1j * b

    def _queries(self, centres: Complexes, poses: Complexes) -> tuple[NDArray, NDArray]:
        scales = np.maximum(np.abs(poses), 1e-6)
        reach = _REACH * self._size * scales
        parts = [centres.real, centres.imag, poses.real, poses.imag]
        queries = np.column_stack([*parts, reach**-2, (_TOLERANCE * scales) ** -2])
        spans = np.searchsorted(
            self._centres.real, centres.real[:, None] + np.outer(reach, [-1, 1])
        )
        return queries.astype(np.float32), spans.astype(np.int32)

    def _densities(self, queries: NDArray, spans: NDArray) -> NDArray[np.float32]:
        density = np.zeros(len(queries), np.float32)
        if len(self):
            _kernel.densities(self._table, queries, spans, density)
        return density


def cast_votes(
    codebook: Codebook, keypoints: Keypoints, weights: Floats, size: float, skip: int = -1
) -> Votes:
    """Each keypoint repeats the votes of its nearest words in its own frame, sharing its weight."""
    voters, words = codebook.nearest(keypoints.descriptors, _NEIGHBOURS, skip)
    offsets, poses = codebook.votes[words].view(np.complex64).T * keypoints.frames[voters]
    return Votes(keypoints.places[voters] + offsets, poses, weights[voters] / _NEIGHBOURS, size)
