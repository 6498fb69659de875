"""Join the candidates of the outline search with those of the models' keypoint detectors."""

from functools import partial

import numpy as np

from contour_localiser.contour.pyramid import Pyramid, Runner
from contour_localiser.finder.matcher import Candidates, Matcher
from contour_localiser.finder.search import Search
from contour_localiser.images import Image
from contour_localiser.keypoints.evidence import Evidence
from contour_localiser.model.detector import Refiner, in_frame
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings

_LARGEST_CHANGE = 0.4  # Of a proposal's map. One that the prior alters more lies outside it.


class Voter:
    """Refines and ranks the proposals for one model, in frames of one size."""

    def __init__(self, matcher: Matcher) -> None:
        assert matcher.model.detector is not None
        self.matcher, self.detector = matcher, matcher.model.detector
        self._refiner = Refiner(self.detector, matcher.fitter)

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
        voted = Candidates(self.matcher, fit[kept], scores[kept] - self.detector.weights[-1], odds)
        if self.detector.alone or not len(kept):
            return voted
        shapes = self.matcher.orient(pyramid, voted.fit)
        return Candidates.join([voted, self.matcher.judge(pyramid, shapes)])


class JointSearch:
    """Scans for the taught models, and runs the detector of each model that has one."""

    def __init__(
        self, models: tuple[Model, ...], size: tuple[int, int], settings: FindSettings
    ) -> None:
        self.models, self.size = models, size
        taught = [target for target, model in enumerate(models) if not model.is_class]
        self._scan = Search(tuple(models[target] for target in taught), size, settings)
        self.pyramid = self._scan.pyramid
        for matcher in self._scan.matchers:
            matcher.target = taught[matcher.target]
        scanned = {(matcher.target, matcher.number): matcher for matcher in self._scan.matchers}
        self._voters = []
        for target, model in enumerate(models):
            left, top, right, bottom = model.prior.box(size, settings.region)
            if model.detector and left < right and top < bottom:
                key = target, model.detector.view
                self._voters.append(Voter(scanned.get(key) or Matcher(model, *key, size, settings)))

    def candidates(self, image: Image, run: Runner) -> tuple[list[Candidates], dict[int, Evidence]]:
        """Each matcher's candidates, and each detector's evidence by its target."""
        groups = {group.matcher: group for group in self._scan.candidates(image, run)}
        found = run(partial(voter.detector.keypoints.detect, image) for voter in self._voters)
        for voter, evidence in zip(self._voters, found, strict=True):
            voted = voter.candidates(self.pyramid, evidence)
            if len(voted.fit):
                scanned = [groups[voter.matcher]] if voter.matcher in groups else []
                groups[voter.matcher] = Candidates.join([*scanned, voted])
        targets = (voter.matcher.target for voter in self._voters)
        return list(groups.values()), dict(zip(targets, found, strict=True))
