"""Follow the parts of an outline that no shape reaches, as when a solid object turns.

The bends change only the outline that is reported. Shapes are always fitted with the taught
outline, so a wrong bend cannot lead the track astray, and each bend fades once its edge is gone.
"""

import numpy as np

from contour_localiser.contour.fitting import Fit, Schedule, Step
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.template import LINES
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel
from contour_localiser.tracking.free_matcher import FreeMatcher
from contour_localiser.tracking.window import FINEST_SIZE

_kernel = load_kernel("tracking._bend_kernel")

_LOOK = Schedule(LINES, Step(FINEST_SIZE, 4, 0))
_MOST = 0.5  # In sizes.
_DEPTH = 3  # Of the colours beside an edge, in samples.


class Bends:
    """A move of each of the `LINES` lines in the template's frame, and the colours beside it."""

    def __init__(self, matcher: FreeMatcher) -> None:
        self._matcher = matcher
        self._lines = matcher.template.lines(LINES).copy()
        self._moves = np.zeros((2, LINES), np.float32)
        self._sides = np.full((LINES, 6), -1, np.float32)

    def outline(self, pyramid: Pyramid, fit: Fit) -> Floats:
        """Follow the edges into a frame, given one fit on `LINES` lines: the (P, 2) outline."""
        template = self._matcher.template
        fitter = self._matcher.fitter
        bent = fitter.fit(pyramid, fit.shapes, _LOOK, lines=True, points=self._lines).lines[0]
        size, spacing = fit.summaries[0, 1:3].tolist()
        wanted = np.empty((2, LINES), np.float32)
        picture = pyramid.planes(pyramid.finest), 0.5**pyramid.finest
        _kernel.follow(fit.lines[0], bent, *picture, _DEPTH * spacing, self._sides, wanted)
        _kernel.bend(
            wanted,
            fit.shapes[0],
            template.outline.closed,
            _MOST * size,
            template.lines(LINES),
            self._moves,
            self._lines,
        )
        return self._matcher.bent_outline(fit.shapes[0], self._moves)
