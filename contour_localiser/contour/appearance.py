"""What the target looks like just inside its outline, just outside it, and all over."""

from dataclasses import dataclass

import cv2
import numpy as np

from contour_localiser.contour.palette import maybe_tinted, palette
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
_INSIDE = np.r_[0 : 2 * RING, 4 * RING : POINTS]
_INDEPENDENT = 16  # How many independent measurements the points amount to.
_TINT_STEPS = 12  # A palette is kept for each tint, rounded to one over this.
_TONE_NOISE = 0.15  # The mean square difference that lighting and noise explain.


def interior_points(template: Template, clearance: float) -> Floats:
    """(INTERIOR, 2) points spread evenly over the inside, `clearance` radii from the outline."""
    outline = template.outline
    low, extent = outline.points.min(axis=0), np.ptp(outline.points, axis=0)
    zoom = 126 / extent.max()
    inside = polygons.fill(np.zeros((130, 130), np.uint8), (outline.points - low) * zoom + 2)
    depth = cv2.distanceTransform(inside, cv2.DIST_L2, 3)
    clear = depth >= min(clearance * outline.radius * zoom, depth.max() * 0.6)
    # The plastic number's sequence fills a square evenly, however early it is cut off.
    places = (np.arange(1, 8000)[:, None] * [0.7548776662, 0.5698402910] % 1 * 130).astype(int)
    places = places[clear[places[:, 1], places[:, 0]]]
    return (np.resize(places, (INTERIOR, 2)) - 2) / zoom + low


def to_tones(colours: Floats, coloured: bool) -> Floats:
    """Turn sampled colours, in place, into lightness and two hues, 0 unless `coloured`."""
    _kernel.tones(colours, coloured)
    return colours


@dataclass(frozen=True, eq=False)
class _Matching:
    """Compares tones with those taught under each symmetry, by a weighted mean square."""

    weights: Floats
    mean: Floats
    taught: Floats
    energy: Floats

    @classmethod
    def of(cls, tones: Floats, outside: float) -> "_Matching":
        share = np.full(POINTS, outside, np.float32)
        share[_INSIDE] = 1
        share /= share.sum()
        weights = np.outer(np.array([1, 100, 100, 0], np.float32), share).ravel()
        mean = np.outer(np.array([1, 0, 0, 0], np.float32), share).ravel()
        taught = tones.reshape(len(tones), -1).copy()
        taught[:, :POINTS] -= (taught @ mean)[:, None]
        return cls(weights, mean, 2 * (taught * weights).T, taught**2 @ weights + _TONE_NOISE)

    def log_odds(self, tones: Floats) -> Floats:
        """The likelihood of Gaussian errors whose variance, like the overall light, is unknown."""
        flat = tones.reshape(len(tones), 4 * POINTS)
        own = flat**2 @ self.weights - (flat @ self.mean) ** 2
        squares = own[:, None] - flat @ self.taught + self.energy
        return -_INDEPENDENT / 2 * np.log(np.maximum(squares, _TONE_NOISE))


class Appearance:
    """The taught colours at fixed points of the template.

    taught: (S, 4, POINTS) what those points show when the target is turned by each symmetry.
    tones: the unturned tones, with and without colour.
    """

    def __init__(self, template: Template, picture: Pyramid, centre: Floats) -> None:
        lines, radius = template.lines(RING), template.outline.radius
        rings = [lines[:2] + depth * radius * lines[2:4] for depth in DEPTHS]
        self._rings = np.ascontiguousarray(np.hstack(rings), np.float32)
        self._interior = np.ascontiguousarray(interior_points(template, 0.1).T, np.float32)
        gaps = np.linalg.norm(self._interior[:, :, None] - lines[:2, None], axis=0)
        self.nearest = np.r_[np.tile(np.arange(RING), len(DEPTHS)), gaps.argmin(axis=1)]
        self.nearest = self.nearest.astype(np.uint8)
        self.coloured = picture.channels == 3
        back = np.linalg.inv(template.symmetries)
        shapes = from_affine(np.dstack([back, np.tile(centre, (len(back), 1))]))
        self.taught = self.sample(picture, shapes, np.full(len(back), radius))
        self._palettes, self.tones, self._matchings = {}, {}, {}
        for coloured in {False, self.coloured}:
            self._palettes[coloured] = palette(self.taught[0][:, _INSIDE[RING:]], coloured)
            tones = to_tones(self.taught.copy(), coloured)
            self.tones[coloured] = tones[0]
            self._matchings[coloured] = _Matching.of(tones, 0), _Matching.of(tones, 0.4)
        self._tinted: dict[tuple[float, ...], Floats] = {}

    def in_colour(self, pyramid: Pyramid) -> bool:
        """Whether both the taught picture and this frame have colour."""
        return self.coloured and pyramid.channels == 3

    def palette_in(self, pyramid: Pyramid) -> Floats:
        """The target's palette in this frame, whose tint may be that of the light."""
        if not self.in_colour(pyramid):
            return self._palettes[False]
        tint = tuple(round(_TINT_STEPS * hue) / _TINT_STEPS for hue in pyramid.tint)
        if tint not in self._tinted:
            self._tinted[tint] = maybe_tinted(self._palettes[True], *tint)
        return self._tinted[tint]

    def sample(self, pyramid: Pyramid, shapes: Floats, sizes: Floats) -> Floats:
        """(N, 4, POINTS) brightness, two opponent colours, and whether the point is in view."""
        shapes, sizes = np.ascontiguousarray(shapes, np.float32), np.asarray(sizes, np.float32)
        colours = np.empty((len(shapes), 4, POINTS), np.float32)
        frame = pyramid.pixels, pyramid.table, pyramid.channels
        _kernel.sample(*frame, self._rings, shapes, sizes, _RING_PIXEL, colours)
        _kernel.sample(
            *frame, self._interior, shapes, sizes, _INTERIOR_PIXEL, colours[..., -INTERIOR:]
        )
        return colours

    def turn_odds(
        self, pyramid: Pyramid, shapes: Floats, sizes: Floats, context: bool = False
    ) -> Floats:
        """(N, S) the log odds of each shape under each symmetry, up to a constant for each shape.

        context: whether the surroundings count too. They make a better guess, but prove nothing.
        """
        coloured = self.in_colour(pyramid)
        tones = to_tones(self.sample(pyramid, shapes, sizes), coloured)
        return self._matchings[coloured][context].log_odds(tones)


def frame_tones(pyramid: Pyramid, coloured: bool) -> Floats:
    """(4, 96) the tones on a grid over the whole frame."""
    width, height = pyramid.size
    shape = np.array([[0, 0, width, 0, 0, height, 0, 0]], np.float32)
    colours = np.empty((1, 4, _GRID.shape[1]), np.float32)
    frame = pyramid.pixels, pyramid.table, pyramid.channels
    _kernel.sample(*frame, _GRID, shape, shape[:, 2], 1 / 80, colours)
    return to_tones(colours, coloured)[0]


_GRID = ((np.mgrid[:12, :8].reshape(2, -1) + 0.5) / [[12], [8]]).astype(np.float32)
