"""The class's outline as a detector uses it: placed by poses, and compared between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from contour_localiser.geometry import polygons
from contour_localiser.geometry.class_shape import Complexes, fit_shapes, size_of, to_complex
from contour_localiser.geometry.shapes import Floats, transform
from contour_localiser.kernels import load_kernel
from contour_localiser.stored import Stored

_kernel = load_kernel("keypoints._vote_kernel")

_RASTER = 64
_PROBES = 64
_SAME_INSTANCE = 0.5  # Of the smaller one's area.


@dataclass(frozen=True, eq=False)
class Template(Stored):
    """mean: (P, 2) pixels, centred on the centroid. modes: (K, P, 2) of unit variance."""

    mean: Floats
    modes: Floats

    def __post_init__(self) -> None:
        points, _ = self._array("mean", np.float64, range(3, 4097), 2)
        self._array("modes", np.float64, range(17), points, 2)
        self._require(self.size >= 1 and self._raster.any(), "the outline encloses nothing")

    @cached_property
    def size(self) -> float:
        """The root of the mean outline's area, in pixels."""
        return size_of(self.mean)

    def outlines(self, shapes: Floats) -> Floats:
        """The (..., P, 2) outlines of (..., 8 + K) shape vectors."""
        return transform(shapes, self.mean, self.modes)

    def mapped(self, shapes: Floats, matrix: Floats) -> Floats:
        """The shapes nearest to these after a (2, 3) affine map. Mirroring swaps left and right."""
        outlines = self.outlines(shapes) @ matrix[:, :2].T + matrix[:, 2]
        if np.linalg.det(matrix[:, :2]) < 0:
            outlines = outlines[:, self._opposite]
        return fit_shapes(self.mean, self.modes, outlines)

    def shared_areas(
        self, centres: Complexes, poses: Complexes, other_centres: Complexes, other_poses: Complexes
    ) -> Floats:
        """(N, M) about how much area each pair of placed means shares, in areas of the mean."""
        shared = np.zeros((len(centres), len(other_centres)))
        first, second = (
            np.column_stack([places / self._cell, turns]).astype(np.complex64).view(np.float32)
            for places, turns in ((centres, poses), (other_centres, other_poses))
        )
        _kernel.shared_areas(first, second, self._raster, self._probes, shared)
        return shared

    def distinct(self, centres: Complexes, poses: Complexes, scores: Floats) -> NDArray[np.intp]:
        """The poses, best first, that do not mostly overlap a better one."""
        areas = np.abs(poses) ** 2
        shared = self.shared_areas(centres, poses, centres, poses)
        same = shared > _SAME_INSTANCE * np.minimum.outer(areas, areas)
        same = np.where(areas < areas[:, None], same.T, same)  # As the smaller one measures it.
        kept, covered = [], np.zeros(len(poses), bool)
        for index in np.argsort(-scores, kind="stable").tolist():
            if not covered[index]:
                kept.append(index)
                covered |= same[index]
        return np.array(kept, np.intp)

    @cached_property
    def _opposite(self) -> NDArray[np.intp]:
        points = to_complex(self.mean)
        return np.abs(points[:, None] + points.conj()).argmin(axis=1)

    @cached_property
    def _cell(self) -> float:
        return float(np.hypot(*self.mean.T).max() / (_RASTER / 2 - 2))

    @cached_property
    def _raster(self) -> NDArray[np.uint8]:
        canvas = np.zeros((_RASTER + 1, _RASTER + 1), np.uint8)
        return polygons.fill(canvas, self.mean / self._cell + _RASTER / 2, 1)

    @cached_property
    def _probes(self) -> Floats:
        inside = np.argwhere(self._raster)[:, ::-1]
        chosen = inside[np.linspace(0, len(inside) - 1, _PROBES).astype(int)]
        return np.ascontiguousarray(chosen.T - _RASTER / 2, np.float32)
