"""One side of a target: its outline, its picture, and the shapes that the search tries."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contour_localiser.contour import discriminant, fitting
from contour_localiser.contour.appearance import Appearance, interior_points
from contour_localiser.contour.cover import Cover
from contour_localiser.contour.evidence import Evidence
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.scan import Stencils
from contour_localiser.contour.template import Template
from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.spline import Outline
from contour_localiser.images import MAX_SIDE, Image
from contour_localiser.stored import Stored

LEAST_SIDE = 8  # px, of the picture.
_SCAN_CLEARANCE = 0.25  # Radii between the outline and the points where the scan looks at colour.
_LONGEST = 50  # Of an outline in the cover, in its sizes.


@dataclass(frozen=True, eq=False)
class View(Stored):
    """The target as seen from one side.

    picture: the part of the taught picture around the outline.
    centre: (2,) where the outline's centroid lies in `picture`.
    edge_share: the share of the outline that had a clear edge there.
    """

    template: Template
    cover: Cover
    picture: Image
    centre: Floats
    edge_share: float

    def __post_init__(self) -> None:
        sides = [range(LEAST_SIDE, MAX_SIDE + 1)] * 2
        self._array("picture", np.uint8, *sides, *[3] * (np.ndim(self.picture) == 3))
        self._array("centre", np.float64, 2)
        self._number("edge_share", 0.0, 1.0)
        maps = np.concatenate([self.cover.fine, self.cover.coarse])
        fits = (np.abs(self.outline.size(maps) - 1) < 0.5).all()
        self._require(fits and np.abs(maps @ self.outline.points.T).max() < _LONGEST, "its cover")

    @property
    def outline(self) -> Outline:
        return self.template.outline

    @cached_property
    def stencils(self) -> Stencils:
        inside = interior_points(self.template, _SCAN_CLEARANCE)
        return Stencils(self.outline, self.cover, inside, self.template.symmetries)

    @cached_property
    def appearance(self) -> Appearance:
        return Appearance(self.template, Pyramid.of(self.picture), self.centre)

    @cached_property
    def evidence(self) -> Evidence:
        look = fitting.Schedule(64, fitting.LOOK)
        taught = fitting.look_at(self.template, Pyramid.of(self.picture), self.centre, look)
        return Evidence(self.template, self.appearance, taught.line_supports[0])

    @cached_property
    def interior_rates(self) -> Floats:
        """The paper's interior model: a Poisson rate for each of 64 lines."""
        lines = self.template.lines(64)[:4] + np.r_[self.centre, 0, 0][:, None]
        features = discriminant.detect_features(Pyramid.of(self.picture), lines[None])
        return discriminant.interior_rates(features)
