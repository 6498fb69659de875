"""A target: its views and its prior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contour_localiser.contour import discriminant
from contour_localiser.contour.appearance import Appearance, interior_points
from contour_localiser.tune import T
from contour_localiser.contour.cover import Cover
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.scan import Stencils
from contour_localiser.contour.template import Template
from contour_localiser.files import PathLike
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.spline import Outline
from contour_localiser.geometry.symmetry import ROUND
from contour_localiser.images import Image

_SMALL_RADIUS = 20  # px
_FEW_EDGES = 0.5


@dataclass(frozen=True, eq=False)
class View:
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

    @property
    def outline(self) -> Outline:
        return self.template.outline

    @cached_property
    def stencils(self) -> Stencils:
        return Stencils(self.outline, self.cover, interior_points(self.template, T("clear", 0.25)))

    @cached_property
    def appearance(self) -> Appearance:
        return Appearance(self.template, Pyramid.of(self.picture), self.centre)

    @cached_property
    def interior_rates(self) -> Floats:
        """The paper's interior model: a Poisson rate for each of 64 lines."""
        lines = self.template.lines(64)[:4] + np.r_[self.centre, 0, 0][:, None]
        features = discriminant.detect_features(Pyramid.of(self.picture), lines[None])
        return discriminant.interior_rates(features)


@dataclass(frozen=True, eq=False)
class Model:
    """What is known of a target.

    width: the first view's extent along x in metres, if its picture faced the target.
    """

    name: str
    views: tuple[View, ...]
    prior: Prior
    width: float | None = None

    def save(self, path: PathLike) -> None:
        """Write the model's file. A failure leaves an existing file as it was."""
        from contour_localiser.model.storage import save

        save(self, path)

    def summary(self) -> dict[str, object]:
        """The facts that `info` prints."""
        view, settings = self.views[0], self.prior.settings
        extent = np.ptp(view.outline.points, axis=0)
        turns = len(view.template.turns)
        return {
            "name": self.name,
            "outline": "closed" if view.outline.closed else "open",
            "size_px": [round(float(side), 1) for side in extent],
            "width_m": self.width,
            "control_points": len(view.outline.control_points),
            "symmetry": "round" if turns == ROUND else f"{turns}-fold" if turns > 1 else "none",
            "edge_share": round(view.edge_share, 2),
            "colour": view.appearance.coloured,
            "views": len(self.views),
            "shape_space": settings.space,
            "scale": list(self.prior.scales(self.prior.picture_size)),
            "rotation_deg": [settings.min_rotation, settings.max_rotation],
            "max_tilt_deg": settings.max_tilt,
            "region": list(settings.region) or None,
            "cover_shapes": sum(len(view.cover.fine) for view in self.views),
        }

    def warnings(self) -> list[str]:
        """What makes this model weak, one line each."""
        view, warnings = self.views[0], []
        if view.edge_share < _FEW_EDGES:
            warnings.append(
                f"only {view.edge_share:.0%} of the outline lies on a clear edge; "
                "check the outline, or teach against a background of another colour"
            )
        if view.outline.radius < _SMALL_RADIUS:
            warnings.append(
                f"the outline is small, about {2 * view.outline.radius:.0f} px across; "
                "teach from a closer picture"
            )
        if len(view.template.turns) > 1:
            warnings.append(
                f"the outline is symmetric ({self.summary()['symmetry']}), "
                "so only the markings inside it can tell its rotation"
            )
        return warnings
