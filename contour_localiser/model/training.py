"""Build a model of a class from labelled pictures, or give a taught model a detector."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from contour_localiser.contour.fitting import Fitter
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.errors import InputError
from contour_localiser.geometry.prior import Prior
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.keypoints.masks import TRUE_DETECTION
from contour_localiser.keypoints.progress import Progress, counted, silent
from contour_localiser.keypoints.report import Report, calibrate, overlaps, rates
from contour_localiser.keypoints.training import Training, train_detector
from contour_localiser.model.class_view import class_view
from contour_localiser.model.detector import CUES, Detector, Refiner
from contour_localiser.model.model import Model, check_name
from contour_localiser.model.view import View
from contour_localiser.settings import PriorSettings
from contour_localiser.settings.keypoints import TrainSettings

_TRUSTS = (0.0, 0.25, 0.5, 0.75, 1.0)
_ANYWHERE = (-1e6, -1e6, 1e6, 1e6)


def train(
    images: Sequence[Image],
    outlines: Sequence[Sequence[Floats]],
    settings: TrainSettings | None = None,
    *,
    name: str = "target",
    names: Sequence[str] | None = None,
    progress: Progress = silent,
) -> Model:
    """Learn a class. The arguments are those of `train_detector`."""
    check_name(name)
    training = train_detector(images, outlines, settings, names=names, progress=progress)
    view, prior, parameters = class_view(training.shape, training.pictures)
    detector = _joined(training, view, prior, parameters, progress)
    return Model(name, (view,), prior, detector=detector)


def with_detector(
    model: Model,
    images: Sequence[Image],
    outlines: Sequence[Sequence[Floats]],
    view: int = 0,
    settings: TrainSettings | None = None,
    progress: Progress = silent,
) -> tuple[Model, Report]:
    """The taught model with a detector, trained on outlines that were found with one view.

    outlines: for each image, the `Detection.outline` of each instance; none if it is not there.
    """
    taught = model.views[view]
    if model.is_class:
        raise InputError(f"{model.name} is a trained class, which has its detector")
    training = train_detector(images, outlines, settings, corresponding=True, progress=progress)
    # Training views have any rotation and their own scale, whatever the model's prior allows.
    wide = PriorSettings(model.prior.settings.space, min_scale=0.01, max_scale=100)
    wide = wide if model.prior.freedom > 2 else wide.changed(space="similarity")
    prior = Prior(wide, model.prior.picture_size)
    detector = _joined(training, taught, prior, taught.outline.parameters, progress, alone=False)
    return replace(model, detector=replace(detector, view=view)), detector.report


def _joined(
    training: Training,
    view: View,
    prior: Prior,
    parameters: Floats,
    progress: Progress,
    alone: bool = True,
) -> Detector:
    """Fit, on the held-out views, how far to trust the edges and how to weigh the evidence."""
    trial = training.trial
    objects = sum(bool(picture.outlines) for picture in training.pictures)
    counts = objects, training.held_out, len(training.pictures) - objects
    report = Report(*counts, 0.0, 0.0, 0.0, trial.mask_iou)
    detector = Detector(training.detector, 0, parameters, 1.0, np.zeros(CUES + 1), alone, report)
    fitter = Fitter(view.template, prior, prior.picture_size, _ANYWHERE)
    detector = replace(detector, trust=_best_trust(Refiner(detector, fitter), training))

    refiner, outlines, cues = Refiner(detector, fitter), [], []
    for seen, proposals in zip(
        counted(trial.views, "contours", progress), trial.proposals, strict=True
    ):
        fit, found = refiner.refine(Pyramid.of(seen.grey), proposals)
        outlines.append(refiner.outlines(fit.shapes))
        cues.append(found)
    detector = replace(detector, weights=calibrate(trial.views, outlines, cues))
    accepted = [
        each[detector.log_odds(found) >= 0] for each, found in zip(outlines, cues, strict=True)
    ]
    return replace(detector, report=Report(*counts, *rates(trial.views, accepted), trial.mask_iou))


def _best_trust(refiner: Refiner, training: Training) -> float:
    """The share of the way from a true proposal to its fit that overlaps the labels most."""
    totals, shares = np.zeros(len(_TRUSTS)), np.array(_TRUSTS)[:, None]
    for seen, proposals in zip(training.trial.views, training.trial.proposals, strict=True):
        if seen.outlines and len(proposals):
            start = refiner.shapes(proposals)[0]
            fitted = refiner.refine(Pyramid.of(seen.grey), proposals)[0].shapes[0]
            ious = overlaps(seen, refiner.outlines(start + shares * (fitted - start))).max(axis=1)
            totals += ious * (ious.max() > TRUE_DETECTION)
    return _TRUSTS[int(totals.argmax())]
