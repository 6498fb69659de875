"""How a target moves from frame to frame.

A move has six coordinates: x and y in sizes of the outline, then the growth, the turn and two
skews of the matrix M in A' = (I + M) A. The dynamics are second-order:

    move[t] = persistence * move[t - 1] + noise * w,    w heavy-tailed, of unit scale.
"""

from dataclasses import dataclass, field

import numpy as np

from contour_localiser.geometry.shapes import Floats, linear_part
from contour_localiser.stored import Stored

MOVES = 6
_PERSISTENCE = (0.8, 0.8, 0.5, 0.6, 0.2, 0.2)
_NOISE = (0.08, 0.08, 0.015, 0.025, 0.01, 0.01)
_DEFAULT_WEIGHT = 30  # The defaults count as this many observed moves.


@dataclass(frozen=True, eq=False)
class Dynamics(Stored):
    """Second-order dynamics over the shape space. The defaults suit a hand-held camera at 30 Hz."""

    persistence: Floats = field(default_factory=lambda: np.array(_PERSISTENCE))
    noise: Floats = field(default_factory=lambda: np.array(_NOISE))

    def __post_init__(self) -> None:
        self._array("persistence", np.float64, MOVES)
        self._array("noise", np.float64, MOVES)
        self._require(0 <= self.persistence.min() <= self.persistence.max() <= 1, "persistence")
        self._require(1e-4 <= self.noise.min() <= self.noise.max() <= 1, "noise")

    @classmethod
    def fitted(cls, earlier: Floats, later: Floats) -> "Dynamics":
        """Regress (N, 6) moves on the ones before them, shrunk towards the defaults.

        The noise stays above half the default: one calm video does not rule out a jolt.
        """
        usual = cls()
        pull = _DEFAULT_WEIGHT * (usual.noise / 4) ** 2
        slope = ((earlier * later).sum(axis=0) + pull * usual.persistence) / (
            (earlier**2).sum(axis=0) + pull
        )
        persistence = np.clip(slope, 0, 1)
        squares = ((later - persistence * earlier) ** 2).sum(axis=0)
        noise = np.sqrt(
            (squares + _DEFAULT_WEIGHT * usual.noise**2) / (len(later) + _DEFAULT_WEIGHT)
        )
        return cls(persistence, np.clip(noise, usual.noise / 2, 1))


def moves_between(before: Floats, after: Floats, sizes: Floats) -> Floats:
    """The (N, 6) moves from shapes of these sizes in pixels to the next ones."""
    change = linear_part(after) @ np.linalg.inv(linear_part(before)) - np.eye(2)
    a, b, c, d = change.reshape(-1, 4).T / 2
    shift = (after[:, :2] - before[:, :2]) / sizes[:, None]
    return np.column_stack([shift, a + d, c - b, a - d, b + c])
