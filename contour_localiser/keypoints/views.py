"""Labelled pictures, and the turned and scaled views of them that a detector trains on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError
from contour_localiser.geometry import polygons
from contour_localiser.geometry.class_shape import similarities, to_complex, to_points
from contour_localiser.geometry.shapes import RIGID, Floats, decompose
from contour_localiser.images import Image
from contour_localiser.keypoints.features import Keypoints
from contour_localiser.keypoints.scale_space import resized

_SCALES = (0.55, 1.35)  # Of the working size.
_FEWEST_KEYPOINTS = 20


@dataclass(frozen=True, eq=False)
class View:
    """A grey picture with its objects' outlines and (N, 8 + K) shapes; a background has none.

    source: the number of the picture that it shows.
    focus: the object that it was made for. Others may be cut, or far from the working size.
    """

    grey: Image
    outlines: Sequence[Floats]
    shapes: Floats
    source: int
    focus: int = 0

    @property
    def size(self) -> tuple[int, int]:
        """(width, height)."""
        return self.grey.shape[1], self.grey.shape[0]

    @property
    def centres(self) -> NDArray[np.complexfloating]:
        """(N,) the objects' centres, x + iy."""
        return to_complex(self.shapes[:, :2])

    @property
    def poses(self) -> NDArray[np.complexfloating]:
        """(N,) the objects' scale * exp(i * rotation)."""
        scale, rotation, _ = decompose(self.shapes)
        return scale * np.exp(1j * rotation)

    def instances(self) -> NDArray[np.int32]:
        """(H, W): the index of the object on each pixel, or -1."""
        numbers = np.zeros(self.grey.shape, np.int32)
        for index, outline in enumerate(self.outlines):
            polygons.fill(numbers, outline, index + 1)  # type: ignore[arg-type]
        return numbers - 1

    def truth(self) -> Image:
        """(H, W): 1 on the objects."""
        return (self.instances() >= 0).astype(np.uint8)

    def moved(self, grey: Image, gain: complex, shift: complex) -> "View":
        """The view of `grey`, which shows this one's point z at gain * z + shift."""
        outlines = [to_points(gain * to_complex(each) + shift) for each in self.outlines]
        shapes = similarities(
            gain * self.centres + shift, gain * self.poses, self.shapes[:, RIGID:]
        )
        return View(grey, outlines, shapes, self.source, self.focus)

    def zoomed(self, zoom: float) -> "View":
        """The view resized."""
        return self.moved(resized(self.grey, zoom), zoom, (zoom - 1) * (0.5 + 0.5j))

    def around(self, index: int, size: float, working_size: float) -> "View":
        """One object with as much of its surroundings, and as much detail, as training uses.

        size: the root of the mean outline's area.
        """
        extent = size * abs(self.poses[index])
        outline, margin = self.outlines[index], 1.5 * extent
        left, top = np.clip(outline.min(axis=0) - margin, 0, self.size).astype(int)
        right, bottom = np.clip(outline.max(axis=0) + margin, 0, self.size).astype(int)
        part = self.grey[top:bottom, left:right].copy()
        view = replace(self.moved(part, 1, -complex(left, top)), focus=index)
        zoom = _SCALES[1] * working_size / extent
        return view.zoomed(zoom) if zoom < 1 else view


def random_view(
    picture: View, size: float, working_size: float, context: float, rng: np.random.Generator
) -> View:
    """The surroundings of the picture's focus, at any angle and at about the working size.

    size: the root of the mean outline's area. context: the margin, in working sizes.
    """
    index = picture.focus
    wanted = working_size * np.exp(rng.uniform(*np.log(_SCALES)))
    zoom = wanted / (size * abs(picture.poses[index]))
    if zoom < 1:
        picture, zoom = picture.zoomed(zoom), 1.0
    gain = zoom * np.exp(2j * np.pi * rng.random())
    width, height = picture.size
    corners = to_points(gain * np.array([0, width, 1j * height, width + 1j * height]))
    outline = to_points(gain * to_complex(picture.outlines[index]))
    margin = context * working_size
    low = np.maximum(corners.min(axis=0), outline.min(axis=0) - margin)
    high = np.minimum(corners.max(axis=0), outline.max(axis=0) + margin)
    # What lies beyond the picture varies, so that its frame is no cue.
    grey = cv2.warpAffine(
        picture.grey,
        np.array([[gain.real, -gain.imag, -low[0]], [gain.imag, gain.real, -low[1]]]),
        np.clip(high - low, 16, 8 * working_size).astype(int).tolist(),
        borderMode=cv2.BORDER_REPLICATE if rng.random() < 0.5 else cv2.BORDER_CONSTANT,
        borderValue=(int(rng.integers(256)),),
    )
    return picture.moved(np.asarray(grey), gain, -complex(*low))


def on_objects(views: Sequence[View], keypoints: Sequence[Keypoints]) -> list[NDArray[np.bool_]]:
    """For each view, which of its keypoints lie on an object. Too few on or off is an error."""
    on = [points.values_in(view.truth()) > 0 for view, points in zip(views, keypoints, strict=True)]
    count = sum(int(each.sum()) for each in on)
    if count < _FEWEST_KEYPOINTS:
        raise InputError(f"the labelled objects have too little texture: {count} keypoints in all")
    if sum(map(len, on)) - count < _FEWEST_KEYPOINTS:
        raise InputError("the pictures have too little texture beside the objects; add backgrounds")
    return on
