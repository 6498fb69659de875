"""The rotations and tilts that a tracked target was seen in, gathered in bins."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from contour_localiser.geometry.shapes import Floats
from contour_localiser.stored import Stored

TURN_BINS, SKEW_BINS = 36, 33
SKEW_STEP = 0.05


def skew_grid() -> np.ndarray:
    """(SKEW_BINS, SKEW_BINS) the complex skew in the middle of each bin, by its real part first."""
    steps = (np.arange(SKEW_BINS) - SKEW_BINS // 2) * SKEW_STEP
    return steps[:, None] + 1j * steps


@dataclass(frozen=True, eq=False)
class Habits(Stored):
    """A distribution over rotation and skew, and a range of scale.

    bins: (TURN_BINS, SKEW_BINS, SKEW_BINS) chances. The first axis spans the prior's rotations.
    handicap: log odds that the search takes off every shape, to keep its probabilities honest.
    """

    bins: Floats
    min_scale: float
    max_scale: float
    handicap: float = 0.0

    def __post_init__(self) -> None:
        self._array("bins", np.float32, TURN_BINS, SKEW_BINS, SKEW_BINS)
        self._number("min_scale", 1e-3, 100.0)
        self._number("max_scale", self.min_scale, 100.0)
        self._number("handicap", 0.0, 20.0)
        self._require(self.bins.min() >= 0 and abs(self.bins.sum() - 1) < 1e-3, "its bins")
        self._require(self.max_skew < 0.9, "it holds flat shapes")

    @cached_property
    def max_skew(self) -> float:
        """The largest skew in any bin that is not empty."""
        return float(np.abs(skew_grid())[self.bins.any(axis=0)].max()) + SKEW_STEP / math.sqrt(2)

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Floats, np.ndarray]:
        """(count,) rotations from 0 to 1 across their range, and complex skews."""
        ends = np.cumsum(self.bins, dtype=np.float64)
        drawn = np.searchsorted(ends, rng.random(count) * ends[-1], side="right")
        turn, real, imaginary = np.unravel_index(drawn, self.bins.shape) + rng.random((3, count))
        return turn / TURN_BINS, (real + 1j * imaginary - (1 + 1j) * SKEW_BINS / 2) * SKEW_STEP

    def log_density(self, turn: Floats, skew: np.ndarray, tilts: bool) -> Floats:
        """The log density over what `sample` gives, or over rotation alone if nothing `tilts`."""
        places = turn * TURN_BINS, *(x / SKEW_STEP + SKEW_BINS / 2 for x in (skew.real, skew.imag))
        index = tuple(
            np.clip(place, 0, side - 1).astype(np.intp)
            for place, side in zip(places, self.bins.shape, strict=True)
        )
        return self._logs[index] + math.log(TURN_BINS / (SKEW_STEP**2 if tilts else 1))

    @cached_property
    def _logs(self) -> Floats:
        """An empty bin counts as the least of the others: the prior's bounds cut through some."""
        return np.log(np.maximum(self.bins, self.bins[self.bins > 0].min()).astype(np.float64))
