"""Train a keypoint detector from labelled pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from contour_localiser.errors import InputError
from contour_localiser.geometry.class_shape import ClassShape, checked_outline, learn_shape
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image, as_image
from contour_localiser.keypoints.detector import VoteDetector
from contour_localiser.keypoints.paper import PaperDetector
from contour_localiser.keypoints.paper_training import train_paper
from contour_localiser.keypoints.progress import Progress, mapped, silent
from contour_localiser.keypoints.report import Trial
from contour_localiser.keypoints.scale_space import to_grey
from contour_localiser.keypoints.template import Template
from contour_localiser.keypoints.views import View
from contour_localiser.keypoints.vote_training import train_votes
from contour_localiser.settings.keypoints import TrainSettings

FEWEST_PICTURES = 5
MOST_PICTURES = 800  # Objects, and as many backgrounds. Of more, an even selection is used.
_MOST_OUTLINES = 2500  # In all the pictures that are used.
_BACKGROUND_PIXELS = 250_000
_PAPER_PIXELS = 400_000_000  # The paper's preset keeps whole pictures, up to this much in all.


@dataclass(frozen=True, eq=False)
class Training:
    """A detector, the class's shape, the pictures that were used, and the held-out trial.

    pictures: each shows one object, its focus, or else none.
    """

    detector: VoteDetector | PaperDetector
    shape: ClassShape
    pictures: Sequence[View]
    held_out: int
    trial: Trial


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

    images: grey or BGR. Each is asked for at most once, from two threads, so the sequence
        may read files lazily.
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
    objects = sum(len(outlines[k]) for k in labelled)
    labelled = _evenly(labelled, max(len(labelled) * _MOST_OUTLINES // objects, FEWEST_PICTURES))
    checked = {k: [checked_outline(each, names[k]) for each in outlines[k]] for k in labelled}
    shape = learn_shape(
        [outline for k in labelled for outline in checked[k]], settings.modes, corresponding
    )
    template = Template(shape.mean, shape.modes)
    ends = np.cumsum([len(checked[k]) for k in labelled])
    shapes = dict(zip(labelled, np.split(shape.shapes, ends[:-1]), strict=True))
    most = max(MOST_PICTURES // len(labelled), 1)

    def prepared(k: int) -> list[View]:
        grey = to_grey(as_image(images[k]))
        picture = View(grey, checked.get(k, []), shapes.get(k, shape.shapes[:0]), k)
        return _parts(picture, names[k], most, template, settings)

    if settings.preset == "paper":
        allowed = max(_PAPER_PIXELS // prepared(labelled[0])[0].grey.size // 2, FEWEST_PICTURES)
        labelled, empty = _evenly(labelled, allowed), _evenly(empty, allowed)
    parts = mapped(prepared, labelled + empty, "pictures", progress)
    aside = np.concatenate([set_aside(len(part), settings.held_out) for part in (labelled, empty)])
    held_out = [view for k in np.flatnonzero(aside) for view in parts[k]]
    rest = [view for k in np.flatnonzero(~aside) for view in parts[k]]

    train = train_paper if settings.preset == "paper" else train_votes
    detector, trial = train(rest, held_out, template, settings, progress)
    held = sum(bool(view.outlines) for view in held_out)
    return Training(detector, shape, rest + held_out, held, trial)


def _evenly(indices: Sequence[int], most: int = MOST_PICTURES) -> list[int]:
    count = min(len(indices), most)
    return [indices[k * len(indices) // count] for k in range(count)]


def set_aside(count: int, share: float) -> NDArray[np.bool_]:
    """Which pictures to hold out: two runs, since neighbours often show the same scene."""
    aside = np.zeros(count, bool)
    held = max(round(count * share), 1) if count > 1 else 0
    aside[count // 3 :][: held // 2] = True
    aside[count - (held - held // 2) :] = True
    return aside


def _parts(
    picture: View, name: str, most: int, template: Template, settings: TrainSettings
) -> list[View]:
    """Check that the labels lie on the picture, and keep only what training needs of it."""
    for outline in picture.outlines:
        if (outline.max(axis=0) < 0).any() or (outline.min(axis=0) >= picture.size).any():
            raise InputError(f"{name}: an outline lies outside the picture")
    if not picture.outlines:
        zoom = (_BACKGROUND_PIXELS / picture.grey.size) ** 0.5
        return [picture.zoomed(zoom) if zoom < 1 else picture]
    if settings.preset == "paper":  # Its constants are in the pixels of the frames that it sees.
        return [picture]
    chosen = _evenly(range(len(picture.outlines)), most)
    return [picture.around(index, template.size, settings.working_size) for index in chosen]
