"""Vary what training sees: light, occlusion and scenery, and collages that hold no object."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry import polygons
from contour_localiser.geometry.class_shape import size_of, to_complex, to_points
from contour_localiser.geometry.shapes import RIGID
from contour_localiser.images import Image
from contour_localiser.keypoints.scale_space import resized
from contour_localiser.keypoints.template import Template
from contour_localiser.keypoints.views import View, random_view

Shades = NDArray[np.float32]

_RELIT, _RESTAGED, _BACKLIT, _HIDDEN, _BLURRED = 0.5, 0.4, 0.25, 0.15, 0.2  # Shares of the views.
_MOST_REPEATS = 16  # Views of one picture.
_KNOTS = 5  # The light varies between this many points a side.
_SHADING, _GAMMA = 0.3, 0.25  # Deviations of the log of the light, and of log gamma.
_BOX = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2
_CIRCLE = np.exp(2j * np.pi * np.arange(48) / 48)


class Stage:
    """Makes views from some pictures. Scenery comes from their backgrounds, if there are enough.

    symmetric: whether an object's mirror image is of its class too.
    """

    def __init__(
        self,
        pictures: Sequence[View],
        template: Template,
        working_size: float,
        symmetric: bool,
        rng: np.random.Generator,
    ) -> None:
        self._template, self._size, self._symmetric, self._rng = (
            template,
            working_size,
            symmetric,
            rng,
        )
        self._objects = [picture for picture in pictures if picture.outlines]
        empty = [picture.grey for picture in pictures if not picture.outlines]
        spare = self._objects[: max(40 - len(empty), 0)]
        self._scenery = empty + [_without_objects(picture) for picture in spare]

    def objects(self, count: int, context: float) -> list[View]:
        """Up to `count` views, spread evenly over the objects, with a margin in working sizes."""
        rng, views = self._rng, []
        count = min(count, _MOST_REPEATS * len(self._objects))
        for k in np.resize(rng.permutation(len(self._objects)), count):
            mirror = self._symmetric and rng.random() < 0.5
            view = random_view(self._objects[k], self._template, self._size, context, mirror, rng)
            views.append(self._restaged(view))
        return views

    def clutter(self, count: int) -> list[View]:
        """Up to `count` views without an object."""
        return [self._collage() for _ in range(min(count, _MOST_REPEATS * len(self._scenery)))]

    def _restaged(self, view: View) -> View:
        """The view in uneven light; at times also backlit, partly hidden, blurred or moved."""
        rng, shades = self._rng, view.grey.astype(np.float32)
        opacity = _soft(view.truth())
        if rng.random() < _RELIT:
            shades = self._relit(shades, opacity)
        if rng.random() < _RESTAGED:
            behind = self._backdrop(view.size)
            shades = behind + opacity * (shades - behind)
        if rng.random() < _BACKLIT:
            shades *= 1.3 - opacity * rng.uniform(0.6, 1.1)
        if rng.random() < _HIDDEN:
            outline = view.outlines[view.focus]
            spot = outline[rng.integers(len(outline))].astype(int).tolist()
            radius = int(size_of(outline) * rng.uniform(0.2, 0.42))
            cover = cv2.circle(np.zeros_like(view.grey), spot, radius, (1,), -1)
            shades = np.where(cover, self._backdrop(view.size), shades)
        return replace(view, grey=self._lit(shades))

    def _relit(self, shades: Shades, opacity: Shades) -> Shades:
        """Light from one side, on a relief guessed from the silhouette and the brightness."""
        rng = self._rng
        small = cv2.resize(np.dstack([opacity, shades]), None, fx=0.5, fy=0.5)
        tones = np.log(small[..., 1] + 20)
        relief = 12 * cv2.GaussianBlur(small[..., 0], (0, 0), 5)
        relief = relief + rng.uniform(1, 6) * cv2.GaussianBlur(tones, (0, 0), rng.uniform(1, 2.5))
        slope = sum(rng.normal(0, 0.7) * part for part in np.gradient(relief))
        light = cv2.resize(np.exp(np.tanh(slope)), shades.shape[::-1])
        return (shades * (1 + opacity * (light - 1))).astype(np.float32)

    def _collage(self) -> View:
        """Scenery with no object, and on it decoys: things with an outline, made of other scenery.

        They keep a detector from trusting a silhouette, or any texture against a plain wall.
        """
        rng, side = self._rng, int(3 * self._size)
        count = rng.choice([0, 1, 2, 4])
        shades = (self._backdrop if count else self._texture)((side, side))
        for _ in range(count):
            decoy, opacity = self._decoy(self._size * np.exp(rng.uniform(-0.7, 0.2)))
            top, left = rng.integers(side - len(decoy) + 1, size=2)
            under = shades[top : top + len(decoy), left : left + len(decoy)]
            under += opacity * (decoy - under)
        return View(self._lit(shades), [], np.zeros((0, RIGID + len(self._template.modes))), -1)

    def _decoy(self, size: float) -> tuple[Shades, Shades]:
        """A square of scenery, and the opacity that cuts it to a box, a disc or the class's shape.

        Rooms and streets hold few curves, so a disc's scenery is bent into rings.
        """
        rng, half = self._rng, int(1.1 * size)
        shades, kind = self._texture((2 * half, 2 * half)), rng.integers(3)
        if kind == 0:
            cut = _BOX.real * rng.uniform(0.8, 1.8) + 1.2j * _BOX.imag
        elif kind == 1:
            cut = to_complex(self._template.mean) / self._template.size
        else:
            cut, flags = (
                0.6 * _CIRCLE,
                cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP | cv2.WARP_FILL_OUTLIERS,
            )
            strip = shades[: int(half * np.exp(rng.uniform(-3, 0))) + 1, :half]
            polar = cv2.resize(np.vstack([strip, strip[::-1]]), (half, 4 * half))
            rings = cv2.warpPolar(polar, shades.shape, (half, half), 0.62 * size, flags)
            shades = np.add(shades, rng.uniform(0.5, 1) * (rings - shades), dtype=np.float32)
        outline = to_points(size * np.exp(2j * np.pi * rng.random()) * cut) + half
        opacity = _soft(polygons.fill(np.zeros(shades.shape, np.uint8), outline, 1))
        return (shades - shades.mean()) * rng.uniform(1, 2) + rng.uniform(60, 190), opacity

    def _texture(self, size: tuple[int, int]) -> Shades:
        """A piece of scenery at a random scale, maybe mirrored or in negative."""
        rng = self._rng
        grey = self._scenery[int(rng.integers(len(self._scenery)))]
        zoom = (max(size) / max(grey.shape)) ** rng.random() * np.exp(rng.uniform(-0.5, 0.7))
        spans = [int(length / zoom) + 2 for length in size[::-1]]
        top, left = (
            rng.integers(max(n - m, 0) + 1) for n, m in zip(grey.shape, spans, strict=True)
        )
        grey = resized(grey[top : top + spans[0], left : left + spans[1]], zoom)
        grey = grey[: size[1], : size[0]][:, :: rng.choice([-1, 1])]
        missing = np.subtract(size[::-1], grey.shape).tolist()
        whole = cv2.copyMakeBorder(grey, 0, missing[0], 0, missing[1], cv2.BORDER_WRAP)
        return (255 - whole if rng.random() < 0.25 else whole).astype(np.float32)

    def _backdrop(self, size: tuple[int, int]) -> Shades:
        if self._rng.random() < 0.3:
            return np.full(size[::-1], self._rng.uniform(0, 255), np.float32)
        return self._texture(size)

    def _lit(self, shades: Shades) -> Image:
        rng = self._rng
        if rng.random() < _BLURRED:
            shades = np.asarray(cv2.GaussianBlur(shades, (0, 0), rng.uniform(0.6, 1.6)))
        knots = np.exp(rng.normal(0, _SHADING, (_KNOTS, _KNOTS))).astype(np.float32)
        lit = cv2.convertScaleAbs(np.maximum(shades, 0) * cv2.resize(knots, shades.shape[::-1]))
        curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, _GAMMA))
        return np.asarray(cv2.LUT(lit, np.rint(curve).astype(np.uint8)))


def _soft(mask: Image) -> Shades:
    return np.asarray(cv2.GaussianBlur(mask.astype(np.float32), (5, 5), 1.0))


def _without_objects(picture: View) -> Image:
    """The picture with a plain disc over each object."""
    grey = picture.grey.copy()
    for outline in picture.outlines:
        centre, radius = cv2.minEnclosingCircle(outline.astype(np.float32))
        shade = int(picture.grey.mean())
        cv2.circle(grey, np.rint(centre).astype(int).tolist(), int(radius) + 2, (shade,), -1)
    return grey
