"""The dynamics of one track: where its particles go next, and how likely a move is."""

from functools import cache

import numpy as np

from contour_localiser.geometry.dynamics import MOVES, Dynamics
from contour_localiser.geometry.shapes import Floats
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("tracking._motion_kernel")

_DRAWS = 4096
_WIDEST = 4.0  # The most that doubt and missed frames multiply the noise by.


@cache
def _draws(seed: int) -> Floats:
    """Student's t, cut off where a draw could fold the outline. Tracks take these in turn."""
    draws = np.random.default_rng(seed).standard_t(3, (_DRAWS, MOVES))
    draws = np.clip(draws * [1.3, 1.3, 0.7, 0.7, 0.3, 0.3], -4, 4)
    return draws.astype(np.float32)


class Motion:
    """A track's last shape and velocity, and the prediction that they give.

    shape: (8 + K,) in the frame.
    size: the outline's size in pixels.
    """

    def __init__(self, dynamics: Dynamics, shape: Floats, size: float, seed: int) -> None:
        self.shape, self.size = shape, size
        self._persistence = dynamics.persistence.astype(np.float32)
        self._usual_noise = dynamics.noise.astype(np.float32)
        self._velocity = self._drift = np.zeros(MOVES, np.float32)
        self._noise, self._steps = self._usual_noise, 1
        self._draws, self._drawn = _draws(seed), 0

    def predict(
        self, shapes: Floats, weights: Floats, count: int, steps: int, doubt: int
    ) -> Floats:
        """Resample weighted shapes, and move `count` of them on by `steps` frames.

        doubt: for how many frames the track has not been seen, which widens the noise.
        The first result is the last shape moved without noise, and the second is it unmoved.
        """
        self._steps = steps
        self._drift = self._velocity * self._persistence * min(steps, _WIDEST)
        self._noise = self._usual_noise * min(steps + doubt / 2, _WIDEST)
        self._drawn = (self._drawn + count) % (_DRAWS - count)
        draws = self._draws[self._drawn : self._drawn + count]
        moved = np.empty((count, len(self.shape)), np.float32)
        step = self.size, self._drift, self._noise
        _kernel.propagate(shapes, weights, *step, draws, moved)
        _kernel.propagate(self.shape[None], _ONE, *step, _STILL, moved[:1])
        moved[1] = self.shape
        return moved

    def weigh(self, shapes: Floats, origin: Floats) -> tuple[Floats, Floats]:
        """The (N, 6) moves to shapes placed in a window, and their (N,) relative log densities."""
        moves = np.empty((len(shapes), MOVES), np.float32)
        log_densities = np.empty(len(shapes), np.float32)
        _kernel.weigh(
            self.shape - origin, self.size, self._drift, self._noise, shapes, moves, log_densities
        )
        return moves, log_densities

    def advance(self, shape: Floats, size: float, move: Floats | None) -> None:
        """Take the frame's shape. Without a `move` it was a jump, which leaves no velocity."""
        self.shape, self.size = shape, size
        self._velocity = _STILL[0] if move is None else np.clip(move / self._steps, -_MOST, _MOST)

    def coast(self, shape: Floats) -> None:
        """Take the prediction for a frame in which nothing was seen."""
        self.shape, self._velocity = shape, self._velocity * self._persistence


_ONE = np.ones(1)
_STILL = np.zeros((1, MOVES), np.float32)
_MOST = np.array([3, 3, 0.1, 0.2, 0.05, 0.05], np.float32)  # Keeps a prediction from folding.
