"""Narrow one view's proposals down, and judge the best."""

import math
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from contour_localiser.contour import fitting
from contour_localiser.contour.fitting import Fit
from contour_localiser.contour.overlap import best_distinct
from contour_localiser.contour.pyramid import Pyramid, Runner, run_in_turn
from contour_localiser.finder.budget import Budget
from contour_localiser.finder.matcher import Candidates, Matcher
from contour_localiser.geometry.shapes import Floats

_FITTED, _JUDGED, _SUSPECTS = 128, 32, 8  # In a batch.
_CROWDED = 0.2  # The share of a batch that is likely targets, repeats included.
_SUPPORT, _ARC = 70.0, 170.0  # What full support by edges adds to a proposal's merit.
_FOLLOW_UP = 2.0  # The work of an exact fit, or of second tries, where judging a shape is 1.
_SAME, _APART = 0.08, 0.7  # In sizes: shapes this close are one candidate, or one instance.
_FULL = 14  # Instances in a VGA frame that use up the places which a scan looks at closely.


class Shortlist:
    """Batches of the best proposals, fitted roughly. A larger frame gets more, and so does a crowd.

    effort: a factor on the usual size of a batch.
    """

    def __init__(self, matcher: Matcher, effort: float) -> None:
        self._matcher = matcher
        self._fitted, self._judged, self._suspects = (
            math.ceil(effort * count) for count in (_FITTED, _JUDGED, _SUSPECTS)
        )
        left, top, right, bottom = matcher.box
        frames = max((right - left) * (bottom - top) / (640 * 480), 1)
        self._least, self._full = round(math.sqrt(frames)), math.ceil(_FULL * effort * frames)

    def is_full(self, candidates: Candidates) -> bool:
        """Whether these show so many instances that the scan may have passed over more."""
        likely = np.flatnonzero(candidates.log_odds > 0)
        if len(likely) < self._full:
            return False
        apart = best_distinct(candidates.fit, likely, self._matcher.template, _APART, self._full)
        return len(apart) == self._full

    def judge(
        self,
        pyramid: Pyramid,
        proposals: Floats,
        budget: Budget,
        run: Runner = run_in_turn,
        threads: int = 1,
    ) -> Candidates:
        """Judge (N, 9) shapes with their merits, best first."""
        matcher = self._matcher

        def shared(job: Callable[[Any], Any], rows: Floats | Fit) -> list[Any]:
            step = -(-len(rows) // threads)
            return run(partial(job, rows[at : at + step]) for at in range(0, len(rows), step))

        def roughly(rows: Floats) -> Fit:
            fit = matcher.fitter.fit(pyramid, rows[:, :-1], fitting.ROUGH)
            fit.support[:] = rows[:, -1] + _SUPPORT * fit.support + _ARC * fit.arc_support
            return fit

        def closely(rough: Fit) -> Candidates:
            return matcher.judge(pyramid, matcher.orient(pyramid, rough))

        judged: list[Candidates] = []
        start, count, likely = time.perf_counter(), 0, 0
        for batch in self._batches(proposals, lambda rows: shared(roughly, rows)):
            judged.append(Candidates.join(shared(closely, batch)))
            fresh = int(np.count_nonzero(judged[-1].log_odds > 0))
            count, likely = count + len(batch), likely + fresh
            # How many more shapes there is time for, once the likely ones have their exact fits.
            room = budget.left / (time.perf_counter() - start) * count - _FOLLOW_UP * likely
            sparse = len(judged) >= self._least and fresh < max(_CROWDED * self._judged, 3)
            if sparse or room < (1 + _FOLLOW_UP * fresh / len(batch)) * self._judged:
                break
        candidates, suspects = Candidates.join(judged), self._suspects * self._least
        if room < _FOLLOW_UP * likely + suspects:
            return candidates
        return matcher.with_retries(pyramid, candidates, suspects)

    def _batches(self, proposals: Floats, fit: Callable[[Floats], list[Fit]]) -> Iterator[Fit]:
        """Each time fit more proposals, and give the best that repeat none given before."""
        fits: list[Fit] = []
        given = np.zeros(0, np.intp)
        for start in range(0, 8 * len(proposals), self._fitted):
            if start < len(proposals):
                fits = [Fit.join(fits + fit(proposals[start : start + self._fitted]))]
            rough, count = fits[0], len(given)
            order = np.concatenate([given, np.argsort(-rough.support, kind="stable")])
            given = best_distinct(rough, order, self._matcher.template, _SAME, count + self._judged)
            if len(given) == count:
                return
            yield rough[given[count:]]
