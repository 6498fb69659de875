"""Improve a taught model by tracking it through a video of typical motion."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from contour_localiser.contour.cover import cover_prior
from contour_localiser.errors import InputError
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.shapes import transform
from contour_localiser.images import Image
from contour_localiser.keypoints.progress import Progress, silent
from contour_localiser.model.model import MAX_VIEWS, Model
from contour_localiser.settings.tracking import LearnSettings
from contour_localiser.tracking import learnt_prior, learnt_views
from contour_localiser.tracking.footage import Footage, Still
from contour_localiser.tracking.tracker import Tracker

LEAST_FRAMES = 10
_ENOUGH = 0.9  # A model that finds this share of the stills leaves the keypoints nothing to add.


@dataclass(frozen=True)
class Lesson:
    """What was learnt.

    frames, confident: how many the video has, and how many of them were learnt from.
    before, after: the share of some of those that a search alone finds, with each model.
    """

    model: Model
    frames: int
    confident: int
    before: float
    after: float


def learn(
    model: Model,
    frames: Iterable[tuple[Image, float | None]],
    settings: LearnSettings | None = None,
    progress: Progress = silent,
) -> Lesson:
    """Track through (image, stamp) pairs, and learn from the confident ones."""
    settings = settings or LearnSettings()
    if model.is_class:
        raise InputError(f"{model.name} is a class from train; learn takes a taught model")
    footage = Footage.tracked(Tracker(model), frames)
    count, stills = len(footage.shapes), footage.stills
    if not count:
        raise InputError(f"{model.name} was never found, in {footage.frames} frames")
    if count < LEAST_FRAMES:
        raise InputError(
            f"{model.name} was tracked with confidence in only {count} of {footage.frames} "
            f"frames; learning needs {LEAST_FRAMES}"
        )
    progress("learning", 0, 3)
    before = _found(model, stills)
    # The search tries the shapes of a wider prior than it believes, or rare poses would have none.
    learnt = _with_motion(model, footage, settings.wide_share**0.25)
    progress("learning", 1, 3)
    room = MAX_VIEWS - len(model.views)
    learnt = learnt_views.with_views(learnt, stills, min(settings.max_views, room))
    prior = _prior(model, footage, settings.wide_share)
    prior = learnt_prior.handicapped(prior, np.array(footage.shapes), len(learnt.views), 0.5)
    learnt = replace(learnt, prior=prior)
    progress("learning", 2, 3)
    after = _found(learnt, stills)
    progress("learning", 3, 3)
    if settings.keypoints and after < _ENOUGH:
        learnt = _with_keypoints(learnt, stills, progress)
        after = _found(learnt, stills)
    return Lesson(learnt, footage.frames, count, before, after)


def _prior(model: Model, footage: Footage, wide_share: float) -> Prior:
    template, shapes = model.views[0].template, np.array(footage.shapes)
    # A model with a metric plane was taught facing the camera, or has been told how it was not.
    frontal = np.eye(2) if model.plane else learnt_prior.frontal_view(template, shapes)
    return learnt_prior.learn_prior(model.prior, template, shapes, frontal, wide_share)


def _with_motion(model: Model, footage: Footage, wide_share: float) -> Model:
    """The model with a learnt prior, dynamics and edge reliability."""
    # With no gain from a usual pose, a new look gets its view, and is then found in any pose.
    prior = _prior(model, footage, wide_share)
    prior = learnt_prior.handicapped(prior, np.array(footage.shapes), 1, 0)
    views = tuple(
        replace(
            learnt_views.with_reliability(model, number, footage.stills),
            cover=cover_prior(view.outline, prior, view.template.symmetries),
        )
        for number, view in enumerate(model.views)
    )
    dynamics = footage.dynamics(model.views[0].outline)
    return replace(model, views=views, prior=prior, dynamics=dynamics)


def _with_keypoints(model: Model, stills: Sequence[Still], progress: Progress) -> Model:
    """The model with a keypoint detector, if that finds more of the stills held out from it."""
    from contour_localiser.model.training import with_detector

    held = [still for index, still in enumerate(stills) if index // 3 % 3 == 1]
    taught = [still for index, still in enumerate(stills) if index // 3 % 3 != 1]
    points = model.views[0].outline.points
    outlines = [
        [found.outline if found.view == 0 else transform(found.shape, points)]
        for _, found in taught
    ]
    try:
        trained, _ = with_detector(model, [s.image for s in taught], outlines, progress=progress)
    except InputError:  # The target has too little texture.
        return model
    return trained if _found(trained, held) > _found(model, held) else model


def _found(model: Model, stills: Sequence[Still]) -> float:
    return float(np.mean(learnt_views.margins(*learnt_views.search_odds(model, stills)) > 0))
