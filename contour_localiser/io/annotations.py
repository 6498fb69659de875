"""Read labels from COCO, LabelMe or mask files: one outline to teach, or a whole labelled set."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from contour_localiser.errors import InputError
from contour_localiser.files import PathLike, expanded
from contour_localiser.io import pictures
from contour_localiser.io.coco import read_coco
from contour_localiser.io.labelme import read_labelme
from contour_localiser.io.masks import mask_pairs, read_mask
from contour_localiser.io.paths import PictureSearch, folded, listed, portable, reading
from contour_localiser.io.regions import Labelled, Region

__all__ = ["Labelled", "Region", "read_all_labels", "read_labels", "read_outline"]

MAX_BYTES = 2**30


def read_outline(
    path: PathLike,
    image_path: PathLike | None,
    category: str | None = None,
    *,
    size: tuple[int, int] | None = None,
    prefer: str | None = None,
) -> Region:
    """The outline that a COCO, LabelMe or mask file gives for one picture.

    Of several objects of one category it is the largest. For a frame that is no file, pass its
    name, or None if it has none, and its (width, height) as `size`. Without a `category`,
    `prefer` is used as one if the picture has it.
    """
    file, picture = expanded(path), expanded(image_path or "the picture")
    if file.suffix.lower() in pictures.SUFFIXES:
        labels = read_mask(file, picture)
    else:
        name = picture.absolute() if image_path else None
        [labels] = _read_json(file, PictureSearch(file), lambda names: [_entry(names, name, file)])
    labels = replace(labels, name=picture.name)
    labels = labels.sized(size) if size else labels.aligned(picture)
    if not labels.regions:
        raise InputError(f"{path} marks no object in {picture.name}")
    if prefer and any(folded(region.category) == folded(prefer) for region in labels.regions):
        category = category or prefer
    [labels] = of_category([labels], category, file)
    return max(labels.regions, key=lambda region: (not region.is_box, region.area))


def read_labels(path: PathLike, category: str | None = None) -> list[Labelled]:
    """Every picture of a COCO or LabelMe file, or of a folder of those or of masks.

    Pictures without an object of the category are included, with no outlines. Labels of several
    categories need `category`, except in masks, where each value may be an instance.
    """
    with reading(path) as file:
        labels, named = read_all_labels(path)
        if not any(item.regions for item in labels):
            raise InputError(f"{path} holds no COCO, LabelMe or mask labels that mark an object")
        if named or category is not None:
            labels = of_category(labels, category, file)
        return [item.aligned(item.path) if item.path.is_file() else item for item in labels]


def read_all_labels(path: PathLike) -> tuple[list[Labelled], bool]:
    """As `read_labels`, with every category, and whether the categories have names.

    The labels need not mark any object, and are not yet turned with their pictures.
    """
    with reading(path) as file:
        return _read_folder(file) if file.is_dir() else (_read_json(file), True)


def _read_folder(folder: Path) -> tuple[list[Labelled], bool]:
    """The folder's labels, and whether their categories have names."""
    labels: list[Labelled] = []
    find = PictureSearch(folder / "annotations.json")
    for file in listed(folder, {".json"}):
        labels += _read_json(file, find, foreign_ok=True)
    if labels:
        return labels, True
    return [read_mask(mask, picture) for mask, picture in mask_pairs(folder)], False


def _read_json(
    path: Path,
    find: PictureSearch | None = None,
    choose: Callable[[list[str]], list[int]] | None = None,
    foreign_ok: bool = False,
) -> list[Labelled]:
    document = _load(path)
    keys = document.keys() if isinstance(document, dict) else ()
    with _well_formed(path):
        if "shapes" in keys:
            find = find or PictureSearch(path)
            labels = read_labelme(document, find)
            if labels.path.is_file():
                return [labels]
            # The pair was renamed after labelling, or the labels are of a frame.
            twin = find.namesake(path, pictures.SUFFIXES)
            return [replace(labels, name=twin.name, path=twin) if twin else labels]
        if "images" in keys:
            return read_coco(document, path, choose)
    if foreign_ok:
        return []
    raise InputError(f'{path} is neither COCO (no "images") nor LabelMe (no "shapes")')


def _load(path: Path) -> Any:
    with reading(path):
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES >> 30} GiB for annotations")
        try:
            return json.loads(path.read_bytes())
        except UnicodeDecodeError as error:
            raise InputError(f"{path} is not JSON in UTF-8: byte {error.start} is wrong") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON: {error}") from error


@contextmanager
def _well_formed(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if str(path) in str(error):
            raise
        raise InputError(f"{path}: {error}") from error
    except KeyError as error:
        raise InputError(f"{path} has an entry without {error}") from error
    except (ValueError, TypeError, AttributeError, IndexError, OverflowError, OSError) as error:
        raise InputError(f"{path} has a malformed entry: {error}") from error


def _entry(names: list[str], picture: Path | None, file: Path) -> int:
    """Which of the names is the picture's: the one that shares the longest end of its path."""
    if picture is None:
        if len(names) != 1:
            raise InputError(f"{file} labels {len(names)} pictures; pass the picture as a path")
        return 0

    def likeness(name: str) -> tuple[bool, int, bool, bool]:
        written = portable(name)
        pairs = zip(written.parent.parts[::-1], picture.parent.parts[::-1], strict=False)
        folders = [*(folded(ours) == folded(theirs) for ours, theirs in pairs), False]
        whole = folders.index(False) == len(written.parent.parts)
        same = folded(written.name) == folded(picture.name)
        return same, folders.index(False), whole, written.name == picture.name

    stem = folded(picture.stem)
    ranks = {k: likeness(n) for k, n in enumerate(names) if folded(portable(n).stem) == stem}
    if not ranks:
        example = f"; its first is {names[0]}" if names else ""
        raise InputError(f"{file} has no entry for {picture.name}{example}")
    top = max(ranks.values())
    best = [k for k, rank in ranks.items() if rank == top]
    if len(best) > 1:
        both = " and ".join(names[k] for k in best[:2])
        raise InputError(f"{file} has several entries that could be {picture.name}: {both}")
    return best[0]


def of_category(labels: list[Labelled], category: str | None, file: Path) -> list[Labelled]:
    """The labels with only this category's objects. With None, they must all be of one."""
    present = sorted({region.category for item in labels for region in item.regions})
    choices = ", ".join(present[:20]) + (", ..." if len(present) > 20 else "")
    if category is None:
        if len({folded(name) for name in present}) > 1:
            raise InputError(
                f"{file} marks several categories; choose one with --category: {choices}"
            )
        return labels
    wanted = {name for name in present if folded(name) == folded(category)}
    if not wanted:
        has = f"it has {choices}" if choices else "it names none"
        raise InputError(f"{file} marks nothing as {category!r}; {has}")
    return [
        replace(item, regions=tuple(r for r in item.regions if r.category in wanted))
        for item in labels
    ]
