"""Teach from a picture, a frame or a drawing."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from contour_localiser.api.teaching_plane import check_plane, teach_flat, teach_part
from contour_localiser.errors import InputError
from contour_localiser.files import PathLike, expanded
from contour_localiser.geometry.camera import Camera
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image, as_image
from contour_localiser.io import drawings, pictures
from contour_localiser.io.annotations import read_outline
from contour_localiser.io.regions import Region
from contour_localiser.io.sources import PictureSource, open_source
from contour_localiser.model.model import Model
from contour_localiser.model.segmentation import given_outline
from contour_localiser.settings import PriorSettings
from contour_localiser.settings.pose import PlaneSettings

_PATH = (str, os.PathLike)
_NEEDS_OUTLINE = (
    "say where the object is: --outline with a COCO file, a LabelMe file or a mask, "
    "or --box X,Y,W,H"
)


def teach(
    image: Image | PathLike,
    outline: ArrayLike | PathLike | None = None,
    *,
    mask: ArrayLike | PathLike | None = None,
    box: Sequence[float] | None = None,
    closed: bool = True,
    name: str | None = None,
    width: float | None = None,
    category: str | None = None,
    frame: int | None = None,
    topic: str | None = None,
    prior: PriorSettings | None = None,
    plane: PlaneSettings | None = None,
    camera: Camera | None = None,
    ask: Callable[[Image], tuple[Floats, bool]] | None = None,
    **changes: Any,
) -> Model:
    """Make a model of the object in one picture.

    image: an array; a picture file; a folder, video or bag with its `frame` (and `topic`);
        or an SVG or DXF drawing, which is its own outline and gives the width.
    outline: (P, 2) pixels, a curve if not `closed`; or a COCO, LabelMe or mask file.
    mask, box: instead of an outline, (H, W) values that are non-zero on the object, or
        (x, y, width, height). A cut-out picture with a transparent background needs none of them.
    name: by default the label's category, or else the file's name.
    width: the outline's extent along x in metres, if the picture faces the object.
    category: which labels to use, where a file has several kinds; in a drawing, a layer or an id.
    camera: the one that took the picture, so that its distortion is undone.
    ask: called with the picture if nothing else says where the object is. It returns the outline,
        and whether that is closed.
    changes: fields of `PriorSettings` and `PlaneSettings`, such as `max_tilt=30, origin=(80, 45)`.
    """
    flat = {key: changes.pop(key) for key in PlaneSettings.declared() if key in changes}
    plane = (plane or PlaneSettings()).changed(**flat)
    prior = (prior or PriorSettings()).changed(**changes)
    if sum(given is not None for given in (outline, mask, box)) > 1:
        raise InputError("give only one of an outline, a mask and a box")
    labels = next((given for given in (outline, mask) if isinstance(given, _PATH)), None)
    place: dict[str, Any] = {"outline": outline, "mask": mask, "box": box}
    placed = any(given is not None for given in (outline, mask, box))
    path = expanded(image) if isinstance(image, _PATH) else None

    if drawings.is_drawing(labels) or (drawings.is_drawing(path) and placed):
        raise InputError("a drawing is taught alone: pass it as the picture, with no outline")
    if path and drawings.is_drawing(path):
        part = drawings.read_drawing(path, category, width)
        return teach_part(part, name or path.stem, prior, plane)

    check_plane(plane, width, prior)
    pixels, file, is_file = _picture(image, frame, topic)
    if not placed and file and is_file and pictures.read_pixels(file)[1] is not None:
        labels = file
    if labels is not None:
        size = None if is_file else (pixels.shape[1], pixels.shape[0])
        region = read_outline(labels, file, category, size=size, prefer=name)
        place, closed = _place(region), region.closed
        name = name or (region.category if Path(labels).suffix.lower() == ".json" else None)
    elif not placed and ask:
        place["outline"], closed = ask(pixels)
    elif not placed:
        raise InputError(_NEEDS_OUTLINE)
    name = name or (path.stem if path else "target")
    return teach_flat(
        pixels, given_outline(pixels, **place), closed, name, width, prior, plane, camera
    )


def _picture(
    image: Image | PathLike, index: int | None, topic: str | None
) -> tuple[Image, Path | None, bool]:
    """The pixels to teach from, their name in annotations, and whether that is a file."""
    if not isinstance(image, _PATH):
        return as_image(image), None, False
    source = open_source(image, topic)
    if index is None and source.length != 1:
        count = f"its {source.length} frames" if source.length else "its frames"
        raise InputError(f"choose one of {count} in {image} with --frame N, from 0")
    frame = source.frame(index or 0)
    if isinstance(source, PictureSource):
        return frame.image, source.files[index or 0], True
    return frame.image, Path(frame.name), False


def _place(region: Region) -> dict[str, Any]:
    if not region.is_box:
        return {"outline": region.points}
    return {"box": (*(region.points[0] + 0.5), *np.ptp(region.points, axis=0))}
