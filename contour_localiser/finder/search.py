"""Search frames of one size for candidates of every model."""

import math
import threading
from functools import partial

import numpy as np

from contour_localiser.contour import fitting
from contour_localiser.contour.fitting import Fit
from contour_localiser.contour.overlap import best_distinct
from contour_localiser.contour.pyramid import Pyramid, Runner
from contour_localiser.contour.responses import Level, edge_octave
from contour_localiser.contour.scan import MOST, Scan
from contour_localiser.finder.matcher import Candidates, Matcher
from contour_localiser.images import Image
from contour_localiser.model.model import Model
from contour_localiser.settings import FindSettings

_SHORTLIST = 48
_CROWDED = 8  # Likely targets in a batch, repeats included.
_SCAN_WEIGHT = np.float32(0.6 / 255)
_SAME = 0.08  # Shapes this close, in sizes, are one candidate.
_EXACT_SIZE = 150  # px: an outline is never measured at a finer octave than makes it this size.


class Search:
    """The buffers and plans for one frame size. Models share the pyramid and the response maps."""

    def __init__(
        self, models: tuple[Model, ...], size: tuple[int, int], settings: FindSettings
    ) -> None:
        self.size, self._settings = size, settings
        boxes = [model.prior.box(size, settings.region) for model in models]
        self.matchers = [
            Matcher(model, target, view, size, settings)
            for target, (model, box) in enumerate(zip(models, boxes, strict=True))
            if box[0] < box[2] and box[1] < box[3]
            for view in range(len(model.views))
        ]
        wanted = [
            matcher.view.stencils.levels(matcher.model.prior.scales(size), size)
            if settings.search == "guided"
            else {}
            for matcher in self.matchers
        ]
        numbers = sorted(set().union(*wanted))
        smallest = min(
            (m.view.outline.radius * m.model.prior.scales(size)[0] for m in self.matchers),
            default=1,
        )
        finest = max(int(math.log2(smallest / _EXACT_SIZE)), 0)
        self.pyramid = Pyramid(size, finest, edge_octave(numbers[0]) if numbers else 99)
        self._local = threading.local()
        self._levels = []
        for number in numbers:
            users = [index for index, levels in enumerate(wanted) if number in levels]
            reach = max(self.matchers[index].view.stencils.reach for index in users)
            level = Level(self.pyramid, number, reach, MOST)
            scans = {
                index: Scan(matcher.view.stencils, level, wanted[index][number], matcher.box)
                for index, matcher in enumerate(self.matchers)
                if index in users
            }
            self._levels.append((level, scans))

    def candidates(self, image: Image, run: Runner) -> list[Candidates]:
        """Propose shapes, fit them roughly, and judge the best."""
        self.pyramid.fill(image, run)
        if self._settings.search == "sampling":
            return run(partial(self._sample, matcher) for matcher in self.matchers)
        scanned = run(partial(self._scan, *level) for level in self._levels)
        ranked = {
            matcher: _ranked(matcher, fits)
            for index, matcher in enumerate(self.matchers)
            if (fits := [fits[index] for fits in scanned if index in fits])
        }
        # Threads that have no model of their own share a shortlist.
        step = -(-_SHORTLIST // max(self._settings.threads // max(len(ranked), 1), 1))
        judged = run(
            partial(self._judge, matcher, rough[start : min(start + step, _SHORTLIST)])
            for matcher, rough in ranked.items()
            for start in range(0, _SHORTLIST, step)
        )
        return run(
            partial(self._finish, [part for part in judged if part.matcher is matcher], rough)
            for matcher, rough in ranked.items()
        )

    def _scan(self, level: Level, scans: dict[int, Scan]) -> dict[int, Fit]:
        """Each model's rough fits on one level, with some of the scan's score as support."""
        if not hasattr(self._local, "scratch"):
            self._local.scratch = np.empty(self._levels[0][0].scratch_size, np.uint64)
        level.fill(self._local.scratch)
        fits = {}
        for index, scan in scans.items():
            matcher = self.matchers[index]
            level.project(matcher.view.appearance)
            shapes, scores = scan.propose()
            fits[index] = matcher.fitter.fit(self.pyramid, shapes, fitting.ROUGH)
            fits[index].support[:] += _SCAN_WEIGHT * scores
        return fits

    def _judge(self, matcher: Matcher, rough: Fit) -> Candidates:
        return matcher.judge(self.pyramid, matcher.orient(self.pyramid, rough))

    def _finish(self, judged: list[Candidates], rough: Fit) -> Candidates:
        """Judge further batches for as long as the last one was crowded with likely targets."""
        matcher, last = judged[0].matcher, Candidates.join(judged)
        batches = [last]
        for start in range(_SHORTLIST, len(rough), _SHORTLIST):
            if np.count_nonzero(last.log_odds > 0) < _CROWDED:
                break
            last = self._judge(matcher, rough[start : start + _SHORTLIST])
            batches.append(last)
        return matcher.with_retries(self.pyramid, Candidates.join(batches))

    def _sample(self, matcher: Matcher) -> Candidates:
        """The paper's procedure: draw from the prior, maximise each locally, judge them all."""
        rng = np.random.default_rng(self._settings.seed)
        shapes = matcher.model.prior.sample(self._settings.samples, self.size, rng)
        shapes[:, :2] = rng.uniform(matcher.box[:2], matcher.box[2:], (len(shapes), 2))
        return matcher.judge(
            self.pyramid, matcher.fitter.fit(self.pyramid, shapes, fitting.ROUGH).shapes
        )


def _ranked(matcher: Matcher, fits: list[Fit]) -> Fit:
    """The rough fits of all levels, best first and without repeats."""
    rough = Fit.join(fits)
    order = np.argsort(-rough.support, kind="stable")
    return rough[best_distinct(rough, order, matcher.template, _SAME, len(rough))]
