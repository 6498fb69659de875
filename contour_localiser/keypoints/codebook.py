"""Training keypoints that remember where their object was, and a quick look-up among them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.class_shape import Complexes
from contour_localiser.kernels import load_kernel
from contour_localiser.keypoints.boosting import checked_descriptors
from contour_localiser.keypoints.features import LENGTH, Bytes
from contour_localiser.stored import Stored

_kernel = load_kernel("keypoints._vote_kernel")

MAX_WORDS = 60_000
_PROBES = 3


@dataclass(frozen=True, eq=False)
class Codebook(Stored):
    """words: (W, 128) descriptors, sorted into cells; cell c is words[starts[c]:starts[c + 1]].

    centres: (C, 128) the cells' means. sources: (W,) the picture that each word came from.
    votes: (W, 4) the object's offset and pose, each complex and divided by the keypoint's frame.
    """

    words: Bytes
    starts: NDArray[np.int32]
    centres: Bytes
    sources: NDArray[np.int32]
    votes: NDArray[np.float32]

    def __post_init__(self) -> None:
        words, _ = self._array("words", np.uint8, range(1, MAX_WORDS + 1), LENGTH)
        cells, _ = self._array("centres", np.uint8, range(1, 1025), LENGTH)
        self._array("starts", np.int32, cells + 1)
        self._array("sources", np.int32, words)
        self._array("votes", np.float32, words, 4)
        ordered = (np.diff(self.starts) >= 0).all()
        self._require(ordered and self.starts[0] == 0 and self.starts[-1] == words, "bad cells")
        self._require(np.hypot(*self.votes[:, 2:].T).min() > 1e-6, "a vote has no size")

    def nearest(
        self, descriptors: Bytes, count: int, skip: int = -1
    ) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
        """Up to `count` near words for each descriptor, as pairs (descriptor, word).

        Words from the picture `skip` are passed over, so that training meets it as a new one.
        """
        descriptors = checked_descriptors(descriptors)
        cells = _nearest_cells(descriptors, self.centres, min(_PROBES, len(self.centres)))
        order = np.argsort(cells, axis=None)  # So that each cell's words are fetched once.
        asked = cells.ravel()[order]
        visits = order // cells.shape[1], self.starts[asked], self.starts[asked + 1]
        best = _search(descriptors, self.words, visits, max(count, 1), self.sources, skip)
        return np.nonzero(best >= 0)[0], best[best >= 0]


def build_codebook(
    descriptors: Bytes,
    offsets: Complexes,
    poses: Complexes,
    sources: NDArray[np.integer],
    rng: np.random.Generator,
) -> Codebook:
    """Sort at most MAX_WORDS of the keypoints into cells by k-means."""
    kept = rng.permutation(len(descriptors))[:MAX_WORDS]
    sample = descriptors[kept[:20_000]]
    centres = sample[: int(1.5 * len(kept) ** 0.5)].copy()
    for _ in range(5):
        cell = _nearest_cells(sample, centres, 1)[:, 0]
        for index in np.unique(cell):
            centres[index] = np.rint(sample[cell == index].mean(axis=0))
    cell = _nearest_cells(descriptors[kept], centres, 1)[:, 0]
    kept = kept[np.argsort(cell, kind="stable")]
    starts = np.concatenate([[0], np.bincount(cell, minlength=len(centres)).cumsum()])
    votes = np.column_stack([offsets[kept], poses[kept]]).astype(np.complex64).view(np.float32)
    return Codebook(
        descriptors[kept], starts.astype(np.int32), centres, sources[kept].astype(np.int32), votes
    )


def _search(
    descriptors: Bytes, words: Bytes, visits: tuple, count: int, sources: NDArray, skip: int
) -> NDArray[np.int32]:
    """(N, count) each descriptor's nearest words, or -1.

    visits: columns of a descriptor's number, and the start and end of some words to search.
    """
    table = np.empty((len(visits[0]), 3), np.int32)
    table[:, 0], table[:, 1], table[:, 2] = visits
    best = np.full((len(descriptors), count), -1, np.int32)
    gaps = np.full_like(best, 255 * LENGTH + 1)
    _kernel.nearest(descriptors, words, table, sources, skip, best, gaps)
    return best


def _nearest_cells(descriptors: Bytes, centres: Bytes, count: int) -> NDArray[np.int32]:
    visits = np.arange(len(descriptors)), 0, len(centres)
    return _search(descriptors, centres, visits, count, np.zeros(1, np.int32), -1)
