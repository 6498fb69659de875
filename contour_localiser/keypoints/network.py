"""A small neural network that scores a window, with one layer of rectified units."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from contour_localiser.keypoints import linear
from contour_localiser.keypoints.progress import Progress, counted
from contour_localiser.stored import Stored

Singles = NDArray[np.float32]

_UNITS, _BATCH, _STEPS = 64, 128, 5000
_RATE, _DECAY = 2e-3, 0.05
_DROPOUT = 0.2
_PATCHY = -0.5  # Cells are dropped where a smooth standard normal field is under this.


@dataclass(frozen=True, eq=False)
class Network(Stored):
    """hidden: (length + 1, units). output: (units + 1,). Each ends on its constant term."""

    hidden: Singles
    output: Singles

    def __post_init__(self) -> None:
        _, units = self._array("hidden", np.float32, range(2, 4097), range(1, 257))
        self._array("output", np.float32, units + 1)

    def scores(self, features: Singles) -> Singles:
        """About the log odds of each of (N, length) windows."""
        return linear.apply(self.output, np.maximum(linear.apply(self.hidden, features), 0))

    def averaged(self, order: NDArray[np.intp]) -> "Network":
        """The network whose score is the mean of this one's, and of its score in another order."""
        hidden = np.hstack([self.hidden, self.hidden[np.append(order, len(order))]])
        return Network(hidden, np.append(np.tile(self.output[:-1] / 2, 2), self.output[-1:]))


def fit_network(
    right: NDArray,
    wrong: NDArray,
    grid: tuple[int, int],
    rng: np.random.Generator,
    progress: Progress,
) -> Network:
    """Minimise the log loss by AdamW, with dropout. grid: the windows' columns and rows.

    A quarter of each batch is `right`. The rest is `wrong`, drawn by its latest error.
    """
    mean = (right.mean(axis=0, dtype=np.float32) + wrong.mean(axis=0, dtype=np.float32)) / 2
    gain = np.float32(1 / (wrong[::16] - mean).std())
    length, quarter = len(mean), _BATCH // 4
    parts = [
        rng.normal(0, size**-0.5 / 2, shape).astype(np.float32)
        for size, shape in ((length, (length + 1, _UNITS)), (_UNITS, _UNITS + 1))
    ]
    moments = [np.zeros((2, *part.shape), np.float32) for part in parts]
    targets = (np.arange(_BATCH) < quarter).astype(np.float32)
    masks = gain * _masks(32 * _BATCH, length, grid, rng)

    def network() -> Network:
        hidden = np.vstack([gain * parts[0][:-1], linear.apply(parts[0], -gain * mean)])
        return Network(hidden, parts[1])

    steps = min(_STEPS, max(len(right), _STEPS // 4))
    for step in counted(range(steps), "verifier", progress):
        if step % (steps // 5 + 1) == 0:
            blocks = np.array_split(wrong, len(wrong) // 4096 + 1)
            scores = np.concatenate([network().scores(b.astype(np.float32)) for b in blocks])
            urgency = np.cumsum(linear.sigmoid(scores.astype(np.float64)) + 0.02)
        drawn = np.searchsorted(urgency, rng.random(_BATCH - quarter) * urgency[-1])
        inputs = np.vstack([right[rng.integers(len(right), size=quarter)], wrong[drawn]]) - mean
        inputs *= masks[rng.integers(len(masks) - _BATCH) :][:_BATCH]
        rate = _RATE * (1 - step / steps)
        slopes = _slopes(parts[0], parts[1], inputs, targets)
        for part, (first, second), slope in zip(parts, moments, slopes, strict=True):
            first += 0.1 * (slope - first)
            second += max(0.01, 1 / (step + 1)) * (slope * slope - second)
            part -= rate * (first / np.sqrt(second + 1e-10) + _DECAY * part)
    return network()


def _masks(count: int, length: int, grid: tuple[int, int], rng: np.random.Generator) -> Singles:
    """Factors of mean 1 that drop single features, and patches, as a shadow or a hand does."""
    knots = rng.normal(size=(count, 3, 3))
    fields = np.array([cv2.resize(each, grid, interpolation=cv2.INTER_CUBIC) for each in knots])
    cells = fields.reshape(count, -1) > _PATCHY
    kept = cells.repeat(length // cells.shape[1], axis=1) & (rng.random((count, length)) > _DROPOUT)
    return kept.astype(np.float32) / np.float32(kept.mean())


def _slopes(
    hidden: Singles, output: Singles, inputs: Singles, targets: Singles
) -> tuple[NDArray, NDArray]:
    """The gradient of the mean log loss."""
    active = np.maximum(linear.apply(hidden, inputs), 0)
    errors = (linear.sigmoid(linear.apply(output, active)) - targets) / len(targets)
    back = np.outer(errors, output[:-1]) * (active > 0)
    # The small constant keeps a dead unit's moments from decaying into slow, denormal numbers.
    return (
        np.vstack([inputs.T @ back, back.sum(axis=0)]) + 1e-12,
        np.append(errors @ active, errors.sum()) + 1e-12,
    )
