import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contour_localiser.errors import InputError
from contour_localiser.geometry import polygons
from contour_localiser.geometry.class_shape import learn_shape, size_of, to_complex, to_points
from contour_localiser.geometry.shapes import decompose, transform

BOOT = np.array([[0, 0], [40, 0], [40, 60], [100, 60], [100, 100], [0, 100]], float)


def placed(points, pose, centre=200 + 150j):
    return to_points(to_complex(points) * pose + centre)


def misfit(shape, outlines):
    fitted = transform(shape.shapes, shape.mean, shape.modes)
    return max(polygons.distances(a, b).mean() for a, b in zip(fitted, outlines, strict=True))


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_poses_are_found_whatever_the_angle_start_and_direction(seed):
    rng = np.random.default_rng(seed)
    poses = rng.uniform(0.7, 1.5, 8) * np.exp(2j * np.pi * rng.random(8))
    outlines = [np.roll(placed(BOOT, pose), k, 0)[:: (-1) ** k] for k, pose in enumerate(poses)]
    shape = learn_shape(outlines)
    scale, rotation, _ = decompose(shape.shapes)
    relative = scale * np.exp(1j * rotation) / poses
    assert np.abs(relative / relative[0] - 1).max() < 0.05
    assert misfit(shape, outlines) < 1
    assert size_of(shape.mean) == pytest.approx(size_of(BOOT) * np.median(abs(poses)), rel=0.03)


def test_boxes_stay_upright_and_their_first_mode_is_the_aspect():
    widths = np.linspace(80, 120, 9)
    boxes = [np.array([[0, 0], [w, 0], [w, 90], [0, 90]]) for w in widths]
    shape = learn_shape(boxes)
    assert np.abs(decompose(shape.shapes)[1]).max() < 0.02
    assert abs(np.corrcoef(shape.shapes[:, 8], widths)[0, 1]) > 0.99
    assert shape.shapes[:, 8].std() == pytest.approx(1, abs=0.01)
    assert misfit(shape, boxes) < 1


def test_given_correspondence_tells_the_angle_of_a_circle():
    circle = to_points(50 * np.exp(2j * np.pi * np.arange(40) / 40))
    angles = np.array([0, 1.0, -2.0])
    shape = learn_shape([placed(circle, np.exp(1j * a)) for a in angles], corresponding=True)
    assert decompose(shape.shapes)[1] == pytest.approx(angles, abs=1e-9)
    assert shape.modes.shape == (0, 40, 2)
    assert shape.mean == pytest.approx(circle, abs=1e-9)


@pytest.mark.parametrize("bad", [BOOT[:2], BOOT * np.nan, BOOT * [1, 0]])
def test_an_outline_without_area_is_named(bad):
    with pytest.raises(InputError, match="example 2"):
        learn_shape([BOOT, bad])
