"""A class's view and prior: its mean outline, deformations and picture, in the contour's terms."""

from collections.abc import Sequence

import numpy as np

from contour_localiser.contour.cover import cover_prior
from contour_localiser.contour.template import LINES, Template
from contour_localiser.geometry.class_shape import ClassShape, size_of, to_complex
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.shapes import Floats, decompose
from contour_localiser.geometry.spline import Outline, fit_outline
from contour_localiser.keypoints.views import View as Picture
from contour_localiser.keypoints.views import mean_picture
from contour_localiser.model.view import View
from contour_localiser.settings import PriorSettings

_LARGEST = 250.0  # px, the root of the mean outline's area.
_SCALE_MARGIN = 8.0  # The prior reaches this factor beyond the examples' scales.
_TILT = 35.0  # Degrees: about as far as keypoints are still recognised.
_MARGIN = 0.3  # Of the mean picture around the outline, in sizes.


def class_view(shape: ClassShape, pictures: Sequence[Picture]) -> tuple[View, Prior, Floats]:
    """The view, the prior, and where each point of the mean lies on the view's outline."""
    zoom = min(_LARGEST / size_of(shape.mean), 1.0)
    outline, centroid = fit_outline(zoom * shape.mean)
    parameters = _nearest_parameters(outline, zoom * shape.mean - centroid)
    at, length = outline.spaced(LINES), outline.knots[-1]
    modes = np.zeros((len(shape.modes), LINES, 2))
    for mode, axis in np.ndindex(len(modes), 2):
        moves = zoom * shape.modes[mode, :, axis]
        modes[mode, :, axis] = np.interp(at, parameters, moves, period=length)
    spreads = np.sqrt((modes**2).sum(axis=2).mean(axis=1)) / outline.radius
    template = Template(
        outline,
        np.eye(2)[None],
        np.ones(1, bool),
        modes=modes / spreads[:, None, None],
        mode_spreads=spreads,
    )
    margin = _MARGIN * zoom * size_of(shape.mean) + 4
    centre = margin - zoom * shape.mean.min(axis=0)
    picture = mean_picture(pictures, zoom, centre, zoom * np.ptp(shape.mean, axis=0) + 2 * margin)
    low, high = np.quantile(decompose(shape.shapes)[0] / zoom, [0.05, 0.95])
    settings = PriorSettings(
        space="affine",
        max_tilt=_TILT,
        min_scale=min(low, 1) / _SCALE_MARGIN,
        max_scale=min(high * _SCALE_MARGIN, 100),
    )
    prior = Prior(settings, (picture.shape[1], picture.shape[0]))
    cover = cover_prior(outline, prior, template.symmetries)
    return View(template, cover, picture, centre + centroid, 1.0), prior, parameters


def _nearest_parameters(outline: Outline, points: Floats) -> Floats:
    dense = outline.spaced(2048)
    gaps = np.abs(to_complex(points)[:, None] - to_complex(outline.at(dense)))
    return dense[gaps.argmin(axis=1)]
