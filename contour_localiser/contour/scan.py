"""Propose shapes by scanning a cover of the prior over all positions and scales."""

import math

import numpy as np

from contour_localiser.contour.cover import Cover
from contour_localiser.contour.responses import INSIDE, ORIENTATIONS, Level, cell_size
from contour_localiser.geometry import shapes as shape_space
from contour_localiser.geometry.prior import Box
from contour_localiser.geometry.shapes import Floats
from contour_localiser.geometry.spline import Outline
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("contour._scan_kernel")

SIZE = 7.5  # Of an outline, in the cells of its level.
_STEPS = 2 ** np.array([-1 / 8, 1 / 8])  # The two sizes that each level tries.
_FINE_POINTS, _COARSE_POINTS = 24, 16
_FINE_INSIDE, _COARSE_INSIDE = 12, 8
_USUAL_FINEST = 3  # The level where an outline is 21 px in size.
_GROUPS = 4  # A cell can lead to this many coarse shapes.
_MOST_CHILDREN = 24
_END = -(2**31)  # Marks the end of a fine shape's offsets.
_LEAST = 40  # Of 255: no coarse score below this is followed.
MOST = 255 // (_FINE_POINTS + _FINE_INSIDE), 255 // (_COARSE_POINTS + _COARSE_INSIDE)
_CROWD = 4  # Proposals at one place.
_LEADS, _PROPOSALS = 240, 32  # For a level of 10,000 cells.
# Clutter fits thin and small shapes more easily. These even that out, in points of the score.
_FOR_SKEW = 200.0  # For each unit of skew^2.
_FOR_SIZE, _LARGE = 24.0, 80.0  # For each unit of log size, up to so many pixels.


class Stencils:
    """A cover as points on the grid of cells: (shapes, points, 3) x, y and orientation."""

    def __init__(self, outline: Outline, cover: Cover, inside: Floats, symmetries: Floats) -> None:
        self.cover, self._radius = cover, outline.radius
        self.maps = (cover.fine[:, None] * SIZE * _STEPS[:, None, None]).reshape(-1, 2, 2)
        self.scales = np.linalg.norm(self.maps, 2, axis=(1, 2))
        self.fine = _on_grid(outline, self.maps, _FINE_POINTS, _spread(inside, _FINE_INSIDE))
        self.coarse = _on_grid(
            outline, cover.coarse * SIZE / 2, _COARSE_POINTS, _spread(inside, _COARSE_INSIDE)
        )
        self.handicaps = _handicaps(self.maps, symmetries)
        self.coarse_handicaps = _handicaps(cover.coarse, symmetries)
        self.reach = int(
            max(np.abs(self.fine[..., :2]).max(), 2 * np.abs(self.coarse[..., :2]).max())
        )

    def levels(self, scales: tuple[float, float], size: tuple[int, int]) -> dict[int, np.ndarray]:
        """For each level that the range of scale needs, which of `maps` lie in that range."""
        slack = 1.001 * _STEPS[1]
        levels = {}
        # Each finer level doubles the work, so below the usual one only untilted shapes ask for it.
        untilted = math.ceil(2 * math.log2(scales[0] * self._radius / SIZE) - 0.3)
        for level in range(min(max(untilted, 1), _USUAL_FINEST), 64):
            if cell_size(level) * SIZE > 0.75 * max(size) or cell_size(level) * 4 > min(size):
                break
            scale = self.scales * cell_size(level)
            wanted = (scale >= scales[0] / slack) & (scale <= scales[1] * slack)
            if wanted.any():
                levels[level] = wanted
        return levels


def _handicaps(maps: Floats, symmetries: Floats) -> np.ndarray:
    """What each map's score loses for the least tilt that gives its outline."""
    twins = np.pad(maps[:, None] @ symmetries, [(0, 0)] * 3 + [(0, 1)])
    skews = np.abs(shape_space.decompose(shape_space.from_affine(twins))[2]).min(axis=1)
    return np.rint(_FOR_SKEW * np.minimum(skews, 0.5) ** 2).astype(np.uint8)


def _on_grid(outline: Outline, maps: Floats, count: int, inside: Floats) -> np.ndarray:
    points, normals = outline.sample(count)
    turned = normals @ np.linalg.inv(maps)
    angle = np.arctan2(turned[..., 1], turned[..., 0])
    orientation = np.rint(angle * ORIENTATIONS / np.pi) % ORIENTATIONS
    planes = np.hstack([orientation, np.full((len(maps), len(inside)), INSIDE)])
    places = np.rint(np.vstack([points, inside]) @ maps.transpose(0, 2, 1))
    return np.dstack([places, planes]).astype(np.int32)


def _spread(points: Floats, count: int) -> Floats:
    """`count` of the points, each as far as can be from those before it."""
    chosen, gaps = [], np.hypot(*points.T)
    for _ in range(count):
        chosen.append(gaps.argmax())
        away = np.hypot(*(points - points[chosen[-1]]).T)
        gaps = np.minimum(gaps, away) if len(chosen) > 1 else away
    return points[chosen]


class Scan:
    """One outline's search of one level, for centroids inside a box."""

    def __init__(self, stencils: Stencils, level: Level, wanted: np.ndarray, box: Box) -> None:
        self._level = level
        coarse, fine = level.coarse, level.fine
        cells = ((np.reshape(box, (2, 2)) + 0.5) / (2 * level.cell)).astype(int)
        (left, top), (right, bottom) = np.minimum(cells, (coarse.width - 1, coarse.height - 1))
        self._size = width, height = int(right - left + 1), int(bottom - top + 1)
        self._coarse_origin = coarse.flat[top * coarse.stride + left :]
        self._fine_origin = fine.flat[2 * (top * fine.stride + left) :]

        parents = np.repeat(stencils.cover.parents, len(_STEPS), axis=0)[wanted]
        used = np.flatnonzero(np.bincount(parents.ravel()))
        kinship = 2 * (parents[:, 0] == used[:, None]) + (parents[:, -1] == used[:, None])
        counts = np.minimum(np.count_nonzero(kinship, axis=1), _MOST_CHILDREN)
        members = np.argsort(-kinship, axis=1, kind="stable")[:, : counts.max()]
        self._children = np.column_stack([counts, members]).astype(np.int32)
        self._coarse = coarse.offsets(stencils.coarse[used]), stencils.coarse_handicaps[used]
        offsets = fine.offsets(stencils.fine[wanted])
        offsets = np.hstack([offsets, np.full((len(offsets), 1), _END, np.int32)])
        self._fine = offsets, stencils.handicaps[wanted]
        self._shapes = np.zeros((len(offsets), shape_space.RIGID + 1), np.float32)
        self._shapes[:, :2] = np.array([2 * left + 0.5, 2 * top + 0.5]) * level.cell - 0.5
        self._shapes[:, -1] = _FOR_SIZE * math.log(min(SIZE * level.cell / _LARGE, 1))
        self._shapes[:, 2:6] = stencils.maps[wanted].reshape(-1, 4) * level.cell

        # Effort follows the number of places: slowly up to a VGA frame's, and then in proportion.
        places = 4 * width * height / 10_000
        frames = max(4 * width * height * level.cell**2 / (640 * 480), 1)
        self._effort = frames * (places / frames) ** 0.3 * math.sqrt(wanted.mean())
        layout = (min(_GROUPS, len(used)), ((height - 1) * coarse.stride + width + 127) & ~127)
        self._scores, self._winners = np.empty((2, *layout), np.uint8)
        self._crowd = np.empty((2 * height + 8, 2 * width + 8), np.uint8)

    def propose(self, effort: float) -> Floats:
        """(N, 9) promising shapes in the level's present maps, each with its merit, up to 255.

        effort: a factor on the usual number of places that get a close look.
        """
        level, scores, effort = self._level, (self._scores, self._winners), effort * self._effort
        leads = np.empty((math.ceil(_LEADS * effort), 4), np.int32)
        chosen = np.empty((math.ceil(_PROPOSALS * effort) + 2, 9), np.float32)
        _kernel.scan_everywhere(self._coarse_origin, *self._coarse, *scores)
        leads = leads[
            : _kernel.pick_leads(*scores, level.coarse.stride, *self._size, _LEAST, leads)
        ]
        _kernel.follow_leads(
            self._fine_origin, level.fine.stride, *self._fine, self._children, leads
        )
        order = np.empty(len(leads), np.int32)
        count = _kernel.choose(leads, order, self._crowd, _CROWD, self._shapes, level.cell, chosen)
        return chosen[:count]
