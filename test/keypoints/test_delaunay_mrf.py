import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path
from scipy.spatial import ConvexHull, Delaunay
from scipy.stats import norm

from contour_localiser.geometry.class_shape import to_points
from contour_localiser.keypoints import masks, mrf
from contour_localiser.keypoints.graph import Graph
from contour_localiser.keypoints.mean_field import fit_mean_field

seeds = st.integers(0, 1000)


def scatter(rng, count=40):
    return rng.integers(0, 2000, (count, 2)) @ [0.25, 0.25j]


def hops(graph):
    edges = np.zeros((len(graph), len(graph)))
    edges[graph.triangles, np.roll(graph.triangles, 1, axis=1)] = 1
    return shortest_path(edges, directed=False)


@given(seeds)
def test_the_triangulation_is_delaunays(seed):
    graph = Graph(scatter(np.random.default_rng(seed)))
    expected = Delaunay(to_points(graph.places)).simplices
    assert set(map(frozenset, graph.triangles)) == set(map(frozenset, expected))


@given(seeds, st.integers(2, 12), st.sampled_from([1, 1000]))
def test_points_on_common_lines_and_circles_tile_their_hull(seed, side, step):
    rng = np.random.default_rng(seed)
    places = step * np.r_[0, 1, 1j, rng.integers(0, side, (30, 2)) @ [1, 1j]]
    graph = Graph(places)
    a, b, c = graph.places[graph.triangles].T
    areas = ((b - a).conj() * (c - a)).imag / 2
    assert (areas > 0).all()
    assert areas.sum() == pytest.approx(ConvexHull(to_points(places)).volume)
    centres = a + (abs(c - a) ** 2 * (b - a) - abs(b - a) ** 2 * (c - a)) * 1j / (4 * areas)
    assert (abs(places[:, None] - centres) > abs(a - centres) * (1 - 1e-9)).all()


@given(seeds)
def test_neighbourhoods_reach_each_sites_own_degree(seed):
    rng = np.random.default_rng(seed)
    graph = Graph(scatter(rng))
    degrees, distance = rng.integers(0, 5, len(graph)), hops(graph)
    near, found = graph.neighbourhoods(degrees), np.zeros_like(distance)
    np.add.at(found, (near.owners, near.members), near.steps)
    assert np.array_equal(found, np.where(distance <= degrees[:, None], distance, 0))


@pytest.mark.parametrize("places", [[], [1], [5 + 5j] * 4, [0, 1 + 1j, 2 + 2j, 7 + 7j]])
def test_degenerate_places_have_no_triangles_and_keep_their_own_labels(places):
    graph = Graph(np.array(places, complex))
    assert len(graph.triangles) == 0
    energies = mrf.log_sigmoid_energies(graph.at_sites(np.ones(len(places))))
    start = np.zeros(len(graph), bool)
    labels = mrf.Field(graph, 3).icm(energies, start, alpha=20, ratio=2, sweeps=1, in_place=True)
    assert labels[graph.site].tolist() == [True] * len(places)


def test_likelihoods_are_equations_3_and_4():
    c = np.linspace(-4, 4, 9)
    sigmoids = np.column_stack([1 / (1 + np.exp(c)), 1 / (1 + np.exp(-c))])
    assert np.exp(-mrf.log_sigmoid_energies(c)) == pytest.approx(sigmoids)
    means, deviations = np.array([-1.0, 0.5]), np.array([0.7, 1.2])
    gaussians = norm.pdf(c[:, None], means, deviations)
    assert np.exp(-mrf.bi_gaussian_energies(c, means, deviations)) == pytest.approx(gaussians)


@given(seeds, st.integers(1, 3), st.sampled_from([0, 0.1, 20]), st.booleans())
def test_icm_minimises_equation_6_at_each_site(seed, degree, alpha, in_place):
    rng = np.random.default_rng(seed)
    graph = Graph(scatter(rng))
    energies, start = rng.random((len(graph), 2)), rng.random(len(graph)) < 0.3
    distance, labels = hops(graph), start.copy()
    for _ in range(2):
        seen = labels if in_place else labels.copy()
        for k in range(len(graph)):
            near = (distance[k] > 0) & (distance[k] <= degree)
            weights = 1 + 1 / np.maximum(abs(graph.places[near] - graph.places[k]), 1)
            negative, positive = (
                factor * (energies[k, label] + alpha * weights @ (seen[near] != label))
                for label, factor in enumerate([2, 1])
            )
            labels[k] = positive < negative
    field = mrf.Field(graph, degree)
    found = field.icm(energies, start, alpha=alpha, ratio=2, sweeps=2, in_place=in_place)
    assert np.array_equal(found, labels)


def test_mean_field_cleans_noisy_labels_at_any_scale():
    rng = np.random.default_rng(0)
    places = [scatter(rng, 600) for _ in range(4)]
    truths = [abs(each - (250 + 250j)) < 130 for each in places]
    noisy = [0.5 * (truth - 0.5) + rng.normal(0, 0.4, 600) for truth in truths]
    field = fit_mean_field([Graph(each) for each in places[1:]], noisy[1:], truths[1:])
    beliefs = field.beliefs(Graph(places[0]), noisy[0])
    assert ((noisy[0] > 0) == truths[0]).mean() < 0.8
    assert ((beliefs > 0.5) == truths[0]).mean() > 0.92
    assert field.beliefs(Graph(places[0] * 3), noisy[0]) == pytest.approx(beliefs, abs=0.02)


def test_one_gaussian_gives_the_disc_of_its_threshold():
    size = (203, 150)
    field = masks.gaussian_sum(np.array([90 + 70j]), np.array([900.0]), np.ones(1), size, 4)
    y, x = np.mgrid[:150, :203]
    disc = np.exp(-((x - 90) ** 2 + (y - 70) ** 2) / 1800) > 0.6
    assert masks.mask_iou(masks.mask_above(field, 0.6, size, 4), disc) > 0.98
    threshold, iou = masks.best_threshold([field], [masks.at_cells(disc, 4)])
    assert threshold == pytest.approx(0.6, abs=0.05)
    assert iou > 0.85
