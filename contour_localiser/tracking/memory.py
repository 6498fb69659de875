"""What a track remembers of its target's looks, and the evidence that this gives."""

from typing import NamedTuple

import numpy as np

from contour_localiser.contour.appearance import POINTS
from contour_localiser.contour.fitting import OFFSET, STRENGTH, Fit
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("tracking._memory_kernel")

# The log ratio's slope in a run's match, the match at which it is 0, the prior chance that a run
# is hidden, the cost of an edge's offset, how much the less alike side's colour counts, and the
# match from which a run is clearly visible.
_CONSTANTS = np.array([10.0, 0.3, 0.4, 0.15, 0.4, 0.42], np.float32)
# How fast a point adapts if it is alike; if it is not, beside an edge; and if it is not, elsewhere.
_RECENT_RATES = 0.6, 0.35, 0.03
_ANCHORED_RATES = 0.1, 0.05, 0.0
_EDGE_RATES = {True: 0.1, False: 0.02}


class Evidence(NamedTuple):
    """What N fitted shapes saw.

    log_ratios: (N,) of the target against something else. They are not normalised over shapes.
    shares: (N,) how much of the outline is visible.
    colours, alike: the appearance's points, and each one's likeness to the memory.
    """

    log_ratios: Floats
    shares: Floats
    colours: Floats
    alike: Floats


class Memory:
    """Two memories of the colours at the appearance's points, and one of the edges' strengths.

    The recent memory follows light and view within a few frames. The anchored one changes only
    while the taught model itself recognises the target, so whatever the recent one has wrongly
    taken in, the target still matches when it shows again.
    """

    def __init__(self, colours: Floats, fit: Fit) -> None:
        self._memories = np.zeros((2, 3, POINTS), np.float32)
        self._strengths = _edges(fit, 0)
        for memory in self._memories:
            _kernel.adapt(colours, colours[3], self._strengths, 1, 1, 1, memory)

    def likeness(self, colours: Floats) -> Floats:
        """(N, POINTS) from 0 to 1, for colours from `Appearance.sample`."""
        alike = np.empty((len(colours), POINTS), np.float32)
        _kernel.resemble(colours, self._memories, alike)
        return alike

    def weigh(self, colours: Floats, fit: Fit) -> Evidence:
        """The evidence for shapes that were measured on `RING` lines."""
        alike = self.likeness(colours)
        summaries = np.empty((len(fit), 2), np.float32)
        _kernel.weigh(alike, fit.lines, fit.spacings, self._strengths, _CONSTANTS, summaries)
        return Evidence(summaries[:, 0], summaries[:, 1], colours, alike)

    def adapt(self, seen: Evidence, fit: Fit, row: int, whole: bool, recognised: bool) -> None:
        """Take in what one shape saw. `whole` says that little of it is hidden."""
        edges = _edges(fit, row)
        sight = seen.colours[row], seen.alike[row], edges
        _kernel.adapt(*sight, *_RECENT_RATES, self._memories[0])
        if recognised and whole:
            _kernel.adapt(*sight, *_ANCHORED_RATES, self._memories[1])
        self._strengths += _EDGE_RATES[whole] * (edges - self._strengths)


def _edges(fit: Fit, row: int) -> Floats:
    lines = fit.lines[row]
    return lines[STRENGTH] / (1 + _CONSTANTS[3] * (lines[OFFSET] / fit.summaries[row, 2]) ** 2)
