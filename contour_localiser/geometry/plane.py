"""The metric plane of a flat target."""

from dataclasses import dataclass

from contour_localiser.stored import Stored


@dataclass(frozen=True, eq=False)
class Plane(Stored):
    """width: the taught outline's extent along x, in metres."""

    width: float

    def __post_init__(self) -> None:
        self._number("width", 1e-6)
