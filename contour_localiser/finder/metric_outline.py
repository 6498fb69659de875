"""Where the object's edges really are in the taught picture, finely enough to measure by."""

from dataclasses import dataclass

import numpy as np

from contour_localiser.contour.template import LINES
from contour_localiser.finder.metric_edges import FINEST, Crop
from contour_localiser.geometry.camera import Camera
from contour_localiser.geometry.shapes import Floats
from contour_localiser.model.view import View

_BEND = np.cos(np.radians(20))  # Blur moves an edge that turns by this much nearby.
_BLUR = 1.5  # px: how near that is.
_RUN = 4.0  # Lines, over which a drawn outline's error changes little.
_CHANCE = 4.0  # Noise alone leaves up to this many times its expected variance.


@dataclass(frozen=True, eq=False)
class TrueOutline:
    """A view's `LINES` lines, moved by what is left of the error of a mask or of a user's clicks.

    points, normals: (LINES, 2) in the view's pixels, from the centroid.
    clearance: (LINES,) the distance to the nearest corner.
    measured: from 0 if the drawn outline was exact, to 1 if the picture's edges replace it.
    width: the edges' extent along x.
    doubt: the standard deviation of `width` as a share of it. A shaky outline leaves about as much
        as it strayed from the edges.
    """

    points: Floats
    normals: Floats
    clearance: Floats
    measured: float
    width: float
    doubt: float

    @classmethod
    def of(cls, view: View, exact: bool = False) -> "TrueOutline":
        """Measure a view's picture, unless its outline is known to be `exact`."""
        outline, lines = view.outline, view.template.lines(LINES).astype(np.float64)
        points, normals = lines[:2].T, lines[2:4].T
        pitch = outline.knots[-1] / LINES
        gaps = np.linalg.norm(points[:, None] - points, axis=-1)
        straight = normals @ normals.T >= _BEND
        clearance = np.where(straight, outline.radius, gaps).min(axis=1) - pitch / 2
        trust = corner_trust(clearance)
        moves: Floats = np.zeros(LINES)
        measured = 0.0
        if not exact:
            near = straight * np.exp(-0.5 * (gaps / (_RUN * pitch)) ** 2)
            moves, measured = _moves(view, points, normals, trust, near)
        points = points + normals * moves[:, None]

        # A corner moves with both its sides, so each point's move is fitted to the lines near it.
        offsets = ((points - outline.sample(LINES)[0]) * normals).sum(axis=1)
        reach = np.linalg.norm(outline.points[:, None] - points, axis=-1) / pitch
        pulls = (trust * np.exp(-0.5 * (reach / 2) ** 2))[:, None] * normals.T
        shifts = np.linalg.solve(pulls @ normals + 0.03 * np.eye(2), pulls @ offsets[:, None])
        width = float(np.ptp(outline.points[:, 0] + shifts[:, 0, 0]))
        return cls(points, normals, clearance, measured, width, float(offsets.std()) / width)


def corner_trust(clearance: Floats) -> Floats:
    """How much lines count at these pixels from a corner, which blur rounds."""
    return np.minimum(np.maximum(clearance - _BLUR, 0.02) / 2, 1)


def _moves(
    view: View, points: Floats, normals: Floats, trust: Floats, near: Floats
) -> tuple[Floats, float]:
    """Each line's smoothed offset to its edge, shrunk by the share of it that noise explains."""
    at = points + view.centre
    places = np.array([at, at + normals[:, ::-1] * [-1, 1]], order="C")
    crop = Crop(view.picture, at, view.outline.radius)
    edges = crop.measure(
        view.template, places, trust, max(crop.spacing / 2, FINEST), Camera(np.eye(3))
    )
    offsets, smooth = edges.offsets, np.zeros(LINES)
    for _ in range(4):
        weights = edges.weights / (1 + ((offsets - smooth) / (2 * edges.noise)) ** 2) + 1e-12
        shares = near * weights / (near @ weights + 0.1 * weights.max())[:, None]
        smooth = shares @ offsets
    noise = (weights @ (offsets - smooth) ** 2) * (shares**2).sum(axis=1).mean()
    gain = max(1 - _CHANCE * noise / (weights @ smooth**2 + 1e-30), 0)
    return gain * smooth, float(gain)
