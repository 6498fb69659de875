"""Build a model from one picture."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.contour import fitting
from contour_localiser.contour.cover import cover_prior
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.template import LINES, Template
from contour_localiser.errors import InputError
from contour_localiser.geometry.plane import Plane
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.spline import fit_outline
from contour_localiser.geometry.symmetry import symmetries
from contour_localiser.images import Image, as_image
from contour_localiser.model.model import Model, check_name
from contour_localiser.model.segmentation import given_outline
from contour_localiser.model.view import LEAST_SIDE, View
from contour_localiser.settings import PriorSettings

_LOOKS = [
    fitting.Schedule(LINES, fitting.Step(size, reach, 0, smooth=True))
    for size, reach in ((48, 5), (150, 2))
]
_RUN = 4  # Lines on each side that must agree on an offset.
_DEAD_ZONE = 0.3  # px
_MARGIN = 0.5  # Of the stored picture around the outline, in radii.


def teach(
    image: Image,
    outline: ArrayLike | None = None,
    *,
    mask: ArrayLike | None = None,
    box: ArrayLike | None = None,
    closed: bool = True,
    name: str = "target",
    width: float | None = None,
    prior: PriorSettings | None = None,
) -> Model:
    """Learn a target from a picture and one of its outline, its mask, or a box round it.

    outline: (P, 2) x, y with pixel centres at integers; an open curve if `closed` is false.
    mask: (H, W), not zero on the object. Its largest region is taken.
    box: x, y, width, height. The object inside is cut from its background.
    width: the outline's extent along x in metres, if the picture faces the object.
    """
    image = as_image(image)
    check_name(name)
    if width is not None and not 0 < width < math.inf:
        raise InputError(f"width must be a positive number of metres, got {width}")
    outline = given_outline(image, outline, mask, box)
    known = Prior(prior or PriorSettings(), (image.shape[1], image.shape[0]))
    return Model(
        name, (teach_view(image, outline, closed, known),), known, Plane(width) if width else None
    )


def teach_view(image: Image, polygon: ArrayLike, closed: bool, prior: Prior) -> View:
    """One view of a target, from its outline in an image."""
    outline, centroid = fit_outline(polygon, closed)
    size = np.array(image.shape[1::-1])
    points = outline.sample(LINES)[0] + centroid
    off = ((points < -2) | (points > size + 1)).any(axis=1).mean()
    if off > 0.25:
        raise InputError(f"{off:.0%} of the outline lies off the {size[0]}x{size[1]} image")
    margin = _MARGIN * outline.radius + 24
    left, top = np.clip(points.min(axis=0) - margin, 0, size).astype(int)
    right, bottom = np.clip(points.max(axis=0) + margin, 0, size).astype(int)
    picture, centre = image[top:bottom, left:right].copy(), centroid - (left, top)
    if min(picture.shape[:2]) < LEAST_SIDE:
        raise InputError(f"the {size[0]}x{size[1]} image is too small to teach from")

    template, edge_share = _on_edges(Template(outline, *symmetries(outline)), picture, centre)
    cover = cover_prior(outline, prior, template.symmetries)
    return View(template, cover, picture, centre, edge_share)


def _on_edges(template: Template, picture: Image, centre: Floats) -> tuple[Template, float]:
    """The template with its lines moved onto the picture's edges, and the share that has any.

    A drawn outline is a pixel or two off. Matching the real edges, and reporting the outline as
    drawn, keeps that error out of every fit.
    """
    pyramid = Pyramid.of(picture)
    for look in _LOOKS:
        lines = fitting.look_at(template, pyramid, centre, look).lines[0]
        clear = (lines[fitting.STRENGTH] > 0.4) & (lines[fitting.SEEN] > 0)
        found = np.where(clear, lines[fitting.OFFSET], 0) + template.offsets
        # Edges well outside are the background's, and the median ignores a stray one.
        found[found > 1.5 + 0.015 * template.outline.radius] = 0
        offsets = np.median([np.roll(found, shift) for shift in range(-_RUN, _RUN + 1)], axis=0)
        template = replace(template, offsets=offsets)
    # The dead zone keeps noise off an outline that was accurate.
    offsets = offsets * np.clip(np.abs(offsets) / _DEAD_ZONE - 1, 0, 1)
    return replace(template, offsets=offsets), float(clear.mean())
