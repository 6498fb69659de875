"""Read LabelMe files. Their points are positions on a canvas, so pixel centres are at +0.5."""

import base64
from typing import Any

import cv2
import numpy as np

from contour_localiser.geometry.polygons import traced
from contour_localiser.io.paths import PictureSearch, portable
from contour_localiser.io.pictures import decode_picture
from contour_localiser.io.regions import (
    Labelled,
    Region,
    as_points,
    box_region,
    pieced_region,
)

_OUTLINES = (
    "polygon",
    "linestrip",
    "rectangle",
    "oriented_rectangle",
    "rotation",
    "circle",
    "mask",
)
_MARKS = ("point", "points", "line")


def read_labelme(document: dict[str, Any], find: PictureSearch) -> Labelled:
    """The file's picture. Shapes of one label and one group are pieces of one object."""
    groups: dict[object, list[Region]] = {}
    for number, shape in enumerate(document["shapes"]):
        if region := _region(shape):
            grouped = shape.get("group_id") is not None and region.closed and not region.is_box
            key = (region.category, shape["group_id"]) if grouped else number
            groups.setdefault(key, []).append(region)
    regions = [_joined(group) for group in groups.values()]
    size = int(document.get("imageWidth") or 0), int(document.get("imageHeight") or 0)
    name = str(portable(document.get("imagePath") or ""))
    return Labelled(name, find(name), size, tuple(filter(None, regions)))


def _joined(group: list[Region]) -> Region | None:
    if len(group) == 1:
        return group[0]
    pieces = [piece for region in group for piece in (region.points, *region.others)]
    return pieced_region(pieces, group[0].category)


def _region(shape: dict[str, Any]) -> Region | None:
    kind = (shape.get("shape_type") or "polygon").strip().lower()
    category = str(shape.get("label") or "").strip()
    if kind not in _OUTLINES + _MARKS:
        raise ValueError(f"shape_type {kind!r} is none of {', '.join(_OUTLINES)}")
    if kind in _MARKS or not shape["points"]:
        return None
    points = as_points(shape["points"]) - 0.5
    if kind == "rectangle":
        return box_region(points, category)
    if kind == "circle":
        centre, rim = points
        angles = np.linspace(0, 2 * np.pi, 90, endpoint=False)
        unit = np.column_stack([np.cos(angles), np.sin(angles)])
        return Region(centre + np.linalg.norm(rim - centre) * unit, category)
    if kind == "mask":
        encoded = base64.b64decode(shape["mask"])
        patch, _ = decode_picture(encoded, f"the mask of {category!r}", cv2.IMREAD_GRAYSCALE)
        corner = np.trunc(points[0] + 0.5)
        return pieced_region([piece + corner for piece in traced(patch > 0)], category)
    return Region(points, category, closed=kind != "linestrip")
