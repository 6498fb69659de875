"""Train a keypoint detector from labelled pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError
from contour_localiser.geometry.class_shape import ClassShape, checked_outline, learn_shape
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image, as_image
from contour_localiser.keypoints.packing import Detector
from contour_localiser.keypoints.paper_training import train_paper
from contour_localiser.keypoints.progress import Progress, counted, silent
from contour_localiser.keypoints.report import Report
from contour_localiser.keypoints.scale_space import to_grey
from contour_localiser.keypoints.template import Template
from contour_localiser.keypoints.views import View
from contour_localiser.keypoints.vote_training import train_votes
from contour_localiser.settings.keypoints import TrainSettings

FEWEST_PICTURES = 5
MOST_PICTURES = 800  # With objects, and as many without. Of more, an even selection is used.
_MOST_PIXELS = 600_000  # Of a picture as it is kept, unless its objects need more.


@dataclass(frozen=True, eq=False)
class Training:
    """A detector, how well it did, and the class's shape with the pose of each example used."""

    detector: Detector
    report: Report
    shape: ClassShape


def train_detector(
    images: Sequence[Image],
    outlines: Sequence[Sequence[Floats]],
    settings: TrainSettings | None = None,
    *,
    names: Sequence[str] | None = None,
    corresponding: bool = False,
    progress: Progress = silent,
) -> Training:
    """Learn to find the objects that are outlined in the images.

    images: grey or BGR. Each is asked for at most once, so the sequence may read files lazily.
    outlines: for each image, its objects' closed (P, 2) outlines; none for a background.
    names: what errors call the images. corresponding: see `learn_shape`.
    """
    settings = settings or TrainSettings()
    if len(images) != len(outlines):
        raise InputError(f"there are {len(images)} images but labels for {len(outlines)}")
    names = names or [f"image {index + 1}" for index in range(len(images))]
    labelled = _evenly([k for k, each in enumerate(outlines) if len(each)])
    empty = _evenly([k for k, each in enumerate(outlines) if not len(each)])
    if len(labelled) < FEWEST_PICTURES:
        raise InputError(
            f"training needs at least {FEWEST_PICTURES} pictures with an object, "
            f"got {len(labelled)}"
        )
    checked = {
        k: [checked_outline(each, names[k]) for each in outlines[k]] for k in labelled + empty
    }
    examples = [outline for k in labelled for outline in checked[k]]
    shape = learn_shape(examples, settings.modes, corresponding)
    template = Template(shape.mean, shape.modes)

    pictures, first = [], 0
    for k in counted(labelled + empty, "pictures", progress):
        shapes = shape.shapes[first : first + len(checked[k])]
        first += len(shapes)
        picture = View(to_grey(as_image(images[k])), checked[k], shapes, k)
        pictures.append(_prepared(picture, names[k], template, settings))
    aside = np.concatenate([set_aside(len(part), settings.held_out) for part in (labelled, empty)])
    held_out = [picture for picture, held in zip(pictures, aside, strict=True) if held]
    rest = [picture for picture, held in zip(pictures, aside, strict=True) if not held]

    train = train_paper if settings.preset == "paper" else train_votes
    detector, fitted = train(rest, held_out, template, settings, progress)
    held = sum(len(picture.outlines) for picture in held_out)
    return Training(detector, Report(len(examples), held, len(empty), *fitted), shape)


def _evenly(indices: list[int]) -> list[int]:
    count = min(len(indices), MOST_PICTURES)
    return [indices[k * len(indices) // count] for k in range(count)]


def set_aside(count: int, share: float) -> NDArray[np.bool_]:
    """Which pictures to hold out: two runs, since neighbours often show the same scene."""
    aside = np.zeros(count, bool)
    held = max(round(count * share), 1) if count > 1 else 0
    aside[count // 3 :][: held // 2] = True
    aside[count - (held - held // 2) :] = True
    return aside


def _prepared(picture: View, name: str, template: Template, settings: TrainSettings) -> View:
    """Check that the labels lie on the picture, and shrink it if it is needlessly large."""
    for outline in picture.outlines:
        if (outline.max(axis=0) < 0).any() or (outline.min(axis=0) >= picture.size).any():
            raise InputError(f"{name}: an outline lies outside the picture")
    zoom = (_MOST_PIXELS / picture.grey.size) ** 0.5
    if picture.outlines:
        smallest = template.size * np.abs(picture.poses).min()
        zoom = max(zoom, 1.5 * settings.working_size / smallest)
        if settings.preset == "paper":  # Its constants are in the pixels of the frames it sees.
            return picture
    return picture.zoomed(zoom) if zoom < 1 else picture
