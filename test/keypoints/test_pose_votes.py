import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from contour_localiser.keypoints.codebook import Codebook, build_codebook
from contour_localiser.keypoints.template import Template
from contour_localiser.keypoints.voting import Votes
from contour_localiser.keypoints.window import corrected, corrections


def noise(rng, count):
    return rng.normal(size=(count, 2)) @ [1, 1j]


def test_look_up_in_one_cell_is_exact_and_can_skip_a_picture():
    rng = np.random.default_rng(0)
    words, queries = rng.integers(0, 256, (2, 60, 128), dtype=np.uint8)
    sources = np.arange(60, dtype=np.int32) % 3
    book = Codebook(words, np.int32([0, 60]), words[:1], sources, np.ones((60, 4)))
    gaps = np.abs(queries[:, None].astype(int) - words).sum(axis=2) + 10**6 * (sources == 1)
    _, found = book.nearest(queries, 4, skip=1)
    assert np.array_equal(found.reshape(60, 4), np.argsort(gaps, kind="stable")[:, :4])


def test_a_built_codebook_returns_a_words_own_vote():
    rng = np.random.default_rng(1)
    words, offsets = rng.integers(0, 256, (500, 128), dtype=np.uint8), noise(rng, 500)
    book = build_codebook(words, offsets, np.ones(500, complex), np.zeros(500, int), rng)
    assert book.votes[book.nearest(words, 1)[1], :2] @ [1, 1j] == pytest.approx(offsets, abs=1e-5)


@given(st.integers(0, 1000))
def test_clusters_and_support_among_stray_votes(seed):
    rng = np.random.default_rng(seed)
    centres = np.r_[100 + 2 * noise(rng, 30), 300j + 4 * noise(rng, 20), 300 * noise(rng, 100)]
    poses = np.r_[1j + 0.03 * noise(rng, 30), -2 + 0.06 * noise(rng, 20), noise(rng, 100)]
    votes = Votes(centres, poses, np.ones(150), 80.0)
    at, found = votes.clusters(2)
    assert at == pytest.approx([100, 300j], abs=6)
    assert found == pytest.approx([1j, -2], abs=0.1)
    apart = abs(centres - at[:, None]) ** 2 / 28**2 + abs(poses - found[:, None]) ** 2 / 0.45**2
    expected = np.maximum(1 - apart / abs(found[:, None]) ** 2, 0).sum(axis=1)
    assert votes.support(at, found) == pytest.approx(expected, rel=1e-4)


def test_a_step_is_undone_by_its_correction():
    rng = np.random.default_rng(2)
    start, steps = (noise(rng, 5), noise(rng, 5)), rng.uniform(-0.4, 0.4, (5, 4))
    assert corrections(*start, *corrected(*start, steps, 50), 50) == pytest.approx(steps)


def test_overlapping_and_nested_poses_are_one_instance():
    square = Template(np.array([[-1, -1], [1, -1], [1, 1], [-1, 1.0]]) * 50, np.zeros((0, 4, 2)))
    centres, poses = np.array([0, 20, 10j, 90]), np.array([1, 1, 0.3, 1j])
    shared = square.shared_areas(centres, poses, centres[:1], poses[:1])[:, 0]
    assert shared == pytest.approx([1, 0.8, 0.09, 0.1], abs=0.06)
    assert square.distinct(centres, poses, np.array([3, 2, 1, 4])).tolist() == [3, 0]
