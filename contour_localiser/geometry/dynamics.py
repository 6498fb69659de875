"""How a target moves from frame to frame."""

from dataclasses import dataclass

from contour_localiser.stored import Stored


@dataclass(frozen=True, eq=False)
class Dynamics(Stored):
    """Second-order dynamics over the shape space."""
