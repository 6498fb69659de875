import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contour_localiser.errors import InputError
from contour_localiser.keypoints.boosting import Trees, gentle_boost


def random_bytes(rng, *shape, below=256):
    return rng.integers(0, below, shape, dtype=np.uint8)


@given(st.integers(0, 1000), st.integers(1, 5), st.integers(0, 150))
def test_confidence_is_the_sum_of_the_leaves_reached(seed, depth, count):
    rng, inner = np.random.default_rng(seed), 2**depth - 1
    features, thresholds = random_bytes(rng, 3, inner, below=128), random_bytes(rng, 3, inner)
    trees = Trees(features, thresholds, rng.normal(size=(3, inner + 1)))
    descriptors, expected = random_bytes(rng, count, 128), np.zeros(count)
    for row, tree in np.ndindex(count, 3):
        node = 0
        while node < inner:
            above = descriptors[row, features[tree, node]] > thresholds[tree, node]
            node = 2 * node + 1 + int(above)
        expected[row] += trees.leaves[tree, node - inner]
    assert trees.confidence(descriptors) == pytest.approx(expected, abs=1e-5)


def test_each_round_is_the_weighted_least_squares_stump():
    rng = np.random.default_rng(0)
    x = np.zeros((2000, 128), np.uint8)
    x[:, :3] = random_bytes(rng, 2000, 3)
    y = np.where(x[:, :3] @ [1, 0.6, -0.8] + rng.normal(0, 60, 2000) > 140, 1, -1)
    weights, total = 1 / np.where(y > 0, (y > 0).sum(), (y < 0).sum()), 0
    for _ in range(4):
        splits = [x[:, k] > threshold for k in range(3) for threshold in range(3, 252, 4)]
        stumps = [
            np.where(s, *(np.average(y[side], weights=weights[side]) for side in (s, ~s)))
            for s in splits
        ]
        stump = min(stumps, key=lambda f, weights=weights: weights @ (y - f) ** 2)
        total, weights = total + stump, weights * np.exp(-y * stump)
    assert gentle_boost(x, y > 0, 4).confidence(x) == pytest.approx(total, abs=0.02)


def test_trees_learn_what_stumps_cannot():
    rng = np.random.default_rng(1)
    x = random_bytes(rng, 4000, 128)
    y = (x[:, 5] > 90) ^ (x[:, 9] > 90)
    trees = gentle_boost(x[:3000], y[:3000], 5, depth=2)
    assert ((trees.confidence(x[3000:]) > 0) == y[3000:]).mean() > 0.97


def test_one_class_alone_is_refused():
    with pytest.raises(InputError, match="both"):
        gentle_boost(np.zeros((9, 128), np.uint8), np.ones(9, bool), 1)
