"""Train a class from a labelled set."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2

from contour_localiser.errors import InputError
from contour_localiser.files import PathLike, expanded
from contour_localiser.images import Image, as_image
from contour_localiser.io import pictures
from contour_localiser.io.annotations import Labelled, read_labels
from contour_localiser.io.paths import listed
from contour_localiser.keypoints.progress import Progress, silent
from contour_localiser.model import training
from contour_localiser.model.model import Model
from contour_localiser.settings.keypoints import TrainSettings

_LARGE = 3_000_000  # Pixels.
_NAMED = 5  # Missing pictures that an error lists.


def train(
    annotations: PathLike | Sequence[Labelled],
    backgrounds: PathLike | None = None,
    *,
    name: str | None = None,
    category: str | None = None,
    settings: TrainSettings | None = None,
    progress: Progress = silent,
    **changes: Any,
) -> Model:
    """Make a model of a class of objects. `model.detector.report` says how well it did.

    annotations: a COCO or LabelMe file, a folder of those or of pictures with masks, or the
        result of `read_labels`. A listed picture without an object counts as a background.
    backgrounds: a folder of pictures that show no object of the class.
    name: by default the labels' category, or else "target".
    category: which labels to use, where there are several kinds.
    progress: called with a stage's name, its steps done and its steps in all.
    changes: fields of `TrainSettings`, such as `preset="paper"` or `seed=1`.
    """
    settings = (settings or TrainSettings()).changed(**changes)
    if isinstance(annotations, str | os.PathLike):
        annotations = read_labels(annotations, category)
    missing = [item.name for item in annotations if not item.path.is_file()]
    if missing:
        more = f" and {len(missing) - _NAMED} more" if len(missing) > _NAMED else ""
        raise InputError(f"labelled pictures are missing: {', '.join(missing[:_NAMED])}{more}")
    empty = [] if backgrounds is None else _backgrounds(backgrounds, annotations)
    kinds = (region.category for item in annotations for region in item.regions)
    kind = next(kinds, "")
    return training.train(
        _Pictures([item.path for item in annotations], empty),  # type: ignore[arg-type]
        [item.outlines for item in annotations] + [[] for _ in empty],
        settings,
        name=(kind if any(map(str.isalpha, kind)) else "target") if name is None else name,
        names=[item.name for item in annotations] + [path.name for path in empty],
        progress=progress,
    )


def _backgrounds(folder: PathLike, labels: Sequence[Labelled]) -> list[Path]:
    files = listed(expanded(folder), pictures.SUFFIXES)
    if not files:
        raise InputError(f"{folder} holds no pictures to use as backgrounds")
    labelled = {item.path.resolve() for item in labels if item.regions}
    for file in files:
        if file.resolve() in labelled:
            raise InputError(f"{file} is among the backgrounds, but has a labelled object")
    return files


class _Pictures:
    """Files that are read when asked for."""

    def __init__(self, labelled: list[Path], backgrounds: list[Path]) -> None:
        self._files, self._labelled = labelled + backgrounds, len(labelled)

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, index: int) -> Image:
        file = self._files[index]
        if index >= self._labelled and file.suffix.lower() in (".jpg", ".jpeg"):
            # Training would shrink a large background anyway, and JPEG decodes small far sooner.
            width, height = pictures.read_layout(file).size
            if width * height > _LARGE:
                return as_image(pictures.read_pixels(file, cv2.IMREAD_REDUCED_GRAYSCALE_4)[0])
        return pictures.read_image(file)
