"""Keypoints vote for the object's centre, size and angle; dense clusters become candidates."""

import numpy as np

from contour_localiser.geometry.class_shape import Complexes
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel
from contour_localiser.keypoints.codebook import Codebook
from contour_localiser.keypoints.features import Keypoints

_NEIGHBOURS = 4
_REACH = 0.35  # Votes agree if their centres lie within this share of the object's size,
_TOLERANCE = 0.45  # and their poses within this share of the pose: about 25 degrees.


def cast_votes(
    codebook: Codebook, keypoints: Keypoints, weights: Floats, skip: int = -1
) -> tuple[Complexes, Complexes, Floats]:
    """Each keypoint repeats its nearest words' votes in its own frame: centres, poses, weights."""
    voters, words = codebook.nearest(keypoints.descriptors, _NEIGHBOURS, skip)
    offsets, poses = codebook.votes[words].view(np.complex64).T * keypoints.frames[voters]
    return keypoints.places[voters] + offsets, poses, weights[voters] / _NEIGHBOURS


def cluster_votes(
    centres: Complexes, poses: Complexes, weights: Floats, size: float, most: int
) -> tuple[Complexes, Complexes, Floats]:
    """The `most` densest clusters, densest first: centres, poses and support in keypoints.

    size: the root of the object's area at pose 1, in pixels.
    """
    found = np.zeros((most, 5), np.float32)
    usable = np.flatnonzero((weights > 1e-6) & (np.abs(poses) > 1e-6) & (np.abs(poses) < 1e6))
    count = 0
    if len(usable):
        order = usable[np.argsort(centres.real[usable])]
        centres, poses = centres[order], poses[order]
        table = np.array(
            [centres.real, centres.imag, poses.real, poses.imag, weights[order]], np.float32
        )
        reach = _REACH * size * np.abs(poses)
        spans = np.searchsorted(centres.real, centres.real[:, None] + reach[:, None] * [-1, 1])
        count = load_kernel("keypoints._vote_kernel").modes(
            table, spans.astype(np.int32), _REACH * size, _TOLERANCE, table[4].copy(), found
        )
    x, y, a, b, support = found[:count].astype(np.float64).T
    return x + 1j * y, a + 1j * b, support
