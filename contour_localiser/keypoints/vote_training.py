"""Train the default detector."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from contour_localiser.keypoints import masks
from contour_localiser.keypoints.boosting import gentle_boost
from contour_localiser.keypoints.codebook import Codebook, build_codebook
from contour_localiser.keypoints.detector import MASK_CELL, Proposer, VoteDetector
from contour_localiser.keypoints.features import Keypoints, quick_keypoints
from contour_localiser.keypoints.graph import Graph
from contour_localiser.keypoints.mean_field import fit_mean_field
from contour_localiser.keypoints.progress import Progress, counted
from contour_localiser.keypoints.report import Fitted, calibrate
from contour_localiser.keypoints.scale_space import ScaleSpace
from contour_localiser.keypoints.template import Template
from contour_localiser.keypoints.views import (
    View,
    background_view,
    on_objects,
    random_view,
    restaged,
)
from contour_localiser.keypoints.window_training import fit_aligner, fit_verifier
from contour_localiser.settings.keypoints import TrainSettings

_VIEWS, _HELD_OUT_VIEWS, _MOST_REPEATS = 640, 160, 16
_ROUNDS, _DEPTH, _RATE = 200, 5, 0.25
_MOST_NEGATIVES = 250_000


def train_votes(
    pictures: Sequence[View],
    held_out: Sequence[View],
    template: Template,
    settings: TrainSettings,
    progress: Progress,
) -> tuple[VoteDetector, Fitted]:
    """Learn from random views of `pictures`, and fit the MRF and thresholds on `held_out`."""
    rng = np.random.default_rng(settings.seed)
    views = _views(pictures, _VIEWS, template, settings.working_size, rng)
    checks = _views(held_out, _HELD_OUT_VIEWS, template, settings.working_size, rng)
    found = [
        quick_keypoints(ScaleSpace(view.grey))
        for view in counted(views + checks, "keypoints", progress)
    ]
    keypoints, check_keypoints = found[: len(views)], found[len(views) :]

    on = np.concatenate(on_objects(views, keypoints))
    kept = on | (rng.random(len(on)) * (~on).sum() < _MOST_NEGATIVES)
    descriptors = np.vstack([points.descriptors for points in keypoints])[kept]
    truths = on_objects(checks, check_keypoints)
    trees = gentle_boost(
        descriptors, on[kept], _ROUNDS, depth=_DEPTH, rate=_RATE, rng=rng, progress=progress
    )
    field = fit_mean_field(
        [Graph(points.places) for points in check_keypoints],
        [trees.confidence(points.descriptors) for points in check_keypoints],
        truths,
    )
    aligner = fit_aligner([view for view in views if view.outlines], template, rng, progress)
    proposer = Proposer(template, trees, field, _codebook(views, keypoints, rng), aligner)
    verifier = fit_verifier(views, keypoints, proposer, rng, progress)
    detector = VoteDetector(
        proposer, verifier, np.array([1.0, 0.0]), settings.working_size / template.size, 1.0
    )
    return _calibrated(detector, checks, check_keypoints, progress)


def _views(
    pictures: Sequence[View],
    count: int,
    template: Template,
    working_size: float,
    rng: np.random.Generator,
) -> list[View]:
    """About `count` views of objects, spread evenly over them, and at most as many of none."""
    objects = [(picture, k) for picture in pictures for k in range(len(picture.outlines))]
    empty = [picture for picture in pictures if not picture.outlines]
    chosen = np.resize(rng.permutation(len(objects)), min(count, _MOST_REPEATS * len(objects)))
    views = [random_view(*objects[k], template.size, working_size, rng) for k in chosen]
    views = [restaged(view, empty, rng) for view in views]
    shown = rng.permutation(len(empty))[:count]
    return views + [background_view(empty[k], working_size, rng) for k in shown]


def _codebook(
    views: Sequence[View], keypoints: Sequence[Keypoints], rng: np.random.Generator
) -> Codebook:
    parts = []
    for view, points in zip(views, keypoints, strict=True):
        if view.outlines:
            on = points[points.values_in(view.instances()) == view.focus]
            offsets = (view.centres[view.focus] - on.places) / on.frames
            poses = view.poses[view.focus] / on.frames
            parts.append((on.descriptors, offsets, poses, np.full(len(on), view.source)))
    descriptors, offsets, poses, sources = map(np.concatenate, zip(*parts, strict=True))
    return build_codebook(descriptors, offsets, poses, sources, rng)


def _calibrated(
    detector: VoteDetector,
    views: Sequence[View],
    keypoints: Sequence[Keypoints],
    progress: Progress,
) -> tuple[VoteDetector, Fitted]:
    """Fit the odds and the mask's threshold to views that nothing else was trained on."""
    proposer, proposals, covers, truths = detector.proposer, [], [], []
    for view, points in zip(counted(views, "calibration", progress), keypoints, strict=True):
        labelling = proposer.label(points)
        proposals.append(detector.rank(proposer.candidates(ScaleSpace(view.grey), labelling)))
        if view.outlines:
            covers.append(labelling.cover(view.size, 1.0, MASK_CELL))
            truths.append(masks.at_cells(view.truth(), MASK_CELL))
    calibration, rates = calibrate(views, proposals, detector.template)
    threshold, mask_iou = masks.best_threshold(covers, truths)
    return replace(detector, calibration=calibration, mask_threshold=threshold), (*rates, mask_iou)
