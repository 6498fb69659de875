"""Settings of a flat target's plane, and of what is known of its pose."""

import math
from dataclasses import dataclass

from contour_localiser.errors import SettingsError
from contour_localiser.settings.declaration import Settings, setting


def _check(name: str, values: tuple[float, ...], form: str, *counts: int) -> None:
    if values and len(values) not in counts:
        raise SettingsError(f"{name} must be {form}, got {values}")


@dataclass(frozen=True)
class PlaneSettings(Settings):
    """How the taught picture relates to a flat target. Pixels are those of that picture."""

    rectangle: tuple[float, ...] = setting(
        (),
        "For a picture taken at a slant: x, y of the top left, top right, bottom right and "
        "bottom left corners of a rectangle in the object's plane. It replaces the width.",
        unit="px",
        low=-1e6,
        high=1e6,
    )
    rectangle_size: tuple[float, ...] = setting(
        (), "That rectangle's width and height in metres.", unit="m", low=1e-5, high=1e3
    )
    origin: tuple[float, ...] = setting(
        (),
        "The pixel x, y that poses refer to, such as a grasp point. Empty means the centroid. "
        "For a drawing, metres right and down from the top left of the outline.",
        unit="px",
        low=-1e5,
        high=1e5,
    )
    x_axis: tuple[float, ...] = setting(
        (),
        "A pixel x, y that the x axis points at from the origin. Empty means to the right.",
        unit="px",
        low=-1e5,
        high=1e5,
    )
    distance: tuple[float, ...] = setting(
        (),
        "The nearest and farthest distance in metres. With a camera, it sets the range of scale.",
        unit="m",
        low=1e-4,
        high=1e5,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _check("rectangle", self.rectangle, "x, y of four corners", 8)
        _check("rectangle_size", self.rectangle_size, "width, height", 2)
        _check("origin", self.origin, "x, y", 2)
        _check("x_axis", self.x_axis, "x, y", 2)
        _check("distance", self.distance, "nearest, farthest", 2)
        if bool(self.rectangle) != bool(self.rectangle_size):
            raise SettingsError("rectangle and rectangle_size must be given together")
        if self.distance and self.distance[0] > self.distance[1]:
            raise SettingsError(f"distance must give the nearest first, got {self.distance}")


@dataclass(frozen=True)
class Constraint(Settings):
    """What is known of the targets' poses in one frame, in the camera's optical frame."""

    on_plane: tuple[float, ...] = setting(
        (),
        "Targets lie on this plane: its normal x, y, z, then a point x, y, z of it in metres. "
        "With the normal alone, they are parallel to it. It is in the camera's frame, or in a "
        "node's constraint_frame.",
        low=-1e6,
        high=1e6,
    )
    upright: tuple[float, ...] = setting(
        (),
        "Targets stand with their y axis along this x, y, z of the camera's frame, or of a node's "
        "constraint_frame. It is 0,-1,0 for a level camera.",
        low=-1e6,
        high=1e6,
    )
    angle_tolerance: float = setting(
        0.3, "Standard deviation of those directions.", unit="deg", low=0.001, high=30
    )
    offset_tolerance: float = setting(
        0.003, "Standard deviation of a target's height over the plane.", unit="m", low=1e-6, high=9
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _check("on_plane", self.on_plane, "a normal x, y, z, and perhaps a point x, y, z", 3, 6)
        _check("upright", self.upright, "x, y, z", 3)
        for name, direction in (("on_plane", self.on_plane[:3]), ("upright", self.upright)):
            if direction and math.hypot(*direction) < 1e-9:
                raise SettingsError(f"{name} needs a direction, got {direction}")

    def __bool__(self) -> bool:
        return bool(self.on_plane or self.upright)
