"""Train the default detector."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from contour_localiser.keypoints import masks
from contour_localiser.keypoints.boosting import gentle_boost
from contour_localiser.keypoints.codebook import Codebook, build_codebook
from contour_localiser.keypoints.detector import MASK_CELL, Labelling, Proposer, VoteDetector
from contour_localiser.keypoints.evidence import Proposals
from contour_localiser.keypoints.features import Keypoints, quick_keypoints
from contour_localiser.keypoints.graph import Graph
from contour_localiser.keypoints.mean_field import fit_mean_field
from contour_localiser.keypoints.progress import Progress, mapped
from contour_localiser.keypoints.report import Trial, calibrate
from contour_localiser.keypoints.scale_space import ScaleSpace
from contour_localiser.keypoints.staging import Stage
from contour_localiser.keypoints.template import Template
from contour_localiser.keypoints.views import View, is_symmetric, on_objects
from contour_localiser.keypoints.window_training import fit_aligner, fit_verifiers
from contour_localiser.settings.keypoints import TrainSettings

_VIEWS, _CLUTTER, _CLOSE_UPS = 600, 600, 2000
_HELD_OUT_VIEWS, _HELD_OUT_CLUTTER = 220, 260
_CONTEXT, _CLOSE = 0.8, 0.35  # Margins around an object, in working sizes.
_ROUNDS, _DEPTH, _RATE = 200, 5, 0.25
_MOST_NEGATIVES = 220_000


def train_votes(
    pictures: Sequence[View],
    held_out: Sequence[View],
    template: Template,
    settings: TrainSettings,
    progress: Progress,
) -> tuple[VoteDetector, Trial]:
    """Learn from random views of `pictures`, and fit the MRF and thresholds on `held_out`."""
    rng = np.random.default_rng(settings.seed)
    _check_texture(pictures, template, settings.working_size)
    size, symmetric = settings.working_size, is_symmetric(pictures, template)
    stage, held_stage = (
        Stage(part, template, size, symmetric, rng) for part in (pictures, held_out)
    )
    views = stage.objects(_VIEWS, _CONTEXT) + stage.clutter(_CLUTTER)
    checks = held_stage.objects(_HELD_OUT_VIEWS, _CONTEXT) + held_stage.clutter(_HELD_OUT_CLUTTER)
    close_ups = stage.objects(_CLOSE_UPS, _CLOSE)
    found = mapped(
        lambda view: quick_keypoints(ScaleSpace(view.grey)), views + checks, "keypoints", progress
    )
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
    aligner = fit_aligner(close_ups, template, rng, progress)
    proposer = Proposer(template, trees, field, _codebook(views, keypoints, rng), aligner)
    verifiers = fit_verifiers(views, keypoints, close_ups, proposer, rng, progress)
    if symmetric:
        verifiers = tuple(each.averaged(aligner.window.mirrored) for each in verifiers)
    detector = VoteDetector(
        proposer, verifiers, np.array([1.0, 0.0]), settings.working_size / template.size, 1.0
    )
    return _calibrated(detector, checks, check_keypoints, progress)


def _check_texture(pictures: Sequence[View], template: Template, working_size: float) -> None:
    """Refuse plain objects now, before staging lends them keypoints that are not theirs."""
    objects = [picture for picture in pictures if picture.outlines]
    sample = objects[:: len(objects) // 16 + 1]
    zooms = [min(working_size / (template.size * abs(v.poses[v.focus])), 4) for v in sample]
    spaces = map(ScaleSpace, [view.grey for view in sample], zooms)
    on_objects(sample, list(map(quick_keypoints, spaces)))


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
) -> tuple[VoteDetector, Trial]:
    """Fit the odds and the mask's threshold to views that nothing else was trained on."""
    proposer = detector.proposer

    def tried(k: int) -> tuple[Labelling, Proposals]:
        labelling = proposer.label(keypoints[k])
        return labelling, detector.rank(proposer.candidates(ScaleSpace(views[k].grey), labelling))

    labellings, proposals = zip(
        *mapped(tried, range(len(views)), "calibration", progress), strict=True
    )
    shown = [k for k, view in enumerate(views) if view.outlines]
    covers = [labellings[k].cover(views[k].size, 1.0, MASK_CELL) for k in shown]
    truths = [masks.at_cells(views[k].truth(), MASK_CELL) for k in shown]
    outlines = [detector.template.outlines(each.shapes) for each in proposals]
    calibration = calibrate(views, outlines, [each.log_odds[:, None] for each in proposals])
    threshold, mask_iou = masks.best_threshold(covers, truths)
    trial = Trial(views, [each.calibrated(calibration) for each in proposals], mask_iou)
    return replace(detector, calibration=calibration, mask_threshold=threshold), trial
