"""Read mask pictures: 0/1, 0/255, paletted, numbered, soft-edged, inverted or transparent."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.polygons import traced
from contour_localiser.io import pictures
from contour_localiser.io.paths import folded, listed
from contour_localiser.io.regions import Labelled, Region, pieced_region

_VOC_BORDER = 0xE0E0C0  # The colour that Pascal VOC's palette draws round each object.
_MASK_ENDINGS = ("_mask", "-mask", ".mask")
_MIN_SHARE = 0.05  # Blobs under this share of the largest are pieces of it, not objects.


def read_mask(path: Path, picture: Path) -> Labelled:
    """The objects of a mask. With several values, each value or #rrggbb colour is a category."""
    layers, size = _layers(path)
    regions: list[Region] = []
    for category, layer in layers:
        if whole := pieced_region(traced(layer), category):
            rest = [Region(piece, category) for piece in whole.others]
            large = [region for region in rest if region.area >= _MIN_SHARE * whole.area]
            small = tuple(region.points for region in rest[len(large) :])
            regions += [Region(whole.points, category, others=small), *large]
    return Labelled(picture.name, picture, size, tuple(regions))


def mask_pairs(folder: Path) -> list[tuple[Path, Path]]:
    """Each (mask, picture) of a folder. A mask is `masks/NAME.png` or `NAME_mask.png`."""
    inner = {folded(path.name): path for path in folder.iterdir() if path.is_dir()}
    files = listed(inner.get("images", folder), pictures.SUFFIXES)
    masks = [path for path in files if _is_marked(path)]
    if "masks" in inner:
        masks += listed(inner["masks"], pictures.SUFFIXES)
    by_stem = {folded(path.stem): path for path in files}
    pairs = []
    for mask in masks:
        stem = mask.stem[: -len("_mask")] if _is_marked(mask) else mask.stem
        pairs.append((mask, by_stem.get(folded(stem), inner.get("images", folder) / stem)))
    return pairs


def _is_marked(path: Path) -> bool:
    return folded(path.stem).endswith(_MASK_ENDINGS)


def _layers(path: Path) -> tuple[Iterable[tuple[str, NDArray[np.bool_]]], tuple[int, int]]:
    """Each value that marks objects, with its mask, made in turn; and the (width, height)."""
    pixels, opacity = pictures.read_pixels(path)
    size = pixels.shape[1], pixels.shape[0]
    if opacity is not None:
        return [("", opacity > 0.5)], size
    if pixels.ndim == 3 and not np.ptp(pixels, axis=2).any():
        pixels = pixels[..., 0]
    coloured = pixels.ndim == 3
    # Colours of 8 bits become one number, 0xRRGGBB, which float32 holds exactly.
    values = (pixels @ np.array([1, 2**8, 2**16]) if coloured else pixels).astype(np.float32)
    if coloured:
        values[values == _VOC_BORDER] = 0

    # Zero is background, unless another value surrounds the picture, as in black on white.
    rim, counts = np.unique(
        np.r_[values[[0, -1]].flat, values[:, [0, -1]].flat], return_counts=True
    )
    background = rim[counts.argmax()] if counts[rim != 0].sum() > 0.9 * counts.sum() else 0
    square = np.ones((3, 3), np.uint8)
    solid = np.unique(values[cv2.erode(values, square) == cv2.dilate(values, square)])
    every = np.unique(values)

    # Smoothing and JPEG leave many values that fill no area; the edge is then at half contrast.
    if len(every) > min(1.5 * len(solid), 256):
        base = pixels[values == background][0] if background else 0
        contrast = np.atleast_3d(np.abs(pixels.astype(np.float32) - base)).max(axis=2)
        return [("", contrast > contrast.max() / 2)], size
    marks = every[every != background]
    if len(marks) == 1:
        return [("", values == marks[0])], size
    return ((f"#{int(v):06x}" if coloured else f"{v:g}", values == v) for v in marks), size
