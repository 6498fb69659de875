"""Turn a picture into the one that a perfect camera would take, facing the object."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.errors import InputError
from contour_localiser.geometry import polygons
from contour_localiser.geometry.camera import Camera
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image, check_size
from contour_localiser.settings.pose import PlaneSettings

_PINHOLE = Camera(np.eye(3))
_MARGIN = 0.4  # Around the outline, in its extents.
_STEEPEST = 8.0  # The most that rectifying may stretch one way against the other.


@dataclass(frozen=True, eq=False)
class Rectifier:
    """Undoes a lens, then a slant.

    homography: (3, 3) from the camera's rays to the new picture.
    size: the new picture's (width, height).
    pixel: the metres in one of its pixels, if a rectangle gave them.
    """

    camera: Camera
    homography: Floats
    size: tuple[int, int]
    pixel: float | None

    @classmethod
    def around(cls, outline: Floats, settings: PlaneSettings, camera: Camera | None) -> "Rectifier":
        """The rectifier that keeps a (P, 2) outline's area in pixels, and frames it."""
        camera = camera or _PINHOLE
        to_plane = _to_rectangle(settings, camera) if settings.rectangle else np.eye(3)
        flat = _mapped(to_plane, camera.rays(outline), "the outline")
        areas = [
            cv2.contourArea(cv2.convexHull(_unit(p))) * np.ptp(p) ** 2 for p in (outline, flat)
        ]
        zoom = math.sqrt(areas[0] / areas[1])
        linear = np.linalg.lstsq(outline - outline.mean(axis=0), flat - flat.mean(axis=0), None)[0]
        if not np.linalg.cond(linear) < _STEEPEST:
            raise InputError(
                "the rectangle is seen too steeply; check its corners and its width and height"
            )
        extent = zoom * np.ptp(flat, axis=0)
        margin = _MARGIN * extent.max() + 24
        x, y = margin - zoom * flat.min(axis=0)
        width, height = np.ceil(extent + 2 * margin).astype(int).tolist()
        check_size(width, height)
        framing = np.array([[zoom, 0, x], [0, zoom, y], [0, 0, 1]])
        pixel = 1 / zoom if settings.rectangle else None
        return cls(camera, framing @ to_plane, (width, height), pixel)

    def points(self, pixels: ArrayLike, name: str) -> Floats:
        """Where (P, 2) pixels of the picture are in the new one. An error calls them `name`."""
        return _mapped(self.homography, self.camera.rays(pixels), name)

    def picture(self, image: Image) -> Image:
        """The new picture."""
        grid = np.indices(self.size[::-1], np.float64)[::-1].transpose(1, 2, 0).copy()
        rays = cv2.perspectiveTransform(grid, np.linalg.inv(self.homography))
        places = np.clip(self.camera.pixels(rays), -1, 32000).astype(np.float32)
        return cv2.remap(  # type: ignore[return-value]
            image, places[..., 0], places[..., 1], cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE
        )


def _unit(points: Floats) -> Floats:
    return (points / np.ptp(points)).astype(np.float32)


def _to_rectangle(settings: PlaneSettings, camera: Camera) -> Floats:
    """The homography from rays to metres, right and down from the rectangle's first corner."""
    pixels = np.reshape(settings.rectangle, (4, 2))
    if polygons.signed_area(pixels) < 16 or not cv2.isContourConvex(pixels.astype(np.float32)):
        raise InputError(
            "the rectangle's corners must run clockwise: top left, top right, bottom right, "
            f"bottom left; got {settings.rectangle}"
        )
    corners = camera.rays(pixels)
    metres = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * settings.rectangle_size
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), metres.astype(np.float32))
    return matrix / (matrix[2] @ [*corners[0], 1])


def _mapped(homography: Floats, points: Floats, name: str) -> Floats:
    mapped = points @ homography[:, :2].T + homography[:, 2]
    if mapped[:, 2].min() < 0.02:
        raise InputError(f"{name} is at or past the horizon of the rectangle's plane")
    return mapped[:, :2] / mapped[:, 2:]
