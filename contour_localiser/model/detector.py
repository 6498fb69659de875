"""Where the two methods meet: keypoints propose, the contour refines, and both rank."""

from dataclasses import dataclass

import numpy as np

from contour_localiser.contour import fitting
from contour_localiser.contour.fitting import Fit, Fitter, Schedule, Step
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.template import Template
from contour_localiser.geometry.shapes import RIGID, Floats, from_affine, transform
from contour_localiser.keypoints import linear
from contour_localiser.keypoints.detector import VoteDetector
from contour_localiser.keypoints.evidence import Proposals
from contour_localiser.keypoints.paper import PaperDetector
from contour_localiser.keypoints.report import Report
from contour_localiser.stored import Stored

CUES = 5
_KEYPOINTS_PER_OBJECT = 2000
# Any object has edges and most clutter has none, so the fit of the weights would overrate them.
# In small units, its penalty holds them back.
_EDGE_UNIT = 2.0
_REFINE = Schedule(64, Step(48, 7), Step(48, 5), Step(48, 4), Step(48, 3))
_LOOK = Schedule(64, fitting.LOOK)


@dataclass(frozen=True, eq=False)
class Detector(Stored):
    """A keypoint detector, tied to one view of a model.

    parameters: (P,) where each point of the keypoint detector's outline lies on the view's.
    trust: how far a proposal moves towards its fit to the edges, from 0 to 1.
    weights: (CUES + 1,) from the cues of `refine` to calibrated log odds.
    alone: the view is a class's mean, which is not worth a scan of its own.
    """

    keypoints: VoteDetector | PaperDetector
    view: int
    parameters: Floats
    trust: float
    weights: Floats
    alone: bool
    report: Report

    def __post_init__(self) -> None:
        self._number("view", 0)
        self._array("parameters", np.float64, len(self.keypoints.template.mean))
        self._number("trust", 0.0, 1.0)
        self._array("weights", np.float64, CUES + 1)
        self._require(isinstance(self.alone, bool), "alone is not true or false")

    @property
    def preset(self) -> str:
        """The training preset that made it."""
        return "paper" if isinstance(self.keypoints, PaperDetector) else "votes"

    def log_odds(self, cues: Floats) -> Floats:
        """(N,) the calibrated odds that each refined proposal is the target."""
        return linear.apply(self.weights, cues)


def in_frame(log_odds: Floats, keypoints: int) -> Floats:
    """The odds of a frame's proposals, given how much was searched.

    Calibration meets an object every few thousand keypoints, and a larger frame need not hold more
    of them. Its prior is one object more than its other proposals show, spread over all of it.
    """
    chances = linear.sigmoid(log_odds)
    expected = 1 + chances.sum() - chances
    return log_odds + np.log(np.minimum(expected * _KEYPOINTS_PER_OBJECT / max(keypoints, 1), 1))


class Refiner:
    """Turns a detector's proposals into shapes of its view, fitted to the edges."""

    def __init__(self, detector: Detector, fitter: Fitter) -> None:
        self._detector, self._fitter = detector, fitter
        self._template: Template = fitter.template
        self._points = self._template.outline.at(detector.parameters)
        self._modes = self._template.modes_at(detector.parameters)

    def outlines(self, shapes: Floats) -> Floats:
        """The (N, P, 2) outlines of the view's shapes, at the detector's points."""
        return transform(shapes.astype(np.float64), self._points, self._modes)

    def shapes(self, proposals: Proposals) -> Floats:
        """The view's shapes that lie closest to the proposed outlines."""
        shapes = np.zeros((len(proposals), RIGID + len(self._modes)))
        shapes[:, [2, 5]] = 1
        shared = min(shapes.shape[1], proposals.shapes.shape[1]) if self._detector.alone else RIGID
        spreads = self._template.mode_spreads[: shared - RIGID]
        shapes[:, RIGID:shared] = proposals.shapes[:, RIGID:shared] * spreads
        bent = self.outlines(shapes)
        design = np.dstack([bent, np.ones(bent.shape[:2])]).transpose(0, 2, 1)
        wanted = self._detector.keypoints.template.outlines(proposals.shapes)
        gram = design @ design.transpose(0, 2, 1) + 1e-9 * np.eye(3)
        shapes[:, :RIGID] = from_affine(np.linalg.solve(gram, design @ wanted).transpose(0, 2, 1))
        return shapes

    def refine(self, pyramid: Pyramid, proposals: Proposals) -> tuple[Fit, Floats]:
        """The fits, and their (N, CUES) evidence.

        The cues are the keypoints' log odds, the logs of their support and crowd, the edges'
        support, and how far the edges pulled the outline.
        """
        start = self.shapes(proposals)
        pulled = self._fitter.fit(pyramid, start, _REFINE).shapes - start
        fit = self._fitter.fit(pyramid, start + self._detector.trust * pulled, _LOOK, lines=True)
        moves = self.outlines(start + pulled) - self.outlines(start)
        distance = np.sqrt((moves**2).sum(axis=2).mean(axis=1)) / fit.sizes
        votes = np.log1p([proposals.support, proposals.crowd])
        return fit, np.column_stack(
            [proposals.log_odds, *votes, _EDGE_UNIT * fit.support, _EDGE_UNIT * distance]
        )
