"""Turn a mask, or a box round the object, into a polygon."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.errors import InputError
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image

_CUT_SIDE = 256  # Pixels that a box is segmented at.


def given_outline(
    image: Image,
    outline: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    box: ArrayLike | None = None,
) -> ArrayLike:
    """The object's outline, from whichever one of the three is given."""
    if sum(given is not None for given in (outline, mask, box)) != 1:
        raise InputError("give exactly one of an outline, a mask and a box")
    if mask is not None:
        if np.shape(mask) != image.shape[:2]:
            raise InputError(f"the mask has shape {np.shape(mask)}, the image {image.shape[:2]}")
        return outline_of_mask(mask)
    return outline_in_box(image, box) if box is not None else outline  # type: ignore[return-value]


def outline_of_mask(mask: ArrayLike) -> Floats:
    """The (P, 2) outer boundary of the mask's largest region, between its pixels and the rest."""
    borders = polygons.traced(np.asarray(mask) != 0)
    if not borders:
        raise InputError("the mask is empty")
    ring = max(borders, key=lambda border: abs(polygons.signed_area(border)))
    return (np.roll(ring, 1, axis=0) + 2 * ring + np.roll(ring, -1, axis=0)) / 4  # Eases the steps.


def outline_in_box(image: Image, box: ArrayLike) -> Floats:
    """The outline of the object inside an (x, y, width, height) box, by GrabCut.

    x and y are the box's first column and row. If the object fills the box, as a label or a
    marker cut out of a picture does, the outline is the box itself.
    """
    values = np.asarray(box, dtype=np.float64)
    if values.shape != (4,) or not np.isfinite(values).all() or values[2:].min() < 4:
        raise InputError(f"a box is x, y, width, height, at least 4 px each way; got {box!s}")
    size = np.array(image.shape[1::-1])
    low, high = np.maximum(values[:2], 0), np.minimum(values[:2] + values[2:], size)
    if (high - low < values[2:] / 2).any():
        raise InputError(f"the box {box!s} lies off the {size[0]}x{size[1]} image")
    corners = np.array([low, [high[0], low[1]], high, [low[0], high[1]]]) - 0.5

    margin = (high - low).max() / 4
    start = np.maximum(low - margin, 0).astype(int)
    end = np.minimum(high + margin, size).astype(int)
    work = np.maximum((end - start) * min(_CUT_SIDE / (end - start).max(), 1), 4).astype(int)
    zoom = work / (end - start)
    crop = cv2.resize(
        image[start[1] : end[1], start[0] : end[0]], work, interpolation=cv2.INTER_AREA
    )
    crop = cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR) if crop.ndim == 2 else crop
    left, top = np.maximum((low - start) * zoom, 1).astype(int)
    right, bottom = np.minimum(np.ceil((high - start) * zoom), work - 1).astype(int)
    labels = np.full(crop.shape[:2], cv2.GC_BGD, np.uint8)
    labels[top:bottom, left:right] = cv2.GC_PR_FGD
    cv2.setRNGSeed(0)
    cv2.grabCut(
        crop, labels, (0, 0, 1, 1), np.zeros((1, 65)), np.zeros((1, 65)), 4, cv2.GC_INIT_WITH_MASK
    )
    inside = cv2.GaussianBlur((labels == cv2.GC_PR_FGD).astype(np.float32), (0, 0), 1.2) > 0.5
    if not inside.any():
        raise InputError(f"no object stands out in the box {box!s}; give its outline or a mask")
    outline = (outline_of_mask(inside) + 0.5) / zoom - 0.5 + start
    share = cv2.contourArea(outline.astype(np.float32)) / np.prod(high - low)
    if share < 0.05:
        raise InputError(f"no object stands out in the box {box!s}; give its outline or a mask")
    return corners if share > 0.97 else outline
