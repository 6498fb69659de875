"""Refine a track's predicted particles on the edges, weigh them, and choose the best."""

from typing import NamedTuple

import numpy as np

from contour_localiser.contour.fitting import Fit, Schedule, Step
from contour_localiser.contour.overlap import best_distinct
from contour_localiser.finder.matcher import Matcher
from contour_localiser.geometry.shapes import Floats
from contour_localiser.tracking.memory import Evidence, Memory
from contour_localiser.tracking.motion import Motion
from contour_localiser.tracking.window import Window

# Particles slide onto the edges as they are. Only the best few may then change their tilt.
_SLIDE = Schedule(32, Step(20, 3, 2), Step(24, 3, 4), Step(32, 2, 4))
# A rim has several edges, so the evidence asks for one close by, not for the strongest.
_NEAR_STEP = Step(48, 2, 0)
NEAR = Schedule(64, _NEAR_STEP)
_HELD = Schedule(64, Step(48, 2, 2), Step(48, 1, 4), _NEAR_STEP)
_FREE = Schedule(64, Step(48, 3), Step(48, 2), Step(48, 1), _NEAR_STEP)
_WIDE = Schedule(64, Step(24, 5, 6), Step(32, 3, 6), Step(48, 3), Step(48, 2), _NEAR_STEP)
_DISTINCT, _GAP = 8, 0.03  # How many particles have their colours read, and how far apart in sizes.
_SHORTLIST = 2
# The weights of edge support, likeness to the memory, and the dynamics. Memory and dynamics both
# favour the last frame's errors, so in the end the edges of the taught outline count most.
_ROUGH_WEIGHTS, _FINAL_WEIGHTS = (10, 20, 0.3), (40, 10, 0.5)
_USUAL_SHRINK, _SHRINK_COST = 0.04, 400


class Choice(NamedTuple):
    """The shapes that were fitted in full, their evidence, and the best one's row and move."""

    fit: Fit
    seen: Evidence
    row: int
    move: Floats | None


def choose(
    matcher: Matcher,
    window: Window,
    shapes: Floats,
    memory: Memory,
    motion: Motion | None,
    occluded: bool,
) -> Choice:
    """The best explanation of a window, from particles placed in it, the likeliest first.

    motion: what predicted them, or None if they come from a search.
    occluded: whether the target was part hidden. It must then not shrink onto the occluder's edge.
    """
    pyramid, fitter = window.pyramid, matcher.fitter
    edges, looks, dynamics = _ROUGH_WEIGHTS
    slid = fitter.fit(pyramid, shapes, _SLIDE)
    scores = edges * slid.support
    if motion:
        scores += dynamics * motion.weigh(slid.shapes, window.origin)[1]
    rows = best_distinct(slid, np.argsort(-scores), matcher.template, _GAP, _DISTINCT)
    slid = slid[rows]
    scores = scores[rows] + looks * memory.likeness(window.colours(matcher.view, slid)).mean(axis=1)
    # The likeliest goes on as it is, and also at the best particle's place.
    best = np.concatenate([shapes[:1], shapes[:1], slid.shapes[np.argsort(-scores)[:_SHORTLIST]]])
    best[1, :2] = best[2, :2]

    edges, looks, dynamics = _FINAL_WEIGHTS
    plans = (best, _HELD), (best, _FREE), (best[1:3], _WIDE)
    fit = Fit.join([fitter.fit(pyramid, *plan, lines=True) for plan in plans])
    seen = memory.weigh(window.colours(matcher.view, fit), fit)
    scores = seen.log_ratios + edges * fit.support + looks * seen.alike.mean(axis=1)
    if not motion:
        return Choice(fit, seen, int(scores.argmax()), None)
    moves, log_densities = motion.weigh(fit.shapes, window.origin)
    if occluded:
        scores += _SHRINK_COST * np.minimum(moves[:, 2] + _USUAL_SHRINK, 0)
    row = int((scores + dynamics * log_densities).argmax())
    return Choice(fit, seen, row, moves[row])
