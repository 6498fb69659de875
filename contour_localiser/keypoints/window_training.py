"""Fit the linear maps that align and score the window."""

from collections.abc import Sequence

import numpy as np

from contour_localiser.geometry.class_shape import Complexes
from contour_localiser.geometry.shapes import RIGID, Floats
from contour_localiser.keypoints import linear
from contour_localiser.keypoints.detector import Proposer, candidate_count
from contour_localiser.keypoints.features import Keypoints
from contour_localiser.keypoints.progress import Progress, counted
from contour_localiser.keypoints.scale_space import ScaleSpace
from contour_localiser.keypoints.template import Template
from contour_localiser.keypoints.views import View
from contour_localiser.keypoints.window import Aligner, Window, corrected, corrections

_SPREADS = (0.13, 0.08, 0.04)  # Of each stage's starting error: shift in sizes, log scale, radians.
_SAMPLES = 12_000
_RIDGE, _DEFORM_RIDGE, _VERIFIER_PENALTY = 0.01, 0.1, 3.0
_WRONG = 0.45  # A candidate that overlaps every object by less than this is a negative.


def fit_aligner(
    views: Sequence[View], template: Template, rng: np.random.Generator, progress: Progress
) -> Aligner:
    """Teach each stage to undo random errors of pose, smaller from stage to stage."""
    window, repeats = Window.around(template), -(-_SAMPLES // len(views))
    features: list[list[Floats]] = [[] for _ in _SPREADS]
    targets: list[list[Floats]] = [[] for _ in _SPREADS]
    deformations = []
    for view in counted(views, "alignment", progress):
        space = ScaleSpace(view.grey)
        chosen = np.full(repeats, view.focus)
        truth = view.centres[chosen], view.poses[chosen]
        deformations.append(view.shapes[chosen, RIGID:])
        for stage, spread in enumerate(_SPREADS):
            errors = rng.normal(0, spread, (repeats, 4)) * [1, 1, 1, 1.4]
            start = corrected(*truth, errors, template.size)
            features[stage].append(window.describe(space, *start))
            targets[stage].append(corrections(*start, *truth, template.size))
    steps = [
        linear.fit_ridge(np.vstack(inputs), np.vstack(outputs), _RIDGE)
        for inputs, outputs in zip(features, targets, strict=True)
    ]
    deform = linear.fit_ridge(np.vstack(features[-1]), np.vstack(deformations), _DEFORM_RIDGE)
    return Aligner(window, np.array(steps), deform)


def fit_verifier(
    views: Sequence[View],
    keypoints: Sequence[Keypoints],
    proposer: Proposer,
    rng: np.random.Generator,
    progress: Progress,
) -> Floats:
    """Tell aligned objects from the proposer's own mistakes."""
    template, aligner = proposer.template, proposer.aligner
    right, wrong = [], []
    for view, points in zip(counted(views, "verification", progress), keypoints, strict=True):
        space = ScaleSpace(view.grey)
        votes = proposer.votes(proposer.label(points), view.source)
        centres, poses = votes.clusters(candidate_count(votes))
        # Random poses stand in for the mistakes that other scenes will bring.
        spots = rng.random((8, 2)) * view.size @ [1, 1j]
        sizes = min(view.size) / template.size * rng.uniform(0.15, 0.6, 8)
        centres = np.append(centres, spots)
        poses = np.append(poses, sizes * np.exp(2j * np.pi * rng.random(8)))
        centres, poses, features = aligner.align(space, centres, poses, template.size)
        wrong.append(features[best_overlaps(template, view, centres, poses) < _WRONG])
        if len(view.outlines):
            chosen = np.full(4, view.focus)
            errors = rng.normal(0, 0.04, (len(chosen), 4))
            start = corrected(view.centres[chosen], view.poses[chosen], errors, template.size)
            right.append(aligner.window.describe(space, *start))
    positive = np.repeat([True, False], [sum(map(len, right)), sum(map(len, wrong))])
    return linear.fit_logistic(np.vstack(right + wrong), positive, _VERIFIER_PENALTY)


def best_overlaps(template: Template, view: View, centres: Complexes, poses: Complexes) -> Floats:
    """Each pose's greatest intersection over union with an object of the view, by mean outlines."""
    shared = template.shared_areas(centres, poses, view.centres, view.poses)
    union = np.add.outer(np.abs(poses) ** 2, np.abs(view.poses) ** 2) - shared
    return (shared / union).max(axis=1, initial=0)
