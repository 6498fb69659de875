"""Candidates from a model's keypoint detector."""

import math
import time

import numpy as np

from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.finder.matcher import Candidates, Matcher
from contour_localiser.images import Image
from contour_localiser.keypoints.evidence import Evidence
from contour_localiser.model.detector import Refiner, in_frame

_LARGEST_CHANGE = 0.4  # Of a proposal's map. One that the prior alters more lies outside it.
_FEWEST_PIXELS = 10_000


class Voter:
    """Refines and ranks the proposals for one model, in frames of one size.

    paces: by target, the pixels a second that its detector managed in the last frame.
    """

    def __init__(self, matcher: Matcher, paces: dict[int, float]) -> None:
        assert matcher.model.detector is not None
        self.matcher, self.detector = matcher, matcher.model.detector
        self._refiner = Refiner(self.detector, matcher.fitter)
        self._paces = paces

    def detect(self, image: Image, seconds: float) -> Evidence:
        """The detector's evidence, from a frame shrunk as far as it must be to keep the time."""
        pace = self._paces.get(self.matcher.target, math.inf)
        most = max(pace * max(seconds, 1e-6), _FEWEST_PIXELS)
        start = time.perf_counter()
        evidence = self.detector.keypoints.detect(image, most)
        self._paces[self.matcher.target] = evidence.pixels / (time.perf_counter() - start)
        return evidence

    def candidates(self, pyramid: Pyramid, evidence: Evidence) -> Candidates:
        """The proposals that the prior allows, fitted to the edges."""
        proposals = evidence.proposals
        start, box = self._refiner.shapes(proposals), self.matcher.box
        fit, cues = self._refiner.refine(pyramid, proposals)
        change, size = (
            np.linalg.norm(maps[:, 2:6], axis=1) for maps in (fit.shapes - start, start)
        )
        inside = ((start[:, :2] >= box[:2]) & (start[:, :2] <= box[2:])).all(axis=1)
        kept = np.flatnonzero(inside & (change < _LARGEST_CHANGE * size))
        scores = self.detector.log_odds(cues)
        odds = in_frame(scores, len(evidence.keypoints))[kept]
        # Less its constant, the odds before any evidence, a score is a likelihood ratio.
        log_d, fit = scores[kept] - self.detector.weights[-1], fit[kept]
        voted = Candidates(self.matcher, fit, log_d, odds, np.zeros_like(fit.lines[:, 0]))
        if self.detector.alone or not len(kept):
            return voted
        shapes = self.matcher.orient(pyramid, voted.fit)
        return Candidates.join([voted, self.matcher.judge(pyramid, shapes)])
