"""Rendered scenes of flat parts, with exact outlines: for the demo, tests and benchmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image

VGA = (640, 480)
FOCAL = 600.0  # px
Colour = tuple[float, float, float]
_FINE = 4  # Samples a pixel, each way.


def _petal() -> Floats:
    angle = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    radius = 1 + 0.22 * np.cos(2 * angle + 0.6) + 0.2 * np.cos(3 * angle) + 0.1 * np.sin(5 * angle)
    return radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])


_OUTLINES = {
    "bracket": np.array([[0, 0], [10, 0], [10, 3], [6, 3], [4, 5], [4, 9], [1, 9], [0, 7]]),
    "wedge": np.array([[0, 2], [6, 2], [6, 0], [11, 4], [8, 8], [5, 6], [1, 7]]),
    "petal": _petal(),
}
PART_NAMES = tuple(_OUTLINES)


@dataclass(frozen=True, eq=False)
class Part:
    """A flat part of one colour. outline: (P, 2) around its centroid, in pixels at scale 1."""

    outline: Floats
    colour: Colour = (40, 120, 230)

    @classmethod
    def named(cls, name: str, width: float = 150, colour: Colour = (40, 120, 230)) -> "Part":
        """One of the asymmetric outlines in `PART_NAMES`, `width` pixels wide."""
        outline = _OUTLINES[name] * width / np.ptp(_OUTLINES[name][:, 0])
        return cls(outline - polygons.centroid(outline), colour)

    def seen(
        self, centre: ArrayLike, scale: float = 1, turn: float = 0, tilt: float = 0, axis: float = 0
    ) -> Floats:
        """The outline in a pinhole camera's image, with its centroid at `centre`.

        The part is turned clockwise in its plane, and tilted about the image direction `axis`,
        away from facing the camera. Angles are in degrees.
        """
        return cv2.perspectiveTransform(
            self.outline[None], homography(centre, scale, turn, tilt, axis)
        )[0]


def homography(centre: ArrayLike, scale: float, turn: float, tilt: float, axis: float) -> Floats:
    """The (3, 3) map from a part's plane to the image; see `Part.seen`."""
    direction = np.array([np.cos(np.radians(axis)), np.sin(np.radians(axis)), 0])
    rotation = cv2.Rodrigues(np.radians(tilt) * direction)[0]
    rotation = rotation @ cv2.Rodrigues(np.array([0, 0, np.radians(turn)], dtype=float))[0]
    u, v = np.asarray(centre, dtype=np.float64)
    camera = np.array([[FOCAL, 0, u], [0, FOCAL, v], [0, 0, 1]])
    return camera @ np.column_stack([rotation[:, :2] * scale / FOCAL, [0, 0, 1]])


@dataclass(frozen=True, eq=False)
class Scene:
    """A blue, green, red image, and the true (P, 2) outline of each target in it."""

    image: Image
    outlines: list[Floats]


def paint(canvas: Floats, polygon: Floats, colour: Colour | np.ndarray) -> None:
    """Cover a polygon of a float image with a colour or an image, edge pixels in proportion."""
    left, top = np.maximum(np.floor(polygon.min(axis=0)).astype(int) - 1, 0)
    right, bottom = np.minimum(np.ceil(polygon.max(axis=0)).astype(int) + 2, canvas.shape[1::-1])
    if left >= right or top >= bottom:
        return
    fine = np.zeros((_FINE * (bottom - top), _FINE * (right - left)), np.uint8)
    dense = polygons.resample(polygon, 2000)
    polygons.fill(fine, (dense - (left, top) + 0.5) * _FINE - 0.5)
    share = cv2.resize(
        fine, (right - left, bottom - top), interpolation=cv2.INTER_AREA
    ) / np.float32(255)
    window = np.s_[top:bottom, left:right]
    over = colour[window] if np.ndim(colour) == 3 else np.float32(colour)  # type: ignore[call-overload,arg-type]
    canvas[window] += share[..., None] * (over - canvas[window])


def clutter(rng: np.random.Generator, size: tuple[int, int] = VGA) -> Image:
    """A background of shaded blotches, boxes, discs and wires."""
    width, height = size
    shades = rng.uniform(70, 190, (5, 6, 1)) + rng.normal(0, 10, (5, 6, 3))
    image = np.clip(cv2.resize(shades, size, interpolation=cv2.INTER_CUBIC), 0, 255).astype(
        np.uint8
    )
    for _ in range(width * height // 3000):
        colour = np.clip(rng.uniform(20, 235) + rng.normal(0, 30, 3), 0, 255).tolist()
        centre, extent = rng.uniform((0, 0), size), rng.uniform(12, 110, 2)
        box = (tuple(centre), tuple(extent), rng.uniform(0, 180))
        kind = rng.integers(3)
        if kind == 0:
            cv2.fillPoly(image, [cv2.boxPoints(box).astype(np.int32)], colour, cv2.LINE_AA)
        elif kind == 1:
            cv2.ellipse(image, box, colour, cv2.FILLED, cv2.LINE_AA)
        else:
            wire = (centre + rng.normal(0, 40, (4, 2)).cumsum(axis=0)).astype(np.int32)
            cv2.polylines(image, [wire], False, colour, 2, cv2.LINE_AA)
    return image


def render(
    background: Image,
    layers: Sequence[tuple[Floats, Colour | np.ndarray]],
    rng: np.random.Generator,
    blur: float = 1.0,
    noise: float = 5.0,
) -> Image:
    """Paint (polygon, colour) layers in order, then blur by sigma pixels and add sensor noise."""
    canvas = np.broadcast_to(np.atleast_3d(background), (*background.shape[:2], 3)).astype(
        np.float32, order="C"
    )
    for polygon, colour in layers:
        paint(canvas, polygon, colour)
    blurred = cv2.GaussianBlur(canvas, (0, 0), blur) if blur else canvas
    grain = noise * rng.standard_normal(canvas.shape, np.float32)
    return np.clip(blurred + grain + 0.5, 0, 255).astype(np.uint8)


def demo_video(frames: int = 90, seed: int = 0) -> Iterator[Scene]:
    """A bracket that drifts, turns and tilts among clutter and decoys of its own colour."""
    rng = np.random.default_rng(seed)
    background = clutter(rng, (VGA[0] + 120, VGA[1]))
    target, wedge, petal = (Part.named(name, 140) for name in PART_NAMES)
    for frame in range(frames):
        time = frame / 90
        wave = np.sin(2 * np.pi * time * np.array([1, 1.5, 0.7, 0.9, 0.5]))
        centre = (320 + 170 * wave[0], 240 + 90 * wave[1])
        outline = target.seen(centre, 1 + 0.35 * wave[2], 300 * time, 50 * wave[3], 200 * time)
        layers = [
            (wedge.seen((95, 85), 0.9, -90 * time), wedge.colour),
            (petal.seen((550, 400), 0.9, 60 * time), petal.colour),
            (outline, target.colour),
        ]
        pan = round(60 + 60 * wave[4])
        yield Scene(render(background[:, pan : pan + VGA[0]], layers, rng, noise=3), [outline])
