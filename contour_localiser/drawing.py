"""Pictures for people: what was found in a frame, and what a model was taught."""

import unicodedata
from collections.abc import Sequence

import cv2
import numpy as np

from contour_localiser.finder.results import Detection, Result
from contour_localiser.geometry import shapes
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image, as_image
from contour_localiser.keypoints.evidence import Evidence
from contour_localiser.model.model import Model

Colour = tuple[int, int, int]

# Blue, green, red, by rank.
COLOURS: tuple[Colour, ...] = (
    (80, 230, 40),
    (0, 190, 255),
    (255, 190, 60),
    (230, 110, 255),
    (60, 245, 245),
    (110, 120, 255),
)
_INK = (20, 20, 20)
_OFF, _ON = (255, 200, 150), (60, 60, 255)  # Keypoints by label.
_SHIFT = 4  # OpenCV draws at 1 / 2^_SHIFT of a pixel.
_PARTICLES = 12  # Drawn in a frame, shared among its detections.
_PREVIEW_SIDE = 720
_PREVIEW_NORMALS = 48


def overlay(image: Image, result: Sequence[Detection], keypoints: bool = False) -> Image:
    """A BGR copy of the frame with each detection's outline, rank, name and probability.

    Thin lines are a few of its particles: where they stray from the outline, the pose is unsure.
    keypoints: also draw each detector's triangulation, bright where the MRF labels the object.
    """
    canvas = _canvas(image)
    weight = max(1, round(max(canvas.shape) / 900))
    if keypoints and isinstance(result, Result):
        _triangulations(canvas, list(result.evidence.values()), weight)
    ranked = [(k + 1, found, COLOURS[k % len(COLOURS)]) for k, found in enumerate(result)][::-1]
    for _, found, colour in ranked:
        pale = (colour[0] + 255) // 2, (colour[1] + 255) // 2, (colour[2] + 255) // 2
        _curves(canvas, _particle_outlines(found, _PARTICLES // len(ranked)), found.closed, pale, 1)
        _curves(canvas, [found.outline], found.closed, colour, 2 * weight)
    for rank, found, colour in ranked:
        text = f"{rank} {found.name} {found.probability:.2f}"
        _label(canvas, text, found.outline[found.outline[:, 1].argmin()], colour, weight)
    return canvas


def preview(model: Model, view: int = 0) -> Image:
    """The taught picture, with the spline, its outward normals and its centroid."""
    taught = model.views[view]
    zoom = _PREVIEW_SIDE / max(taught.picture.shape[:2])
    size = [max(round(side * zoom), 1) for side in taught.picture.shape[1::-1]]
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    canvas = _canvas(as_image(cv2.resize(taught.picture, size, interpolation=method)))

    def placed(points: Floats) -> Floats:
        return (points + taught.centre + 0.5) * size / taught.picture.shape[1::-1] - 0.5

    feet, normals = taught.outline.sample(_PREVIEW_NORMALS)
    strokes = np.stack([placed(feet) - 8 * normals, placed(feet) + 18 * normals], axis=1)
    _curves(canvas, list(strokes), False, COLOURS[1], 1)
    _curves(canvas, [placed(taught.outline.sample(400)[0])], taught.outline.closed, COLOURS[0], 2)
    cross = placed(np.zeros(2)) + np.array([[[-7, 0], [7, 0]], [[0, -7], [0, 7]]])
    _curves(canvas, list(cross), False, COLOURS[0], 2)
    _label(canvas, model.name, np.zeros(2), COLOURS[0], 1)
    return canvas


def _canvas(image: Image) -> Image:
    image = as_image(image)
    return as_image(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)) if image.ndim == 2 else image.copy()


def _triangulations(canvas: Image, fields: list[Evidence], weight: int) -> None:
    for label, colour, opacity in ((False, _OFF, 0.3), (True, _ON, 0.7)):
        layer = canvas.copy()
        for field in fields:
            points = field.keypoints.points
            triangles = field.triangles[field.labels[field.triangles].all(axis=1) == label]
            _curves(layer, list(points[triangles]), True, colour, 1)
            dots = points[field.labels == label, None].repeat(2, axis=1)
            _curves(layer, list(dots), False, colour, (3 + label) * weight)
        cv2.addWeighted(layer, opacity, canvas, 1 - opacity, 0, dst=canvas)


def _particle_outlines(found: Detection, count: int) -> list[Floats]:
    """The outlines of `count` particles of the detection's view, picked by their weights."""
    same = found.particles.views == found.view
    weights = np.cumsum(found.particles.weights[same])
    if not count or not len(weights):
        return []
    picks = np.searchsorted(weights, (np.arange(count) + 0.5) / count * weights[-1])
    # Undo the detection's shape, which gives back the taught outline without the model at hand.
    flat = (found.outline - found.centre) @ np.linalg.pinv(shapes.linear_part(found.shape)).T
    taught = flat / np.maximum(1 - flat @ found.shape[6:8], 0.2)[:, None]
    return list(shapes.transform(found.particles.shapes[same][np.unique(picks)], taught))


def _curves(canvas: Image, curves: list[Floats], closed: bool, colour: Colour, width: int) -> None:
    fixed = [np.clip(np.rint(c * 2**_SHIFT), -(2**20), 2**20).astype(np.int32) for c in curves]
    cv2.polylines(canvas, fixed, closed, colour, width, cv2.LINE_AA, _SHIFT)


def _label(canvas: Image, text: str, above: Floats, colour: Colour, weight: int) -> None:
    """Write on a tab over a point, moved as far as needed to lie inside the picture."""
    # OpenCV 4's fonts have only ASCII, so drop accents instead of drawing them as "??".
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    text, font, scale, pad = "".join(letters), cv2.FONT_HERSHEY_SIMPLEX, 0.45 * weight, 3 * weight
    (width, height), descent = cv2.getTextSize(text, font, scale, weight)
    tab = np.array([width + 2 * pad, height + descent + pad])
    room = np.subtract(canvas.shape[1::-1], tab)
    x, y = map(int, np.maximum(np.minimum(above - tab * (0.5, 1) - (0, pad), room), 0))
    cv2.rectangle(canvas, (x, y), (x + int(tab[0]), y + int(tab[1])), colour, cv2.FILLED)
    cv2.putText(canvas, text, (x + pad, y + pad + height), font, scale, _INK, weight, cv2.LINE_AA)
