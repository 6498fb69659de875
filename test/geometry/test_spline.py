import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline

from contour_localiser.errors import InputError
from contour_localiser.geometry import polygons
from contour_localiser.geometry.spline import fit_outline
from contour_localiser.geometry.symmetry import ROUND, symmetries
from contour_localiser.scenes import PART_NAMES, Part

SQUARE = np.array([[10, 10], [110, 10], [110, 110], [10, 110]], float)


def ring(count, radii=(60, 60)):
    angle = np.arange(count) * 2 * np.pi / count
    return np.column_stack([np.cos(angle), np.sin(angle)]) * radii + 100


@pytest.mark.parametrize("name", PART_NAMES)
def test_spline_follows_the_polygon_with_its_corners(name):
    polygon = Part.named(name).outline + (200, 150)
    outline, centroid = fit_outline(polygon)
    assert centroid == pytest.approx((200, 150), abs=1e-3)
    assert polygons.distances(polygon, outline.points + centroid).max() < 0.3
    assert polygons.distances(outline.sample(500)[0] + centroid, polygon).max() < 0.2


def test_open_spline_is_the_b_spline_of_its_knots():
    outline, _ = fit_outline(ring(40)[20:], closed=False)
    knots = np.concatenate([[0, 0], outline.knots, outline.knots[[-1, -1]]])
    at = np.linspace(0, knots[-1], 50)
    assert outline.at(at) == pytest.approx(BSpline(knots, outline.control_points, 2)(at))


@given(st.integers(3, 60), st.booleans(), st.integers(0, 2**31))
def test_normals_point_outward_whichever_way_it_was_drawn(count, reverse, seed):
    polygon = ring(count, np.random.default_rng(seed).uniform(20, 90, 2))
    outline, _ = fit_outline(polygon[::-1] if reverse else polygon)
    points, normals = outline.sample(64)
    assert np.hypot(*normals.T) == pytest.approx(1)
    assert ((points * normals).sum(axis=1) > 0).all()


def test_repeated_points_and_opencv_contours_change_nothing():
    plain = fit_outline(SQUARE)[0].points
    assert fit_outline(SQUARE[[0, 1, 1, 2, 3, 0]])[0].radius == pytest.approx(
        fit_outline(SQUARE)[0].radius
    )
    assert fit_outline(SQUARE[:, None].astype(np.int32))[0].points == pytest.approx(plain)


def test_a_slip_of_the_hand_is_not_a_crossing():
    looped = [[10, 10], [60, 10], [62, 8], [58, 8], [61, 11], [110, 10], [110, 110], [10, 110]]
    assert fit_outline(looped)[1] == pytest.approx((60, 60), abs=0.5)


@pytest.mark.parametrize(
    ("points", "reason"),
    [
        ([], "empty"),
        (SQUARE[:2], "3 different points"),
        ([[5, 5]] * 9, "3 different points"),
        (SQUARE[[0, 2, 1, 3]], "crosses itself near \\(60, 60\\)"),
        ([[0, 0], [50, 50], [100, 100]], "too small or thin"),
        (SQUARE / 50, "too small or thin"),
        (SQUARE * [1, np.nan], "not a finite position"),
        (np.ones((5, 3)), "shape"),
        ([["a", "b"]], "list of"),
        (ring(100_001), "limit is 100000"),
    ],
)
def test_bad_outlines_are_refused_by_name(points, reason):
    with pytest.raises(InputError, match=reason):
        fit_outline(points)


@pytest.mark.parametrize(
    ("polygon", "order"),
    [
        (ring(200), ROUND),
        (ring(200, (80, 30)), ROUND),
        (ring(6), 6),
        (SQUARE @ [[1, 0], [0.4, 0.5]], 4),
        (ring(3, (80, 40)), 3),
        (Part.named("bracket").outline, 1),
    ],
)
def test_symmetries_keep_the_outline(polygon, order):
    outline, _ = fit_outline(polygon)
    maps, exact = symmetries(outline)
    assert exact.sum() == order
    assert maps[0] == pytest.approx(np.eye(2))
    for linear in maps[exact]:
        assert polygons.distances(outline.points @ linear.T, outline.points).max() < 0.5


@given(st.integers(0, 2**31))
def test_fill_paints_the_pixels_whose_centres_are_inside(seed):
    rng = np.random.default_rng(seed)
    polygon = ring(100, rng.uniform(30, 80, 2)) + rng.random(2)
    mask = polygons.fill(np.zeros((200, 200), np.uint8), polygon)
    assert np.count_nonzero(mask) == pytest.approx(polygons.signed_area(polygon), rel=0.01)
    moments = cv2.moments(mask)
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    assert centre == pytest.approx(polygon.mean(axis=0), abs=0.2)
