"""Labelled pictures, and the turned and scaled views of them that a detector trains on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError
from contour_localiser.geometry import polygons
from contour_localiser.geometry.class_shape import similarities, to_complex, to_points
from contour_localiser.geometry.shapes import RIGID, Floats, assemble, decompose, linear_part
from contour_localiser.images import Image
from contour_localiser.keypoints.features import Keypoints
from contour_localiser.keypoints.scale_space import resized
from contour_localiser.keypoints.template import Template

_SCALES = (0.55, 1.35)  # Of the working size.
_STRETCH = 0.02  # The deviation of a view's skew.
_ALIKE = 0.85  # The correlation of a symmetric picture with its mirror image.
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
    picture: View,
    template: Template,
    working_size: float,
    context: float,
    mirror: bool,
    rng: np.random.Generator,
) -> View:
    """The picture's focus at any angle, a little stretched, and at about the working size.

    context: the margin around it, in working sizes.
    """
    wanted = working_size * np.exp(rng.uniform(*np.log(_SCALES)))
    zoom = wanted / (template.size * abs(picture.poses[picture.focus]))
    if zoom < 1:
        picture, zoom = picture.zoomed(zoom), 1.0
    skew = complex(*rng.normal(0, _STRETCH, 2))
    linear = linear_part(assemble(0, zoom, rng.uniform(0, 2 * np.pi), skew))
    linear = linear * [-1 if mirror else 1, 1]
    corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * picture.size @ linear.T
    outline, margin = picture.outlines[picture.focus] @ linear.T, context * working_size
    low = np.maximum(corners.min(axis=0), outline.min(axis=0) - margin)
    high = np.minimum(corners.max(axis=0), outline.max(axis=0) + margin)
    matrix = np.column_stack([linear, -low])
    # What lies beyond the picture varies, so that its frame is no cue.
    grey = cv2.warpAffine(
        picture.grey,
        matrix,
        np.clip(high - low, 16, 8 * working_size).astype(int).tolist(),
        borderMode=cv2.BORDER_REPLICATE if rng.random() < 0.5 else cv2.BORDER_CONSTANT,
        borderValue=(int(rng.integers(256)),),
    )
    outlines = [each @ linear.T - low for each in picture.outlines]
    shapes = template.mapped(picture.shapes, matrix)
    return replace(picture, grey=np.asarray(grey), outlines=outlines, shapes=shapes)


def mean_picture(pictures: Sequence[View], zoom: float, origin: Floats, size: Floats) -> Image:
    """The mean of the pictures' aligned objects, in an image of `size` (width, height).

    The point x of the mean outline lies at origin + zoom * x.
    """
    examples = [picture for picture in pictures if picture.outlines]
    total = np.zeros(size[::-1].astype(int))
    for picture in examples:
        gain = picture.poses[picture.focus] / zoom
        shift = picture.centres[picture.focus] - gain * complex(*origin)
        total += cv2.warpAffine(
            picture.grey,
            np.array([[gain.real, -gain.imag, shift.real], [gain.imag, gain.real, shift.imag]]),
            total.shape[::-1],
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
    return np.rint(total / len(examples)).astype(np.uint8)


def is_symmetric(pictures: Sequence[View], template: Template) -> bool:
    """Whether the mean example looks like its mirror image, as a face does and a bicycle not."""
    zoom = 48 / template.size
    half = np.ceil(np.abs(template.mean).max(axis=0) * zoom)
    mean = mean_picture(pictures, zoom, half, 2 * half + 1).astype(np.float32)
    detail = cv2.GaussianBlur(mean, (0, 0), 1.5) - cv2.GaussianBlur(mean, (0, 0), 5)
    inside = polygons.fill(np.zeros(mean.shape, np.uint8), template.mean * zoom + half, 1)
    alike = [
        (part * part[:, ::-1]).sum() > _ALIKE * (part * part).sum()
        for part in (detail * inside, inside)
    ]
    return all(alike)


def on_objects(views: Sequence[View], keypoints: Sequence[Keypoints]) -> list[NDArray[np.bool_]]:
    """For each view, which of its keypoints lie on an object. Too few on or off is an error."""
    on = [points.values_in(view.truth()) > 0 for view, points in zip(views, keypoints, strict=True)]
    count = sum(int(each.sum()) for each in on)
    if count < _FEWEST_KEYPOINTS:
        raise InputError(f"the labelled objects have too little texture: {count} keypoints in all")
    if sum(map(len, on)) - count < _FEWEST_KEYPOINTS:
        raise InputError("the pictures have too little texture beside the objects; add backgrounds")
    return on
