import numpy as np
import pytest

from contour_localiser.geometry import polygons
from contour_localiser.geometry.class_shape import learn_shape, to_points
from contour_localiser.geometry.shapes import decompose, transform
from contour_localiser.keypoints.views import View
from contour_localiser.model.class_view import class_view

ANGLES = np.linspace(0, 2 * np.pi, 80, endpoint=False)


@pytest.mark.parametrize("radius", [40, 300])
def test_the_view_keeps_the_class_shapes_mean_modes_and_picture(radius):
    rng = np.random.default_rng(0)
    bends = 1 + 0.2 * np.cos(3 * ANGLES) + rng.normal(0, 0.05, (12, 1)) * np.cos(2 * ANGLES)
    outlines = to_points(radius * (bends * np.exp(1j * ANGLES) + 2 + 2j))
    shape = learn_shape(outlines, modes=1)
    pictures = [
        View(polygons.fill(np.zeros((4 * radius,) * 2, np.uint8), each), [each], placed[None], 0)
        for each, placed in zip(outlines, shape.shapes, strict=True)
    ]
    view, prior, parameters = class_view(shape, pictures)
    template, zoom = view.template, np.ptp(view.outline.points) / np.ptp(shape.mean)
    bent = transform(
        np.r_[0, 0, 1, 0, 0, 1, 0, 0, 2 * template.mode_spreads],
        view.outline.at(parameters),
        template.modes_at(parameters),
    )
    assert bent == pytest.approx(zoom * (shape.mean + 2 * shape.modes[0]), abs=1.5)
    inside = polygons.fill(np.zeros_like(view.picture), view.outline.points + view.centre)
    assert ((view.picture > 127) == (inside > 0)).mean() > 0.98
    low, high = prior.scales((640, 480))
    assert low < np.median(decompose(shape.shapes)[0]) / zoom / 4 < high / 16
    assert prior.rotations[1] == np.pi
