"""Compare one frame's detections with its labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from contour_localiser.evaluation import segmentation
from contour_localiser.evaluation.metrics import outline_error
from contour_localiser.finder.results import Detection
from contour_localiser.geometry import polygons
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.io.bags.recorded import Sighting
from contour_localiser.io.regions import Region, box_region
from contour_localiser.keypoints.masks import mask_iou

COCO_IOUS = np.linspace(0.5, 0.95, 10)

Found = Detection | Sighting
Size = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Match:
    """How the detections of one target, best first, agree with its labels in one frame.

    right: (D, 11) whether each has a label of its own, at COCO's ten IoUs and at the hit's.
    iou: the first detection's best overlap, or 0.
    error: its outline error in pixels if it is a hit on an outline, or else NaN.
    """

    right: NDArray[np.bool_]
    iou: float
    error: float


def match(found: Sequence[Found], regions: Sequence[Region], size: Size, hit_iou: float) -> Match:
    """As in COCO, each detection in turn takes the free label that it overlaps most."""
    levels = np.append(COCO_IOUS, hit_iou)
    right = np.zeros((len(found), len(levels)), bool)
    if not found or not regions:
        return Match(right, 0.0, np.nan)
    ious = np.array([[_iou(item.outline, region, size) for region in regions] for item in found])
    free, rows = np.ones((len(levels), len(regions)), bool), np.arange(len(levels))
    for index, overlaps in enumerate(ious):
        offered = overlaps * free
        right[index] = offered.max(axis=1) >= levels
        free[rows, offered.argmax(axis=1)] &= ~right[index]
    label, error = regions[ious[0].argmax()], np.nan
    if right[0, -1] and not label.is_box:
        # A label ends at the frame's border, where the outline goes on.
        outline = found[0].outline
        if ((label.points > -1) & (label.points < size)).all():
            outline = np.clip(outline, -0.5, np.subtract(size, 0.5))
        error = outline_error(outline, label.points, found[0].closed and label.closed)
    return Match(right, float(ious[0].max()), error)


def overlap(found: Sequence[Found], regions: Sequence[Region], size: Size) -> segmentation.Overlap:
    """The MRF paper's areas, for the mask of all detections against that of all labels."""
    labels = [piece for region in regions for piece in (region.points, *region.others)]
    mask, truth = _masks([item.outline for item in found], labels, size)
    inside = segmentation.compare(mask, truth)
    return replace(inside, background=inside.background + size[0] * size[1] - mask.size)


def _iou(outline: Floats, region: Region, size: Size) -> float:
    """The IoU of the pixels inside the frame. A box is compared with the outline's own box."""
    pieces = (region.points, *region.others)
    label = np.vstack(pieces)
    if (outline.min(0) >= label.max(0)).any() or (label.min(0) >= outline.max(0)).any():
        return 0.0
    shape = box_region(outline, "").points if region.is_box else outline
    mask, truth = _masks([shape], pieces, size)
    return mask_iou(mask, truth)


def _masks(first: Sequence[Floats], second: Sequence[Floats], size: Size) -> list[Image]:
    """Each group of polygons filled, in the part of the frame that holds them all."""
    points = np.vstack([*first, *second] or [np.zeros((1, 2))])
    low = np.clip(np.floor(points.min(axis=0)) - 1, 0, np.subtract(size, 1))
    high = np.clip(np.ceil(points.max(axis=0)) + 2, 1, size)
    masks = [np.zeros((high - low).astype(int)[::-1], np.uint8) for _ in range(2)]
    for mask, group in zip(masks, (first, second), strict=True):
        for polygon in group:
            polygons.fill(mask, polygon - low)
    return masks
