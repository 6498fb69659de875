"""What the target looks like just inside its outline, just outside it, and all over."""

import cv2
import numpy as np

from contour_localiser.contour.palette import palette
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.template import Template
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats, from_affine
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("contour._appearance_kernel")

RING = 64
INTERIOR = 128
DEPTHS = (-0.045, -0.13, 0.045, 0.13)  # Of the rings, in radii outward.
POINTS = RING * len(DEPTHS) + INTERIOR
_RING_PIXEL, _INTERIOR_PIXEL = 1 / 40, 1 / 12  # The blur that each is seen with, in sizes.


def interior_points(template: Template, clearance: float) -> Floats:
    """(INTERIOR, 2) points spread evenly over the inside, clear of the outline."""
    outline = template.outline
    low, extent = outline.points.min(axis=0), np.ptp(outline.points, axis=0)
    zoom = 126 / extent.max()
    inside = polygons.fill(np.zeros((130, 130), np.uint8), (outline.points - low) * zoom + 2)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
    clear = depth >= min(clearance * outline.radius * zoom, depth.max() * 0.6)
    # The plastic number's sequence fills a square evenly, however early it is cut off.
    places = (np.arange(1, 20_000)[:, None] * [0.7548776662, 0.5698402910] % 1 * 130).astype(int)
    places = places[clear[places[:, 1], places[:, 0]]]
    return (np.resize(places, (INTERIOR, 2)) - 2) / zoom + low


class Appearance:
    """The taught colours at fixed points of the template.

    taught: (S, 4, POINTS) what those points show when the target is turned by each symmetry.
    """

    def __init__(self, template: Template, picture: Pyramid, centre: Floats) -> None:
        lines, radius = template.lines(RING), template.outline.radius
        rings = [lines[:2] + depth * radius * lines[2:4] for depth in DEPTHS]
        self._rings = np.ascontiguousarray(np.hstack(rings), np.float32)
        self._interior = np.ascontiguousarray(interior_points(template, 0.1).T, np.float32)
        self.coloured = picture.channels == 3
        back = np.linalg.inv(template.symmetries)
        shapes = from_affine(np.dstack([back, np.tile(centre, (len(back), 1))]))
        self.taught = self.sample(picture, shapes, np.full(len(back), radius))
        inside = np.hstack([self.taught[0, :, RING : 2 * RING], self.taught[0, :, -INTERIOR:]])
        self.palettes = {coloured: palette(inside, coloured) for coloured in {False, self.coloured}}

    def sample(self, pyramid: Pyramid, shapes: Floats, sizes: Floats) -> Floats:
        """(N, 4, POINTS) brightness, two opponent colours, and whether the frame holds the point."""
        shapes, sizes = np.ascontiguousarray(shapes, np.float32), np.asarray(sizes, np.float32)
        colours = np.empty((len(shapes), 4, POINTS), np.float32)
        frame = pyramid.pixels, pyramid.table, pyramid.channels
        _kernel.sample(*frame, self._rings, shapes, sizes * _RING_PIXEL, colours)
        _kernel.sample(
            *frame, self._interior, shapes, sizes * _INTERIOR_PIXEL, colours[..., -INTERIOR:]
        )
        return colours

    def turn_odds(self, pyramid: Pyramid, shapes: Floats, sizes: Floats) -> Floats:
        return -self.turn_costs(self.sample(pyramid, shapes, sizes))

    def turn_costs(self, colours: Floats) -> Floats:
        """(N, S) how badly the colours match the taught ones under each symmetry."""
        a, b = colours[:, 0, -INTERIOR:], self.taught[:, 0, -INTERIOR:]
        a, b = ((x - x.mean(axis=1, keepdims=True)) for x in (a, b))
        a, b = (x / np.sqrt((x * x).mean(axis=1, keepdims=True) + 40) for x in (a, b))
        return -6 * a @ b.T / INTERIOR
