"""GentleBoost (Friedman, Hastie and Tibshirani) with small regression trees on byte descriptors."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError
from contour_localiser.kernels import load_kernel
from contour_localiser.keypoints.features import LENGTH, Bytes
from contour_localiser.keypoints.progress import Progress, counted, silent
from contour_localiser.stored import Stored

_kernel = load_kernel("keypoints._boost_kernel")

_BINS = 64  # Thresholds lie between every fourth byte value.


@dataclass(frozen=True, eq=False)
class Trees(Stored):
    """Complete trees. Node i sends a descriptor to child 2i + 2 if its feature is above the
    threshold, and else to 2i + 1. features, thresholds: (T, L - 1). leaves: (T, L).
    """

    features: Bytes
    thresholds: Bytes
    leaves: NDArray[np.float32]

    def __post_init__(self) -> None:
        count, leaves = self._array("leaves", np.float32, range(1, 5001), range(2, 257))
        self._require(leaves & (leaves - 1) == 0, "a tree is not complete")
        self._array("features", np.uint8, count, leaves - 1)
        self._array("thresholds", np.uint8, count, leaves - 1)
        self._require(self.features.max() < LENGTH, "a feature lies outside the descriptor")

    def confidence(self, descriptors: Bytes) -> NDArray[np.float32]:
        """The sum of the trees for (N, 128) descriptors: about half the log odds of the object."""
        if not len(checked_descriptors(descriptors)):
            return np.zeros(0, np.float32)
        return self._of_columns(cv2.transpose(descriptors))

    def _of_columns(self, columns: NDArray) -> NDArray[np.float32]:
        scores = np.zeros(columns.shape[1], np.float32)
        _kernel.add_scores(columns, self.features, self.thresholds, self.leaves, scores)
        return scores


def checked_descriptors(descriptors: Bytes) -> Bytes:
    """The descriptors as the kernels need them."""
    if descriptors.dtype != np.uint8 or descriptors.shape[1:] != (LENGTH,):
        raise InputError(
            f"descriptors must be (N, {LENGTH}) bytes, got {descriptors.shape} {descriptors.dtype}"
        )
    return np.ascontiguousarray(descriptors)


def gentle_boost(
    descriptors: Bytes,
    positive: NDArray[np.bool_],
    rounds: int,
    *,
    depth: int = 1,
    rate: float = 1.0,
    rng: np.random.Generator | None = None,
    progress: Progress = silent,
) -> Trees:
    """Fit `rounds` trees to labels y = +1 and -1, by least squares with weights exp(-y F).

    The two classes start with equal total weight. `rate` shrinks each tree. With `rng`, a tree
    sees a random part of the examples and features, which is quicker and overfits less.
    """
    descriptors = checked_descriptors(descriptors)
    if len(positive) != len(descriptors) or positive.all() or not positive.any():
        raise InputError("boosting needs keypoints both on the object and off it")
    signs = np.where(positive, 1, -1).astype(np.float32)
    weights = np.where(positive, 1 / positive.sum(), 1 / (~positive).sum()).astype(np.float32)
    rows, columns = np.arange(len(signs), dtype=np.int32), np.arange(LENGTH, dtype=np.int32)
    stride = max(len(signs) // 25_000, 1)
    trees, by_feature = [], cv2.transpose(descriptors)
    for _ in counted(range(rounds), "boosting", progress):
        if rng is not None:
            rows = np.arange(rng.integers(stride), len(signs), stride, dtype=np.int32)
            columns = rng.permutation(LENGTH)[: LENGTH // 4].astype(np.int32)
        weights /= weights.sum()
        features, thresholds, leaves = _grow(descriptors, rows, columns, positive, weights, depth)
        trees.append(Trees(features[None], thresholds[None], rate * leaves[None]))
        weights *= np.exp(-signs * trees[-1]._of_columns(by_feature))
    return Trees(
        np.vstack([tree.features for tree in trees]),
        np.vstack([tree.thresholds for tree in trees]),
        np.vstack([tree.leaves for tree in trees]),
    )


def _grow(
    descriptors: Bytes,
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
    positive: NDArray[np.bool_],
    weights: NDArray[np.float32],
    depth: int,
) -> tuple[Bytes, Bytes, NDArray[np.float32]]:
    """One tree, grown a level at a time from weighted histograms of each class."""
    positive, weights = positive[rows], weights[rows]
    floor = weights.mean()  # A leaf of a few examples stays near 0.
    node = np.zeros(len(rows), np.int32)
    features, thresholds = [], []
    for level in range(depth):
        sums = np.zeros((2 * 2**level, len(columns), _BINS), np.float32)
        _kernel.tally(descriptors, rows, columns, 2 * node + positive, weights, sums)
        below = sums.cumsum(axis=2)
        gain = sum(
            (side[1::2] - side[::2]) ** 2 / (side[1::2] + side[::2] + floor)
            for side in (below, below[..., -1:] - below)
        )
        column, last_bin = np.divmod(np.reshape(gain, (2**level, -1)).argmax(axis=1), _BINS)
        features.append(columns[column].astype(np.uint8))
        thresholds.append((4 * last_bin + 3).astype(np.uint8))
        node = 2 * node + (descriptors[rows, features[-1][node]] > thresholds[-1][node])
    against, support = np.bincount(2 * node + positive, weights, 2 * 2**depth).reshape(-1, 2).T
    leaves = (support - against) / (support + against + floor)
    return np.concatenate(features), np.concatenate(thresholds), leaves.astype(np.float32)
