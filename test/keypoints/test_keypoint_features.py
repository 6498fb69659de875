import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contour_localiser.keypoints.features import quick_keypoints
from contour_localiser.keypoints.scale_space import TONES, ScaleSpace

Y, X = np.mgrid[:129, :129]


def encoded(tones):
    return np.rint(np.interp(tones, TONES, np.arange(256))).astype(np.uint8)


def texture(seed):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=X.shape), (0, 0), 2.5)
    return np.clip(128 + 400 * noise, 0, 255).astype(np.uint8)


@given(st.floats(2.5, 9), st.sampled_from([0.7, 1.0, 1.5]))
def test_a_blob_is_found_at_its_place_and_scale(sigma, zoom):
    image = 100 + 150 * np.exp(-((X - 60.3) ** 2 + (Y - 70.6) ** 2) / (2 * sigma**2))
    places, scales = ScaleSpace(encoded(image), zoom).blobs(1000)
    nearest = np.abs(places - (60.3 + 70.6j)).argmin()
    assert abs(places[nearest] - (60.3 + 70.6j)) < 0.1 * sigma
    # A difference of Gaussians is named by the smaller of the two.
    assert scales[nearest] * 2 ** (1 / 6) == pytest.approx(sigma, rel=0.1)


@given(st.floats(-np.pi, np.pi))
def test_the_orientation_is_the_gradients(angle):
    ramp = np.rint(128 + 1.3 * ((X - 64) * np.cos(angle) + (Y - 64) * np.sin(angle)))
    _, found = ScaleSpace(encoded(ramp)).orientations(np.array([64 + 64j]), np.array([3.0]))
    assert abs(np.angle(np.exp(1j * (found - angle)))).max() < np.radians(2)


def test_histograms_follow_their_definition():
    image, columns, rows, fineness = texture(0), 5, 3, 3
    found = ScaleSpace(image).histograms(np.array([60 + 50j]), np.array([3 + 0j]), 5, 3, 3)[0]
    patch = cv2.GaussianBlur(TONES[image], (7, 7), 0.75**0.5)[45:56, 52:69]
    expected = np.zeros((rows, columns, 8))
    for y, x, row, column, k in np.ndindex(rows * fineness, columns * fineness, rows, columns, 8):
        g = complex(patch[y + 1, x + 2] - patch[y + 1, x], patch[y + 2, x + 1] - patch[y, x + 1])
        share = max(1 - abs((y + 0.5) / fineness - row - 0.5), 0)
        share *= max(1 - abs((x + 0.5) / fineness - column - 0.5), 0)
        lobe = abs(g) * (np.cos(np.angle(g) - k * np.pi / 4) - np.cos(np.pi / 4))
        expected[row, column, k] += share * 2 * max(lobe, 0) / fineness**2
    assert found == pytest.approx(expected, abs=1e-2)


def test_keypoints_turn_with_the_image():
    image = texture(1)
    upright = quick_keypoints(ScaleSpace(image))
    turned = quick_keypoints(ScaleSpace(np.ascontiguousarray(np.rot90(image, -1))))
    gaps = np.abs((upright.places * 1j + 128)[:, None] - turned.places)
    gaps += np.abs((upright.frames * 1j)[:, None] - turned.frames)
    matched = gaps.min(axis=1) < 0.1
    assert matched.mean() > 0.8
    partners = turned.descriptors[gaps.argmin(axis=1)].astype(int)
    assert np.abs(upright.descriptors - partners)[matched].mean() < 1


def test_any_frame_is_sampled_inside_the_image():
    wild = np.array([np.nan, np.inf, -1e30, 1e30j, 0])
    with np.errstate(invalid="ignore"):
        found = ScaleSpace(texture(2)).histograms(wild, wild[::-1], 16, 16, 4)
    assert np.isfinite(found).all()
