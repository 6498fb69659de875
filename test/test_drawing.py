from dataclasses import replace

import numpy as np
import pytest

from contour_localiser.drawing import COLOURS, overlay, preview
from contour_localiser.finder.results import Detection, Particles
from contour_localiser.geometry import polygons, shapes
from contour_localiser.model.teaching import teach
from contour_localiser.settings import PriorSettings

TAUGHT = polygons.resample(np.array([[-30, -20], [30, -20], [30, 20], [-30, 20]], float), 96)
FRAME = np.zeros((160, 240), np.uint8)


def detection(x, y, stray=0):
    shape = np.array([x, y, 1.1, 0.2, -0.2, 1.1, 0.002, 0])
    particles = Particles(shape[None] + np.eye(8)[1] * stray, np.ones(1), np.zeros(1, np.intp))
    outline = shapes.transform(shape, TAUGHT)
    return Detection("équerre", 0, 0, 0.9, 12.0, shape, outline, True, particles)


def colours_on(picture, points):
    x, y = np.rint(points).astype(int).T
    return picture[y, x]


def test_outlines_have_their_ranks_colours_and_the_frame_is_left_alone():
    found = [detection(60, 90), detection(170, 90)]
    picture = overlay(FRAME, found)
    for one, colour in zip(found, COLOURS, strict=False):
        assert np.median(colours_on(picture, one.outline), axis=0) == pytest.approx(colour, abs=9)
    assert not FRAME.any() and not picture[90, 60].any()
    assert not overlay(FRAME, []).any()


def test_particles_are_drawn_where_their_shapes_put_the_outline():
    found = detection(120, 60, stray=60)
    picture = overlay(FRAME, [found])
    assert colours_on(picture, found.outline + np.array([0, 60])).max(axis=1).min() > 60


@pytest.mark.parametrize("size", [(1, 1), (160, 240, 3)])
def test_any_detection_can_be_drawn_on_any_frame(size):
    none = Particles(np.zeros((0, 8)), np.zeros(0), np.zeros(0, np.intp))
    found = [detection(1e9, -1e9), replace(detection(0, 0), particles=none, closed=False)]
    assert overlay(np.zeros(size, np.uint8), found).shape == (*size[:2], 3)


def test_the_previews_spline_lies_on_the_objects_edge():
    outline = TAUGHT + np.array([100.5, 70.5])
    image = polygons.fill(FRAME.copy(), outline, 100)
    picture = preview(teach(image, outline, prior=PriorSettings(space="translation")))[30:]
    spline = np.argwhere((picture == COLOURS[0]).all(axis=2))
    inside = np.argwhere((picture > 50).all(axis=2) & (np.ptp(picture, axis=2) == 0))
    assert spline.min(axis=0) == pytest.approx(inside.min(axis=0), abs=5)
    assert spline.min(axis=0) + spline.max(axis=0) == pytest.approx(
        inside.min(axis=0) + inside.max(axis=0), abs=2
    )
