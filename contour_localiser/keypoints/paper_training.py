"""Train the paper's detector, and fit the constants that the paper leaves open."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from contour_localiser.geometry.shapes import Floats
from contour_localiser.keypoints import masks, mrf
from contour_localiser.keypoints.boosting import gentle_boost
from contour_localiser.keypoints.evidence import Proposals
from contour_localiser.keypoints.features import Keypoints
from contour_localiser.keypoints.graph import Graph
from contour_localiser.keypoints.paper import MASK_CELL, PaperDetector, paper_keypoints
from contour_localiser.keypoints.progress import Progress, counted, silent
from contour_localiser.keypoints.report import Trial, calibrate
from contour_localiser.keypoints.template import Template
from contour_localiser.keypoints.views import View, on_objects
from contour_localiser.settings.keypoints import TrainSettings

_POSITIVE_SHARES = np.geomspace(0.03, 0.5, 12)  # Of the keypoints, above each h that is tried.
_SCHEDULES = ((1, False), (2, False), (3, False), (5, False), (1, True), (3, True), (30, True))
_SCALE_UNITS = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
_DEPTH = 2  # The paper does not name its weak learner.
_MOST_KEYPOINTS = 250_000
_MOST_CHECKS = 60


@dataclass(frozen=True, eq=False)
class Check:
    """A held-out picture, with the work that no open constant changes."""

    view: View
    keypoints: Keypoints
    graph: Graph
    confidence: Floats

    @classmethod
    def of(cls, view: View, detector: PaperDetector) -> "Check":
        """Find, triangulate and classify the view's keypoints."""
        points = paper_keypoints(view.grey)
        return cls(
            view, points, Graph(points.places), detector.trees.confidence(points.descriptors)
        )


def train_paper(
    pictures: Sequence[View],
    held_out: Sequence[View],
    template: Template,
    settings: TrainSettings,
    progress: Progress,
) -> tuple[PaperDetector, Trial]:
    """Boost trees on the SIFT keypoints of `pictures`, and fit the rest on `held_out`."""
    rng = np.random.default_rng(settings.seed)
    keypoints = [paper_keypoints(view.grey) for view in counted(pictures, "keypoints", progress)]
    on = np.concatenate(on_objects(pictures, keypoints))
    kept = np.sort(rng.permutation(len(on))[:_MOST_KEYPOINTS])
    descriptors, on = np.vstack([points.descriptors for points in keypoints])[kept], on[kept]
    trees = gentle_boost(descriptors, on, settings.rounds, depth=_DEPTH, progress=progress)
    confidence = trees.confidence(descriptors)
    detector = PaperDetector(
        template,
        trees,
        means=np.array([confidence[~on].mean(), confidence[on].mean()]),
        deviations=np.array([confidence[~on].std(), confidence[on].std()]) + 1e-3,
        likelihood=settings.likelihood,
        degree=settings.degree,
        alpha=settings.alpha,
        ratio=settings.lambda_n / settings.lambda_p,
        mask_variance=settings.mask_variance,
        mask_threshold=settings.mask_threshold,
        start=0.0,
        sweeps=1,
        in_place=False,
        mask_height=1.0,
        scale_unit=4.0,
        calibration=np.array([1.0, 0.0]),
    )
    checks = [Check.of(view, detector) for view in counted(held_out, "held-out part", progress)]
    detector, mask_iou = fit_open_constants(detector, checks, progress)
    proposals = [_propose(detector, check) for check in checks]
    outlines = [template.outlines(each.shapes) for each in proposals]
    calibration = calibrate(held_out, outlines, [each.log_odds[:, None] for each in proposals])
    trial = Trial(held_out, [each.calibrated(calibration) for each in proposals], mask_iou)
    return replace(detector, calibration=calibration), trial


def fit_open_constants(
    detector: PaperDetector, checks: Sequence[Check], progress: Progress = silent
) -> tuple[PaperDetector, float]:
    """The h, ICM schedule and masks with the best mean overlap, and that overlap."""
    checks = [check for check in checks if check.view.outlines]
    checks = checks[:: -(-len(checks) // _MOST_CHECKS)]
    fields = [mrf.Field(check.graph, detector.degree) for check in checks]
    truths = [masks.at_cells(check.view.truth(), MASK_CELL) for check in checks]
    pooled = np.concatenate([[0.0], *(check.confidence for check in checks)])

    def best(trials: list[PaperDetector], stage: str) -> tuple[PaperDetector, float]:
        results = []
        for trial in counted(trials, stage, progress):
            covers = [
                trial.cover(c.keypoints[trial.label(c.graph, field, c.confidence)], c.view.size)
                for c, field in zip(checks, fields, strict=True)
            ]
            threshold, iou = masks.best_threshold(covers, truths)
            results.append((replace(trial, mask_height=trial.mask_threshold / threshold), iou))
        return max(results, key=lambda result: result[1])

    if detector.alpha:  # Without a prior, the labels depend on neither the start nor the schedule.
        schedules = [
            replace(detector, start=start, sweeps=sweeps, in_place=in_place)
            for start in np.quantile(pooled, 1 - _POSITIVE_SHARES)
            for sweeps, in_place in _SCHEDULES
        ]
        detector, _ = best(schedules, "ICM's constants")
    return best([replace(detector, scale_unit=unit) for unit in _SCALE_UNITS], "masks' constants")


def _propose(detector: PaperDetector, check: Check) -> Proposals:
    field = mrf.Field(check.graph, detector.degree)
    positives = check.keypoints[detector.label(check.graph, field, check.confidence)]
    return detector.propose(detector.segment(positives, check.view.size), positives)
