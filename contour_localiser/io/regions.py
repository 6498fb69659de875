"""What every kind of annotation is read into."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.errors import InputError
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.spline import MAX_POINTS
from contour_localiser.images import Image, check_size
from contour_localiser.io.pictures import read_layout


@dataclass(frozen=True, eq=False)
class Region:
    """One labelled object.

    points: (P, 2) pixels, with centres at integers. Of an object in pieces, the largest.
    is_box: only a box was labelled, and `points` are its corners.
    others: the smaller pieces.
    """

    points: Floats
    category: str = ""
    closed: bool = True
    is_box: bool = False
    others: tuple[Floats, ...] = ()

    @property
    def area(self) -> float:
        """The pixels inside `points`; a chord closes an open outline."""
        return abs(polygons.signed_area(self.points))


@dataclass(frozen=True, eq=False)
class Labelled:
    """One picture and its objects.

    name: the picture as the annotations name it, with forward slashes.
    path: where it was found. It need not exist: labels also name the frames of videos and bags.
    size: its (width, height) when upright; (0, 0) if neither it nor the annotations tell.
    """

    name: str
    path: Path
    size: tuple[int, int]
    regions: tuple[Region, ...]

    @property
    def outlines(self) -> list[Floats]:
        """Each object's (P, 2) points."""
        return [region.points for region in self.regions]

    @property
    def closed(self) -> list[bool]:
        """For each outline, false if it is an open curve."""
        return [region.closed for region in self.regions]

    @property
    def is_box(self) -> list[bool]:
        """For each outline, true if it is only a box round the object."""
        return [region.is_box for region in self.regions]

    def mask(self) -> Image:
        """An (H, W) image, 255 on every object."""
        check_size(*self.size, self.name)
        canvas = np.zeros(self.size[::-1], np.uint8)
        for region in self.regions:
            for piece in (region.points, *region.others):
                polygons.fill(canvas, piece)
        return canvas

    def aligned(self, picture: Path) -> "Labelled":
        """The labels on the upright `picture`.

        Most tools label a photo as it is shown, but some ignore its EXIF orientation. The size
        that they record tells which. Any other size means that the labels are of another picture.
        """
        layout = read_layout(picture)
        if self.size != layout.size and self.size == layout.stored:
            turn = layout.upright_points
            regions = tuple(
                replace(region, points=turn(region.points), others=tuple(map(turn, region.others)))
                for region in self.regions
            )
            return Labelled(self.name, picture, layout.size, regions)
        return replace(self.sized(layout.size), path=picture)

    def sized(self, size: tuple[int, int]) -> "Labelled":
        """The labels on a frame of this (width, height), which must be the size they were for."""
        if all(self.size) and self.size != size:
            raise InputError(
                f"{self.name} is {size[0]}x{size[1]} pixels, "
                f"but its labels are for {self.size[0]}x{self.size[1]}"
            )
        return replace(self, size=size)


def as_points(values: ArrayLike) -> Floats:
    """Flat or paired coordinates as (P, 2) points; a ValueError if they are anything else."""
    points = np.asarray(values, dtype=np.float64)
    if not points.size or points.size % 2 or points.shape[1:] not in ((), (2,)):
        raise ValueError("coordinates must come in x, y pairs")
    if points.size > 2 * MAX_POINTS:
        raise ValueError(f"an outline has {points.size // 2} points; the limit is {MAX_POINTS}")
    if not (np.abs(points) < 1e7).all():
        raise ValueError("a coordinate is missing or far outside any picture")
    return points.reshape(-1, 2)


def box_region(corners: Floats, category: str) -> Region:
    """The box with these two opposite corners."""
    (left, top), (right, bottom) = corners.min(axis=0), corners.max(axis=0)
    points = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    return Region(points, category, is_box=True)


def pieced_region(pieces: Iterable[Floats], category: str) -> Region | None:
    """The object that these polygons make up, if there are any."""
    ranked = sorted(pieces, key=lambda piece: -abs(polygons.signed_area(piece)))
    return Region(ranked[0], category, others=tuple(ranked[1:])) if ranked else None
