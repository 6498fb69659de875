"""A model's outline in metres, and what its symmetries mean for a pose."""

from functools import lru_cache

import numpy as np

from contour_localiser.contour.template import LINES
from contour_localiser.finder.metric_outline import TrueOutline, corner_trust
from contour_localiser.geometry.plane import Plane
from contour_localiser.geometry.pose_fitting import Silhouette
from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.symmetry import ROUND
from contour_localiser.model.model import Model
from contour_localiser.model.view import View

_RIGID = 0.03  # The most that a symmetry may stretch, and still count as a turn.


class Target:
    """What `finder.metric` needs of a model, worked out once.

    pixel: the metres in a pixel of the view.
    origin: (2,) the frame's origin from the centroid, in metres along the frame's axes.
    places: (2, LINES, 2) each line's point in the view, and one just after it.
    twins: (S, 2, 2) the view's exact symmetries, in metres.
    alike: (S, S) whether two of those differ only by a turn of the object in its plane. A
        rectangle's half turn does; its quarter turn would be another tilt at another distance.
    matches: (S, LINES) the line that each twin takes each line from.
    """

    def __init__(self, view: View, plane: Plane) -> None:
        self.view, template = view, view.template
        self.true = TrueOutline.of(view, exact=plane.source == "drawing")
        self.pixel = plane.width / self.true.width
        self.to_view = plane.axes.T / self.pixel
        self.origin = plane.axes @ plane.origin * self.pixel
        points, normals = self.true.points, self.true.normals
        tangents = normals[:, ::-1] * [-1, 1]
        self.places = np.array([points, points + 0.1 * tangents], order="C")
        self.metres = self.places @ plane.axes.T * self.pixel

        self.twins = plane.axes @ template.turns @ plane.axes.T
        between = np.linalg.inv(self.twins)[:, None] @ self.twins
        stretch = np.linalg.svd(between, compute_uv=False)[..., 0] - 1
        self.alike = stretch < _RIGID
        self.spins = np.arctan2(
            between[..., 1, 0] - between[..., 0, 1], between[..., 0, 0] + between[..., 1, 1]
        )
        turned = points @ np.linalg.inv(template.turns).transpose(0, 2, 1)
        gaps = np.linalg.norm(turned[:, :, None] - points, axis=-1)
        self.matches = gaps.argmin(axis=-1).astype(np.int32)
        self.silhouette = Silhouette(
            np.ascontiguousarray(np.hstack([self.metres[0], tangents @ plane.axes.T])),
            view.outline.closed,
            len(self.twins) == ROUND and bool(self.alike[0].all()),
        )

    def trust(self, scale: float) -> Floats:
        """How much each line counts at a scale: little where blur has rounded a corner."""
        return self.view.template.lines(LINES)[4] * corner_trust(self.true.clearance * scale)

    def has(self, view: View) -> bool:
        """Whether a view shows this plane. A drawing's views differ only in their shade."""
        return view is self.view or np.array_equal(view.outline.points, self.view.outline.points)


@lru_cache(maxsize=256)
def target_of(view: View, plane: Plane) -> Target:
    """The `Target` of a model's first view and its plane."""
    return Target(view, plane)


def metric_outline(model: Model) -> Floats:
    """The (P, 2) outline of a model that has a size, in metres in the frame of its poses."""
    assert model.plane is not None
    target = target_of(model.views[0], model.plane)
    return target.view.outline.points @ model.plane.axes.T * target.pixel - target.origin
