"""Decide which labels belong to which source, frame and model."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from contour_localiser.errors import InputError
from contour_localiser.io.annotations import of_category, read_all_labels
from contour_localiser.io.frames import Frame, Source
from contour_localiser.io.paths import folded, portable
from contour_localiser.io.regions import Labelled, Region
from contour_localiser.io.sources import PictureSource

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Truth:
    """One source's labels. named: whether their categories are names, as a mask's are not."""

    file: Path
    labels: tuple[Labelled, ...]
    categories: tuple[str, ...]
    named: bool = True


def read_truths(
    files: Sequence[Path], sources: Sequence[Path], category: str | None = None
) -> list[Truth | None]:
    """Each source's labels, from a file for each or from one file for all."""
    if not files:
        if category is not None:
            raise InputError("--category chooses among labels, so it needs --truth")
        return [None] * len(sources)
    if len(files) == len(sources):
        return [_own(_read(f, category), s) for f, s in zip(files, sources, strict=True)]
    if len(files) > 1:
        raise InputError(
            f"give --truth once, or once for each of the {len(sources)} sources, not {len(files)}"
        )
    whole = _read(files[0], category)
    parts = [_part(whole, source) for source in sources]
    taken = [id(item) for part in parts if part for item in part.labels]
    if not taken or len(set(taken)) < len(taken):
        raise InputError(
            f"{files[0]} does not tell which source each label is of; give --truth once for each, "
            f"or name frames as {sources[0].stem}/000012.png"
        )
    for source, part in zip(sources, parts, strict=True):
        if part is None:
            logger.warning("%s has no labels for %s", files[0], source)
    return parts


def _read(file: Path, category: str | None) -> Truth:
    labels, named = read_all_labels(file)
    if not labels:
        raise InputError(f"{file} holds no COCO, LabelMe or mask labels")
    if category is not None:
        return Truth(file, tuple(of_category(labels, category, file)), (category,), named=False)
    present = sorted({region.category for item in labels for region in item.regions})
    return Truth(file, tuple(labels), tuple(present), named)


def _own(whole: Truth, source: Path) -> Truth:
    """The source's part of labels that were given for it alone: all, if they have no parts."""
    if part := _part(whole, source):
        return part
    folders = sorted({str(portable(item.name).parent) for item in whole.labels})
    if len(folders) > 1:
        raise InputError(
            f"{whole.file} labels several sources ({', '.join(folders[:10])}), but not {source}"
        )
    return whole


def _part(whole: Truth, source: Path) -> Truth | None:
    """The labels whose pictures are the source's, or else whose names have it as their folder."""
    place = source.resolve()
    homes = {parent: parent.resolve() for parent in {item.path.parent for item in whole.labels}}
    labels = [
        item
        for item in whole.labels
        if place in (homes[item.path.parent], homes[item.path.parent] / item.path.name)
        and item.path.is_file()
    ]
    names = {folded(source.absolute().name), folded(source.absolute().stem)}
    labels = labels or [i for i in whole.labels if folded(portable(i.name).parent.name) in names]
    return replace(whole, labels=tuple(labels)) if labels else None


def scored_models(truth: Truth, names: Sequence[str]) -> list[str]:
    """The models that are scored against labels of their own name; none if any matches any."""
    labelled = set(map(folded, truth.categories))
    if not truth.named or not labelled:
        return []
    scored = sorted({name for name in names if folded(name) in labelled})
    if not scored and (len(labelled) > 1 or len(set(names)) > 1):
        raise InputError(
            f"no category of {truth.file} ({', '.join(truth.categories[:20])}) is a model's name "
            f"({', '.join(names)}); choose one with --category"
        )
    if not scored and names and truth.categories[0]:
        logger.warning("scoring %s against the labels of %s", names[0], truth.categories[0])
    for name in sorted(set(names) - set(scored)) if scored else ():
        logger.warning("%s marks no %s, so its detections are not scored", truth.file, name)
    return scored


class FrameLabels:
    """Looks up each frame's labels, and remembers which were never asked for."""

    def __init__(self, truth: Truth, source: Source) -> None:
        self._truth, self._source = truth, source
        is_pictures = isinstance(source, PictureSource)
        self._files = {file.name: file for file in source.files if is_pictures}
        self._names = set(map(folded, self._files))
        self._by_stem: dict[str, list[Labelled]] = {}
        self._used: set[Labelled] = set()
        for item in truth.labels:
            stem = folded(portable(item.name).stem)
            stem = stem if is_pictures else re.sub(r"^frame[_-]?", "", stem)
            self._by_stem.setdefault(stem, []).append(item)
        possible = {folded(file.stem) for file in self._files.values()}
        if not any(
            stem in possible if is_pictures else re.fullmatch(r"[0-9]{6,}", stem)
            for stem in self._by_stem
        ):
            raise self._mismatch()

    def regions(self, frame: Frame) -> tuple[Region, ...] | None:
        """The frame's objects, or None if it is not labelled."""
        file = self._files.get(frame.name)
        items = self._by_stem.get(folded(file.stem) if file else frame.name, [])
        if file:  # Of a.jpg and a.png, each has its own labels.
            names = [folded(portable(item.name).name) for item in items]
            pairs = list(zip(items, names, strict=True))
            items = [item for item, name in pairs if name == folded(file.name)] or [
                item for item, name in pairs if name not in self._names
            ]
        elif frame.stamp_ns:
            items = items or self._by_stem.get(str(frame.stamp_ns), [])
        if len(items) > 1:
            raise InputError(
                f"{self._truth.file} has several entries that could be frame {frame.name} of "
                f"{self._source.path}: {items[0].name} and {items[1].name}"
            )
        if not items:
            return None
        self._used.add(items[0])
        size = frame.image.shape[1], frame.image.shape[0]
        return (items[0].aligned(file) if file else items[0].sized(size)).regions

    def check_used(self) -> None:
        """At the end of the source: refuse labels that named no frame, and warn if some did not."""
        if not self._used:
            raise self._mismatch()
        unused = [item.name for item in self._truth.labels if item not in self._used]
        if unused:
            logger.warning(
                "%d of the labelled frames in %s, such as %s, are not among those of %s",
                *(len(unused), self._truth.file, unused[0], self._source.path),
            )

    def _mismatch(self) -> InputError:
        example = next(iter(self._files), "000012.png, by their number from 0")
        return InputError(
            f"{self._truth.file} labels no frame of {self._source.path}: it names "
            f"{self._truth.labels[0].name}, and frames are named like {example}"
        )
