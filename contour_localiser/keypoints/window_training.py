"""Fit the linear maps that align the window, and the networks that score it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.class_shape import Complexes
from contour_localiser.geometry.shapes import RIGID, Floats
from contour_localiser.keypoints import linear
from contour_localiser.keypoints.detector import Proposer, candidate_count
from contour_localiser.keypoints.features import Keypoints
from contour_localiser.keypoints.network import Network, fit_network
from contour_localiser.keypoints.progress import Progress, counted, mapped
from contour_localiser.keypoints.scale_space import ScaleSpace
from contour_localiser.keypoints.template import Template
from contour_localiser.keypoints.views import View
from contour_localiser.keypoints.window import Aligner, Window, corrected, corrections

_SPREADS = (0.13, 0.08, 0.04)  # Of each stage's starting error: shift in sizes, log scale, radians.
_SAMPLES = 12_000
_RIDGE, _DEFORM_RIDGE = 0.01, 0.1
_RANDOM_POSES = 12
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


def fit_verifiers(
    views: Sequence[View],
    keypoints: Sequence[Keypoints],
    close_ups: Sequence[View],
    proposer: Proposer,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[Network, ...]:
    """Tell aligned objects from the proposer's own mistakes. `close_ups` only add objects."""
    shown, seed = [*views, *close_ups], int(rng.integers(2**32))

    def examples(k: int) -> tuple[NDArray[np.float16], NDArray[np.float16]]:
        view, draws, space = shown[k], np.random.default_rng([seed, k]), ScaleSpace(shown[k].grey)
        none = np.zeros((0, 2, proposer.aligner.window.length))
        right = _aligned_objects(space, view, proposer, draws) if view.outlines else none
        wrong = _mistakes(space, view, keypoints[k], proposer, draws) if k < len(views) else none
        return right.astype(np.float16), wrong.astype(np.float16)

    found = mapped(examples, range(len(shown)), "hard examples", progress)
    right, wrong = map(np.vstack, zip(*found, strict=True))
    grid = proposer.aligner.window.columns, proposer.aligner.window.rows
    return tuple(fit_network(right[:, k], wrong[:, k], grid, rng, progress) for k in range(2))


def _mistakes(
    space: ScaleSpace, view: View, points: Keypoints, proposer: Proposer, rng: np.random.Generator
) -> Floats:
    """The windows of aligned clusters of votes, and of aligned random poses, that miss."""
    template, votes = proposer.template, proposer.votes(proposer.label(points), view.source)
    centres, poses = votes.clusters(candidate_count(votes))
    # The aligner pulls random poses onto whatever looks most like the class.
    count = _RANDOM_POSES // (2 if view.outlines else 1)
    spots = rng.random((count, 2)) * view.size @ [1, 1j]
    sizes = min(view.size) / template.size * np.exp(rng.uniform(-2.1, -0.5, count))
    centres = np.append(centres, spots)
    poses = np.append(poses, sizes * np.exp(2j * np.pi * rng.random(count)))
    centres, poses, features = proposer.aligner.align(space, centres, poses, template.size)
    return features[best_overlaps(template, view, centres, poses) < _WRONG]


def _aligned_objects(
    space: ScaleSpace, view: View, proposer: Proposer, rng: np.random.Generator
) -> Floats:
    """The windows of a view's object, a little off its label as an aligned candidate is."""
    chosen = np.full(4, view.focus)
    errors = rng.normal(0, 0.045, (len(chosen), 4))
    start = corrected(view.centres[chosen], view.poses[chosen], errors, proposer.template.size)
    return proposer.aligner.window.looks(space, *start)


def best_overlaps(template: Template, view: View, centres: Complexes, poses: Complexes) -> Floats:
    """Each pose's greatest intersection over union with an object of the view, by mean outlines."""
    shared = template.shared_areas(centres, poses, view.centres, view.poses)
    union = np.add.outer(np.abs(poses) ** 2, np.abs(view.poses) ** 2) - shared
    return (shared / union).max(axis=1, initial=0)
