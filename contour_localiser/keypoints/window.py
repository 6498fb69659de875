"""A look at the whole object: one grid of gradient histograms, laid over a candidate pose.

Linear maps of that grid correct the pose and estimate the deformation.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry.class_shape import Complexes
from contour_localiser.geometry.shapes import Floats
from contour_localiser.keypoints import linear
from contour_localiser.keypoints.scale_space import MAX_CELLS, ScaleSpace
from contour_localiser.keypoints.template import Template
from contour_localiser.stored import Stored

_CELLS = 90
_MARGIN = 0.15  # Around the mean outline, as a share of its size.
_INNER = 0.6  # The size of the second look, which leaves out the silhouette.
_LONGEST_STEP = 0.5


@dataclass(frozen=True, eq=False)
class Window(Stored):
    """A grid of square cells of side `cell`, centred on (x, y) in the mean outline's frame."""

    columns: int
    rows: int
    cell: float
    x: float
    y: float

    def __post_init__(self) -> None:
        self._number("columns", 1, MAX_CELLS)
        self._number("rows", 1, MAX_CELLS)
        self._number("cell", 1e-3)
        self._number("x")
        self._number("y")

    @classmethod
    def around(cls, template: Template) -> "Window":
        """The window that holds the mean outline and a margin."""
        low, high = template.mean.min(axis=0), template.mean.max(axis=0)
        extent = high - low + 2 * _MARGIN * template.size
        cell = max((extent.prod() / _CELLS) ** 0.5, extent.max() / MAX_CELLS)
        columns, rows = np.maximum(np.rint(extent / cell), 2).astype(int)
        return cls(columns, rows, cell, *(low + high) / 2)

    @property
    def length(self) -> int:
        """The number of features."""
        return 8 * self.columns * self.rows

    @property
    def mirrored(self) -> NDArray[np.intp]:
        """The order in which the features would come from the mirror image."""
        places = np.arange(self.length).reshape(self.rows, self.columns, 8)
        return places[:, ::-1, (4 - np.arange(8)) % 8].ravel()

    def describe(self, space: ScaleSpace, centres: Complexes, poses: Complexes) -> Floats:
        """(N, length) roots of the histograms, each relative to the contrast around its cell."""
        places = centres + poses * complex(self.x, self.y)
        values = space.histograms(places, poses * self.cell, self.columns, self.rows, 3)
        values = values.reshape(len(poses), self.rows * self.columns, 8)
        contrast = values @ np.ones(8, np.float32) @ _surroundings(self.columns, self.rows)
        values /= contrast[..., None] + 0.5
        return np.sqrt(np.abs(values)).reshape(len(poses), self.length)

    def looks(self, space: ScaleSpace, centres: Complexes, poses: Complexes) -> Floats:
        """(N, 2, length) the features of the whole object, and of its middle in finer detail."""
        both = self.describe(space, centres.repeat(2), np.outer(poses, [1, _INNER]).ravel())
        return both.reshape(len(poses), 2, self.length)


@cache
def _surroundings(columns: int, rows: int) -> NDArray[np.float32]:
    """Weights that average each cell's neighbours, with a little of the whole window."""
    y, x = np.divmod(np.arange(rows * columns), columns)
    near = np.exp(-np.minimum((x - x[:, None]) ** 2 + (y - y[:, None]) ** 2, 30) / 1.5)
    return (near / near.sum(axis=0) + 0.1 / len(near)).astype(np.float32)


def corrections(
    centres: Complexes,
    poses: Complexes,
    true_centres: Complexes,
    true_poses: Complexes,
    size: float,
) -> Floats:
    """The (N, 4) steps to the true poses: shift in object sizes, log scale and angle."""
    steps = [(true_centres - centres) / (poses * size), np.log(true_poses / poses)]
    return np.column_stack(steps).view(np.float64)


def corrected(
    centres: Complexes, poses: Complexes, steps: Floats, size: float
) -> tuple[Complexes, Complexes]:
    """The poses after (N, 4) steps; the inverse of `corrections`, for steps of a sane length."""
    bounded = np.clip(steps, -_LONGEST_STEP, _LONGEST_STEP).astype(np.float64, order="C")
    shift, turn = bounded.view(np.complex128).T
    return centres + shift * poses * size, poses * np.exp(turn)


@dataclass(frozen=True, eq=False)
class Aligner(Stored):
    """Cascaded regression. steps: (stages, length + 1, 4). deform: (length + 1, K)."""

    window: Window
    steps: NDArray[np.float32]
    deform: NDArray[np.float32]

    def __post_init__(self) -> None:
        self._array("steps", np.float32, range(9), self.window.length + 1, 4)
        self._array("deform", np.float32, self.window.length + 1, range(17))

    def align(
        self, space: ScaleSpace, centres: Complexes, poses: Complexes, size: float
    ) -> tuple[Complexes, Complexes, Floats]:
        """The corrected centres and poses, and the window's `looks` there."""
        for weights in self.steps:
            steps = linear.apply(weights, self.window.describe(space, centres, poses))
            centres, poses = corrected(centres, poses, steps, size)
        return centres, poses, self.window.looks(space, centres, poses)
