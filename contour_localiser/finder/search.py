"""Search frames of one size for candidates of every model."""

import math
from functools import partial

import numpy as np

from contour_localiser.contour import fitting
from contour_localiser.contour.pyramid import Pyramid, Runner, run_in_turn
from contour_localiser.finder.budget import Budget
from contour_localiser.finder.classes import Voter
from contour_localiser.finder.ladder import Ladder
from contour_localiser.finder.matcher import Candidates, Matcher
from contour_localiser.finder.shortlist import Shortlist
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.keypoints.evidence import Evidence
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings

_EXACT_SIZE = 150  # px: an outline is never measured at a finer octave than makes it this size.
_SHARING = 0.35  # Each of n views gets n^-0.35 of the effort that one alone would.
_LEAST_EFFORT, _CROWD_EFFORT = 0.3, 5.0
_SCANNING, _JUDGING = 0.92, 0.7  # Shares of the time that is left. Exact fits take the rest.
_BESIDE = 0.4  # The scan's share, if keypoints or samples follow.


class Search:
    """The buffers and plans for one frame size. Models share the pyramid and the response maps.

    paces: what `Voter`s have measured, to carry from one size to the next.
    """

    def __init__(
        self,
        models: tuple[Model, ...],
        size: tuple[int, int],
        settings: FindSettings,
        paces: dict[int, float] | None = None,
    ) -> None:
        self.models, self.size, self._settings = models, size, settings
        matchers = [
            Matcher(model, target, view, size, settings)
            for target, model in enumerate(models)
            for view in range(len(model.views))
        ]
        matchers = [m for m in matchers if m.box[0] < m.box[2] and m.box[1] < m.box[3]]
        self._taught = [matcher for matcher in matchers if not matcher.model.is_class]
        self._voters = [
            Voter(matcher, {} if paces is None else paces)
            for matcher in matchers
            if matcher.model.detector and matcher.model.detector.view == matcher.number
        ]
        radii = [m.view.outline.radius * m.model.prior.scales(size)[0] for m in matchers]
        finest = max(int(math.log2(min(radii, default=1) / _EXACT_SIZE)), 0)
        effort = settings.effort * max(max(len(self._taught), 1) ** -_SHARING, _LEAST_EFFORT)
        scanned = self._taught if settings.search == "guided" else []
        self._ladder = Ladder(scanned, size, finest, effort)
        self._shortlists = {matcher: Shortlist(matcher, effort) for matcher in scanned}
        self.pyramid: Pyramid = self._ladder.pyramid

    def candidates(
        self, image: Image, run: Runner = run_in_turn, budget: Budget | None = None
    ) -> tuple[list[Candidates], dict[int, Evidence]]:
        """Each matcher's judged shapes, and each keypoint detector's evidence by its target."""
        budget = budget or Budget()
        sampling = self._settings.search == "sampling"
        outlines = budget.part(_BESIDE if self._voters or sampling else 1)
        groups = self._guided(image, run, outlines)
        if sampling:
            each = _JUDGING * budget.left / max(len(self._taught) + len(self._voters), 1)
            groups = run(partial(self._sample, matcher, each) for matcher in self._taught)
        if not self._voters:
            return groups, {}
        seconds = _JUDGING * budget.left / len(self._voters)
        found = run(partial(voter.detect, image, seconds) for voter in self._voters)
        joined = {group.matcher: [group] for group in groups}
        for voter, evidence in zip(self._voters, found, strict=True):
            joined.setdefault(voter.matcher, []).append(voter.candidates(self.pyramid, evidence))
        targets = (voter.matcher.target for voter in self._voters)
        return list(map(Candidates.join, joined.values())), dict(zip(targets, found, strict=True))

    def _guided(self, image: Image, run: Runner, budget: Budget) -> list[Candidates]:
        """Fill the pyramid, scan it, and judge the best. A crowd is scanned for once more."""
        whole = budget.left
        proposals = self._ladder.climb(image, run, budget.part(_SCANNING))
        groups = self._judge(proposals, run, budget.part(_JUDGING))
        if not self._ladder.complete or budget.left < _JUDGING * whole:
            return groups
        crowds = [
            group.matcher for group in groups if self._shortlists[group.matcher].is_full(group)
        ]
        effort = _CROWD_EFFORT * self._settings.effort
        proposals = {matcher: self._ladder.rescan(matcher, effort) for matcher in crowds}
        again = {
            group.matcher: group for group in self._judge(proposals, run, budget.part(_JUDGING))
        }
        return [again.get(group.matcher, group) for group in groups]

    def _judge(
        self, proposals: dict[Matcher, Floats], run: Runner, budget: Budget
    ) -> list[Candidates]:
        """Threads share the models, or the shapes of a lone one. A budget takes the best first."""
        jobs = [
            partial(self._shortlists[matcher].judge, self.pyramid, proposals[matcher], budget)
            for matcher in sorted(proposals, key=lambda matcher: -proposals[matcher][0, -1])
        ]
        if len(jobs) > 1 and not budget.limited:
            return run(jobs)
        return [job(run, self._settings.threads) for job in budget.within((j, 1) for j in jobs)]

    def _sample(self, matcher: Matcher, seconds: float) -> Candidates:
        """The paper's procedure: draw from the prior, maximise each locally, judge them all."""
        rng = np.random.default_rng(self._settings.seed)
        shapes = matcher.model.prior.sample(self._settings.samples, self.size, rng)
        shapes[:, :2] = rng.uniform(matcher.box[:2], matcher.box[2:], (len(shapes), 2))
        budget = Budget(seconds)
        parts = np.array_split(shapes, -(-len(shapes) // 32) if budget.limited else 1)
        fits = (
            matcher.fitter.fit(self.pyramid, part, fitting.ROUGH)
            for part in budget.within((part, 1) for part in parts)
        )
        return Candidates.join([matcher.judge(self.pyramid, fit.shapes) for fit in fits])
