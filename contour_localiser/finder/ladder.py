"""Scan a frame for the outlines of some views, level by level."""

import threading
from functools import partial

import numpy as np

from contour_localiser.contour.pyramid import Pyramid, Runner
from contour_localiser.contour.responses import Level, edge_octave
from contour_localiser.contour.scan import MOST, Scan
from contour_localiser.finder.budget import Budget
from contour_localiser.finder.matcher import Matcher
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image

# Work, where one view's scan of a level counts 1 a cell.
_PIXEL_WORK, _MAP_WORK, _CALL_WORK = 0.15, 0.7, 1000
_JUDGING_WORK = 150_000  # For each view, at full effort.


class Ladder:
    """A pyramid, the levels of response maps that some view needs, and each view's scans.

    finest: the finest octave that fits may look at. effort: see `Scan.propose`.
    """

    def __init__(
        self, matchers: list[Matcher], size: tuple[int, int], finest: int, effort: float
    ) -> None:
        wanted = {m: m.view.stencils.levels(m.model.prior.scales(size), size) for m in matchers}
        numbers = sorted(set().union(*wanted.values()))
        self.pyramid = Pyramid(size, finest, edge_octave(numbers[0]) if numbers else 99)
        self._effort, self._local = effort, threading.local()
        self._scans: dict[Level, dict[Matcher, Scan]] = {}
        for number in numbers:
            users = [matcher for matcher in matchers if number in wanted[matcher]]
            level = Level(self.pyramid, number, max(m.view.stencils.reach for m in users), MOST)
            self._scans[level] = {
                m: Scan(m.view.stencils, level, wanted[m][number], m.box) for m in users
            }
        self.complete = False
        self._steps = self._coarsest_first()
        self._reserve = _JUDGING_WORK * effort * len(matchers)

    def climb(self, image: Image, run: Runner, budget: Budget) -> dict[Matcher, Floats]:
        """Fill the pyramid, and give each view's (N, 9) shapes with their merits, best first.

        A budget leaves out the finest levels, which cost the most and find the smallest targets.
        """
        if budget.limited:
            self.pyramid.load(image)
            scanned = []
            for step in budget.within(self._steps, self._reserve):
                if isinstance(step, Level):
                    scanned.append(self._scan(step))
                else:
                    self.pyramid.sharpen(step, run)
        else:
            self.pyramid.fill(image, run)
            scanned = run(partial(self._scan, level) for level in self._scans)
        self.complete = len(scanned) == len(self._scans)
        found: dict[Matcher, list[Floats]] = {}
        for level in scanned:
            for matcher, shapes in level.items():
                found.setdefault(matcher, []).append(shapes)
        return {m: _best_first(parts) for m, parts in found.items() if sum(map(len, parts))}

    def rescan(self, matcher: Matcher, effort: float) -> Floats:
        """One view's shapes again, with another effort, after a `complete` climb."""
        parts = []
        for level, scans in self._scans.items():
            if matcher in scans:
                level.project(matcher.view.appearance)
                parts.append(scans[matcher].propose(effort))
        return _best_first(parts)

    def _scan(self, level: Level) -> dict[Matcher, Floats]:
        if not hasattr(self._local, "scratch"):
            self._local.scratch = np.empty(next(iter(self._scans)).scratch_size, np.uint64)
        level.fill(self._local.scratch)
        found = {}
        for matcher, scan in self._scans[level].items():
            level.project(matcher.view.appearance)
            found[matcher] = scan.propose(self._effort)
        return found

    def _coarsest_first(self) -> list[tuple[Level | int, float]]:
        """Each octave and then the levels that its edges fill, with their work."""
        steps: list[tuple[Level | int, float]] = []
        for octave in range(self.pyramid.count - 1, self.pyramid.sharpest - 1, -1):
            steps.append((octave, _CALL_WORK + _PIXEL_WORK * self.pyramid.table[octave, 1:].prod()))
            for level, scans in reversed(self._scans.items()):
                if level.octave == octave:
                    cells = level.fine.width * level.fine.height
                    steps.append((level, (_CALL_WORK + cells) * (_MAP_WORK + len(scans))))
        return steps


def _best_first(parts: list[Floats]) -> Floats:
    shapes = np.concatenate(parts)
    return shapes[np.argsort(-shapes[:, -1], kind="stable")]
