"""Read COCO annotations: polygons, run-length masks or boxes. Its pixel centres are at +0.5."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.polygons import traced
from contour_localiser.images import check_size
from contour_localiser.io.paths import PictureSearch, portable
from contour_localiser.io.regions import (
    Labelled,
    Region,
    as_points,
    box_region,
    pieced_region,
)


def read_coco(
    document: dict[str, Any], path: Path, choose: Callable[[list[str]], list[int]] | None = None
) -> list[Labelled]:
    """The document's pictures, or those that `choose` picks by name. Crowds are left out."""
    categories = document.get("categories") or ()
    names = {str(item["id"]): str(item.get("name") or item["id"]).strip() for item in categories}
    notes: dict[str, list[dict[str, Any]]] = {}
    for note in document.get("annotations") or ():
        if not int(note.get("iscrowd") or 0):
            notes.setdefault(str(note["image_id"]), []).append(note)

    images = document["images"]
    if choose:
        images = [images[k] for k in choose([image["file_name"] for image in images])]
    find = PictureSearch(path)
    labels = []
    for image in images:
        name = str(portable(image["file_name"]))
        size = int(image.get("width") or 0), int(image.get("height") or 0)
        try:
            regions = [_region(note, names, size) for note in notes.get(str(image["id"]), ())]
        except ValueError as error:
            raise ValueError(f"in {name}, {error}") from error
        labels.append(Labelled(name, find(name), size, tuple(filter(None, regions))))
    return labels


def _region(note: dict[str, Any], names: dict[str, str], size: tuple[int, int]) -> Region | None:
    number = str(note.get("category_id", ""))
    category = names.get(number, number)
    shape = note.get("segmentation") or []
    if isinstance(shape, dict):
        mask = decode_runs(shape)
        if all(size) and mask.shape[::-1] != size:
            sizes = *mask.shape[::-1], *size
            raise ValueError("a run-length mask is {}x{}, but the picture {}x{}".format(*sizes))
        pieces = traced(mask)
    else:
        flat = shape and not isinstance(shape[0], list)
        paired = len(shape) > 2 and not flat and all(len(item) == 2 for item in shape)
        pieces = [as_points(item) - 0.5 for item in ([shape] if flat or paired else shape) if item]
    if pieces or not note.get("bbox"):
        return pieced_region(pieces, category)
    corner, extent = as_points(note["bbox"])
    return box_region(np.array([corner, corner + extent]) - 0.5, category)


def decode_runs(encoded: dict[str, Any]) -> NDArray[np.bool_]:
    """The (H, W) mask of a run-length encoding, whose runs go down the columns from background."""
    height, width = map(int, encoded["size"])
    check_size(width, height, "a run-length mask")
    counts = encoded["counts"]
    runs = _unpacked(counts) if isinstance(counts, str) else [int(count) for count in counts]
    if sum(runs) != width * height or min(runs) < 0:
        raise ValueError(f"a run-length mask does not fill its {width}x{height} pixels")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(width, height).T


def _unpacked(text: str) -> list[int]:
    """Each character holds five bits of a signed number, low bits first, and a flag for more.

    From the fourth run on, the number is the difference from the last run of the same value.
    """
    runs: list[int] = []
    number = bits = 0
    for character in text:
        more, digit = divmod(ord(character) - ord("0"), 32)
        number += digit << bits
        bits += 5
        if more not in (0, 1) or bits > 35:
            raise ValueError("a run-length mask is damaged")
        if not more:
            number -= (digit >= 16) << bits
            runs.append(number + (runs[-2] if len(runs) > 2 else 0))
            number = bits = 0
    return runs
