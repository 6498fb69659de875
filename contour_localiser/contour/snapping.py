"""Let a fitted outline follow the real edges where no shape of its space can."""

import numpy as np

from contour_localiser.contour.fitting import (
    NORMAL_X,
    NORMAL_Y,
    OFFSET,
    SEEN,
    STRENGTH,
    Fit,
    Fitter,
    Schedule,
    Step,
)
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.contour.template import LINES
from contour_localiser.geometry.shapes import Floats

_WIDE = Schedule(LINES, Step(64, 6, 0))
_RUN = 3  # Lines on each side that must agree.
_NEIGHBOURS = (np.arange(LINES)[:, None] + np.arange(-_RUN, _RUN + 1)) % LINES
_CLEAR = 0.4  # The least strength of an edge that is followed.
_RIGID = 0.35  # A fit whose edges are this near, in samples, is left as it is.


def edge_moves(fitter: Fitter, pyramid: Pyramid, fit: Fit) -> Floats:
    """(N, 2, LINES) how far each line's point should move, for a fit measured on `LINES` lines."""
    freedom = np.clip(fit.noises / fit.spacings / _RIGID - 1, 0, 1)
    if not freedom.any():
        return np.zeros((len(fit), 2, LINES))
    wide = fitter.fit(pyramid, fit.shapes, _WIDE, lines=True).lines
    near = fit.lines[:, STRENGTH] > np.maximum(_CLEAR, 0.7 * wide[:, STRENGTH])
    offsets = np.where(near, fit.lines[:, OFFSET], wide[:, OFFSET] * (wide[:, STRENGTH] > _CLEAR))
    offsets *= fit.lines[:, SEEN]
    smooth = np.sort(offsets[:, _NEIGHBOURS], axis=-1)[..., _RUN - 1 : _RUN + 2].mean(axis=-1)
    return fit.lines[:, [NORMAL_X, NORMAL_Y]] * (freedom[:, None] * smooth)[:, None]
