"""The metric plane of a flat target."""

import math
from dataclasses import dataclass, field

import numpy as np

from contour_localiser.geometry.shapes import Floats
from contour_localiser.stored import Stored

SOURCES = {
    "facing": "a picture assumed to face the object",
    "rectified": "a picture rectified by a known rectangle",
    "drawing": "a drawing",
}


@dataclass(frozen=True, eq=False)
class Plane(Stored):
    """The size and the frame of a target's first view. The frame's z points at the viewer.

    width: the extent of the object's edges along the view's x, in metres.
    source: why the view can be taken to face the object; a key of `SOURCES`.
    origin: (2,) the frame's origin in the view, in pixels from the centroid.
    turn: of the frame's x axis from the view's, anticlockwise in radians.
    distance: the nearest and the farthest that the target may be, in metres, if that was given.
    """

    width: float
    source: str = "facing"
    origin: Floats = field(default_factory=lambda: np.zeros(2))
    turn: float = 0.0
    distance: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        self._number("width", 1e-6)
        self._require(isinstance(self.source, str) and self.source in SOURCES, "its source")
        self._array("origin", np.float64, 2)
        self._number("turn", -7.0, 7.0)
        ends = self.distance
        self._require(not ends or (len(ends) == 2 and 0 < ends[0] <= ends[1] < 1e6), "distance")

    @property
    def axes(self) -> Floats:
        """The (2, 2) rows that are the frame's x and y in the view, whose own y runs down."""
        cos, sin = math.cos(self.turn), math.sin(self.turn)
        return np.array([[cos, -sin], [-sin, -cos]])

    def summary(self) -> dict[str, object]:
        """The facts that `info` prints, besides the width."""
        return {
            "plane_from": SOURCES[self.source],
            "origin_px": [round(float(value), 1) for value in self.origin],
            "x_axis_deg": round(math.degrees(self.turn), 1),
            "distance_m": list(self.distance) or None,
        }

    def warnings(self) -> list[str]:
        """What could make every pose wrong, one line each."""
        if self.source != "facing":
            return []
        return [
            "poses are right only if the picture faces the object squarely; "
            "for one taken at a slant, give --rectangle instead of --width"
        ]
