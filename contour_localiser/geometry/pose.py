"""Metric poses."""

from dataclasses import dataclass

from contour_localiser.geometry.shapes import Floats


@dataclass(frozen=True, eq=False)
class Pose:
    """The target's frame in the camera's optical frame: a (3, 3) rotation and (3,) metres."""

    rotation: Floats
    position: Floats
