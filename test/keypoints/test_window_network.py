import numpy as np
import pytest

from contour_localiser import scenes
from contour_localiser.keypoints.network import Network, _slopes, fit_network
from contour_localiser.keypoints.progress import silent
from contour_localiser.keypoints.scale_space import ScaleSpace
from contour_localiser.keypoints.window import Window


def test_the_slopes_are_those_of_the_log_loss():
    rng = np.random.default_rng(0)
    parts = [rng.normal(size=(5, 3)), rng.normal(size=4)]
    inputs, targets = rng.normal(size=(9, 4)), rng.integers(2, size=9)

    def loss():
        scores = np.maximum(inputs @ parts[0][:4] + parts[0][4], 0) @ parts[1][:3] + parts[1][3]
        return np.mean(np.log1p(np.exp(scores)) - targets * scores)

    for part, slope in zip(parts, _slopes(*parts, inputs, targets), strict=True):
        for index in np.ndindex(part.shape):
            before = loss()
            part[index] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slope[index], abs=1e-4)


def test_it_learns_what_no_linear_score_can():
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], (2000, 2))
    features = (signs.repeat(10, axis=1) + rng.normal(3, 0.5, (2000, 20))).astype(np.float32)
    same = signs[:, 0] == signs[:, 1]
    network = fit_network(features[same][:500], features[~same][:500], (5, 4), rng, silent)
    assert isinstance(network, Network)
    assert ((network.scores(features) > 0) == same).mean() > 0.98


def test_an_averaged_network_scores_a_picture_and_its_mirror_image_alike():
    rng, window = np.random.default_rng(0), Window(9, 10, 12.0, 0.0, 0.0)
    grey = scenes.clutter(rng, (640, 448))[..., 1]
    pose = np.array([319.5 + 220j]), np.array([1 + 0j])
    plain, flipped = (
        window.describe(ScaleSpace(np.ascontiguousarray(each)), *pose)
        for each in (grey, grey[:, ::-1])
    )
    assert np.abs(plain - flipped[:, window.mirrored]).mean() < 0.02
    network = Network(np.float32(rng.normal(size=(721, 5))), np.float32(rng.normal(size=6)))
    mean = (network.scores(plain) + network.scores(plain[:, window.mirrored])) / 2
    assert network.averaged(window.mirrored).scores(plain) == pytest.approx(mean, abs=1e-3)
