"""The pyramid, scan and overlap kernels against plain NumPy and OpenCV."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contour_localiser.contour.overlap import owners
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.responses import Level
from contour_localiser.evaluation.metrics import iou
from contour_localiser.geometry import polygons
from contour_localiser.kernels import load_kernel
from contour_localiser.scenes import Part, render

scan = load_kernel("contour._scan_kernel")
seeds = st.integers(0, 2**31)


@given(st.integers(16, 70), st.integers(16, 70), seeds)
def test_pyramid_halves_and_takes_sobel_gradients(width, height, seed):
    image = np.random.default_rng(seed).integers(0, 256, (height, width), np.uint8)
    pyramid = Pyramid.of(image)
    blocks = image[: height // 2 * 2, : width // 2 * 2].reshape(height // 2, 2, width // 2, 2)
    assert (pyramid.planes(1)[0] == (blocks.sum(axis=(1, 3)) + 2) // 4).all()
    gradients = pyramid.gradients[: width * height].view(np.int16).reshape(height, width, 2)
    sobel = np.dstack([cv2.Sobel(image, cv2.CV_16S, *order) for order in ((1, 0), (0, 1))])
    assert (gradients[1:-1, 1:-1] == sobel[1:-1, 1:-1]).all()


@given(st.integers(16, 90), seeds)
def test_edges_are_the_pixels_whose_gradient_peaks_across_them(width, seed):
    image = np.random.default_rng(seed).integers(0, 256, (20, width), np.uint8)
    pyramid = Pyramid((width, 20), 0, 0).fill(cv2.GaussianBlur(image, (0, 0), 0.8))
    gx, gy = np.abs(pyramid.gradients[: 20 * width].view(np.int16).reshape(20, width, 2).T).astype(
        int
    )
    size = np.maximum(gx, gy) + np.minimum(gx, gy) // 2
    across, down = (np.maximum(np.roll(size, 1, k), np.roll(size, -1, k) - 1) for k in (0, 1))
    peaks = size > np.maximum(np.where(gx > gy, across, down), int(pyramid.contrast[0] / 2))
    for row, expected in zip(pyramid.edges[0], peaks.T, strict=True):
        assert (row[1 : 1 + row[0]] >> 8).tolist() == np.flatnonzero(expected).tolist()


def test_an_edge_of_colour_alone_is_an_edge():
    image = np.full((32, 32, 3), (200, 90, 60), np.uint8)
    image[:, 16:] = (60, 117, 60)
    assert np.ptp(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)) <= 1
    assert (
        Pyramid.of(image).gradients[: 32 * 32].view(np.int16).reshape(32, 32, 2)[9, 16, 0] == -560
    )


@pytest.mark.parametrize("orientation", range(8))
def test_response_peaks_at_the_edge_and_its_orientation(orientation):
    angle = orientation * np.pi / 8
    across, along = (
        np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * 200
    )
    half_plane = 65.5 + np.array([along, along + across, across - along, -along])
    image = render(
        np.full((128, 128), 60, np.uint8),
        [(half_plane, (190,) * 3)],
        np.random.default_rng(0),
        noise=0,
    )
    level = Level(Pyramid((128, 128), 0, 0).fill(image), 4, 10, (10, 10))
    level.fill(np.empty(level.scratch_size, np.uint64))
    away = (16 + 6 * across / 200).round().astype(int)
    for maps, shrink in ((level.fine.planes & 255, 1), (level.coarse.planes, 2)):
        at_edge = maps[:8, 16 // shrink, 16 // shrink]
        assert at_edge[orientation] == at_edge.max() >= 8
        assert at_edge[(orientation + 4) % 8] == 0
        assert not maps[:8, away[1] // shrink, away[0] // shrink].any()
    assert (level.fine.planes[:8, :-1] >> 8 == level.fine.planes[:8, 1:] & 255).all()


@given(seeds)
def test_scans_sum_the_responses_under_each_shape(seed):
    rng = np.random.default_rng(seed)
    stride, origin = 80, 5 * 80
    flat = rng.integers(0, 11, 4000, np.uint8)
    shapes = rng.integers(-200, 2000, (7, 24), np.int32)
    handicaps = rng.integers(0, 130, 7, np.uint8)
    sums = flat[origin + np.arange(896)[:, None, None] + shapes].sum(axis=-1, dtype=int)
    sums = np.maximum(sums - handicaps, 0)

    scores, winners = np.empty((2, 2, 896), np.uint8)
    scan.scan_everywhere(flat[origin:], shapes, handicaps, scores, winners)
    for group in range(2):
        assert (scores[group] == sums[:, group::2].max(axis=-1)).all()
        assert (winners[group] == sums[:, group::2].argmax(axis=-1)).all()

    best = sorted(scores[:, :800].reshape(2, 10, stride)[..., :70].ravel())[-30:]
    leads = np.zeros((30, 4), np.int32)
    count = scan.pick_leads(scores, winners, stride, 70, 10, 1, leads)
    picked = sums[leads[:count, 1] * stride + leads[:count, 0], leads[:count, 2]]
    assert sorted(picked) == [score for score in best if score]

    pairs = flat + 256 * np.roll(flat, -stride).astype(np.uint16)
    ended = np.pad(shapes, ((0, 0), (0, 1)), constant_values=-(2**31))
    leads, children = np.array([[3, 2, 0, 0]], np.int32), np.array([[3, 1, 4, 5]], np.int32)
    scan.follow_leads(pairs[origin:], stride, ended, handicaps, children, leads)
    x, y, shape, score = leads[0]
    grid = sums[:800].reshape(10, stride, 7)
    assert score == grid[3:7, 5:9, [1, 4, 5]].max() == grid[y, x, shape]


@given(seeds)
def test_outlines_that_share_half_their_area_are_one_instance(seed):
    rng = np.random.default_rng(seed)
    part = Part.named("bracket")
    pair = [
        polygons.resample(part.seen(rng.uniform(0, 70, 2), turn=rng.uniform(0, 360)), 64)
        for _ in range(2)
    ]
    overlap = iou(*pair)
    shared = 2 * overlap / (1 + overlap)
    rings = np.dstack([pair, np.ones((2, 64))]).transpose(0, 2, 1)
    if abs(shared - 0.5) > 0.06:
        assert owners(rings, np.zeros(2)).tolist() == [0, int(shared < 0.5)]
    if shared < 0.8:
        assert owners(rings, np.arange(2)).tolist() == [0, 1]


@pytest.mark.parametrize(("own_edge", "owner"), [(0, 0), (1, 1)])
def test_another_model_needs_edges_of_its_own(own_edge, owner):
    whole = polygons.resample(np.array([[0, 0], [100, 0], [100, 100], [0, 100]]), 64)
    strip = polygons.resample(np.array([[0, 0], [100, 0], [100, 30], [0, 30]]), 64)
    rings = np.dstack([[whole, strip], np.ones((2, 64))])
    rings[1, strip[:, 1] > 29.9, 2] = own_edge
    assert owners(rings.transpose(0, 2, 1), np.arange(2)).tolist() == [0, owner]
