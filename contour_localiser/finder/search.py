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
from contour_localiser.tune import T

_SHORTLIST = T("short", 40)
_SAME = T("same", 0.08)  # Shapes this close, in sizes, are one candidate.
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
        return run(
            partial(self._judge, matcher, Fit.join(fits))
            for index, matcher in enumerate(self.matchers)
            if (fits := [fits[index] for fits in scanned if index in fits])
        )

    def _scan(self, level: Level, scans: dict[int, Scan]) -> dict[int, Fit]:
        if not hasattr(self._local, "scratch"):
            self._local.scratch = np.empty(self._levels[0][0].scratch_size, np.uint64)
        level.fill(self._local.scratch)
        fits = {}
        for index, scan in scans.items():
            matcher = self.matchers[index]
            level.project(matcher.view.appearance)
            shapes, scores = scan.propose()
            fits[index] = matcher.fitter.fit(self.pyramid, shapes, fitting.ROUGH)
            fits[index].summaries[:, 0] += T("sw", 0.6) * scores
        return fits

    def _judge(self, matcher: Matcher, rough: Fit) -> Candidates:
        """Judge the best rough fits, in batches for as long as each brings a likely target."""
        order = best_distinct(
            rough, np.argsort(-rough.support), matcher.template, _SAME, len(rough)
        )
        batches: list[Candidates] = []
        for start in range(0, max(len(order), 1), _SHORTLIST):
            shapes = matcher.orient(self.pyramid, rough[order[start : start + _SHORTLIST]])
            batches.append(matcher.judge(self.pyramid, shapes))
            if np.count_nonzero(batches[-1].log_odds[_SHORTLIST // 2 :] > 0) < 2:
                break
        return matcher.with_nested(self.pyramid, Candidates.join(batches))

    def _sample(self, matcher: Matcher) -> Candidates:
        """The paper's procedure: draw from the prior, maximise each draw locally, judge them all."""
        rng = np.random.default_rng(self._settings.seed)
        shapes = matcher.model.prior.sample(self._settings.samples, self.size, rng)
        shapes[:, :2] = rng.uniform(matcher.box[:2], matcher.box[2:], (len(shapes), 2))
        return matcher.judge(
            self.pyramid, matcher.fitter.fit(self.pyramid, shapes, fitting.ROUGH).shapes
        )
