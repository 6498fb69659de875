"""The posterior over an instance's shape, by importance sampling around its modes."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from contour_localiser.contour.fitting import MAX_PARAMETERS, Fit
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("contour._posterior_kernel")

# What an independent line counts for, set so that credible regions hold on rendered scenes.
_WORTH = 1.75
_WIDENING = 1.1


@lru_cache(maxsize=4)
def _normals(seed: int, count: int) -> Floats:
    return np.random.default_rng(seed).standard_normal((count, MAX_PARAMETERS), np.float32)


def allot(masses: Floats, count: int) -> NDArray[np.intp]:
    """Share `count` draws among alternatives by systematic sampling; returns each draw's one."""
    if len(masses) == 1:
        return np.zeros(count, np.intp)
    ends = masses.cumsum()
    return ends.searchsorted((np.arange(count) + 0.5) * (ends[-1] / max(count, 1)))


def draw(fit: Fit, modes: NDArray[np.intp], seed: int) -> tuple[Floats, Floats]:
    """One shape near each of `modes`, which index a fit that has `lines` and `systems`.

    Returns the (N, 8 + K) shapes and their (N,) D / g, scaled to a mean of 1 for each mode.
    """
    drawn = np.empty((len(modes), fit.shapes.shape[1]))
    log_ratios = np.empty(len(modes))
    normals = _normals(seed, 1 << max(len(modes), 512).bit_length())
    _kernel.draw(
        fit.shapes,
        fit.systems,
        fit.lines,
        fit.summaries[:, 3],
        modes,
        normals,
        _WORTH,
        _WIDENING,
        drawn,
        log_ratios,
    )
    ratios = np.exp(np.clip(log_ratios, -50, 50))
    return drawn, ratios * np.bincount(modes)[modes] / np.bincount(modes, ratios)[modes]
