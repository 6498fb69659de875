"""Response maps, on a ladder of cell sizes half an octave apart."""

import math

import numpy as np

from contour_localiser.contour import palette
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.kernels import load_kernel
from contour_localiser.tune import T

_kernel = load_kernel("contour._response_kernel")

ORIENTATIONS = 8
INSIDE = ORIENTATIONS  # The map after those of the orientations.
_STEPS = palette.brightness_steps(), palette.hue_steps()
_LEAST_CELL = T("leastcell", 2.7)  # Pixels of the octave whose edges fill a cell.


def cell_size(level: int) -> float:
    """The side of a level's cells, in pixels of the frame."""
    return 2 ** (level / 2)


def edge_octave(level: int) -> int:
    """The octave whose edges fill the level's maps."""
    return max(math.floor(math.log2(cell_size(level) / _LEAST_CELL)), 0)


def _votes(cell: float) -> np.ndarray:
    """For each edge code, its eight votes as one word. An edge across a cell adds up to 48."""
    code = np.arange(256)[:, None]
    turn = ((code & 15) - 2 * np.arange(ORIENTATIONS) + 8) % 16 - 8
    agreement = np.clip(T("ow", 1.35) - np.abs(turn) / T("os", 2.6), 0, 1)
    strength = np.clip(((code >> 4) - 3) / T("ss", 12.0), 0, 1)
    votes = np.rint(48 / cell * strength * agreement).astype(np.uint8)
    return np.ascontiguousarray(votes).view(np.uint64).ravel()


class ResponseMaps:
    """Eight maps of how well each cell supports an outline of each orientation.

    Values run from 0 to `most`. Around the frame lie `pad` cells of a middling value, so that an
    outline cut by the border is neither favoured nor ruled out.
    """

    def __init__(self, pyramid: Pyramid, octave: int, cell: float, pad: int, most: int) -> None:
        self.cell, self.pad = cell, pad
        self._edges = pyramid.edges[octave]
        self._cell = cell / 2**octave
        self.width, self.height = (int(side / self._cell) + 1 for side in pyramid.table[octave, 1:])
        self.stride = self.width + 2 * pad + 32
        rows = self.height + 2 * pad
        self.maps = np.full((INSIDE + 1, rows, self.stride), round(T("padv", 0.2) * most), np.uint8)
        self._cells = np.empty((self.height + 2, self.width + 2), np.uint64)
        self._work = np.zeros((11, (self.height + 4) * (self.width + 2)), np.uint16)
        self._votes = _votes(self._cell)
        self._tuning = np.array([65536 * most / T("full", 100.0), T("half", 600.0), most], np.float32)
        self._pyramid, self._most = pyramid, most
        self._colour_octave = min(int(math.log2(cell / T("co", 1.4))), pyramid.count - 1)
        sides = pyramid.table[self._colour_octave, 1:]
        self._places = [
            np.minimum((np.arange(cells) + 0.5) * cell / 2**self._colour_octave, side - 1).astype(np.int32)
            for cells, side in zip((self.width, self.height), sides, strict=True)
        ]
        self._bins = np.empty((self.height, self.width), np.uint16)
        self._shares = np.empty(palette.BINS, np.float32)

    def fill(self) -> None:
        """Compute the maps from the pyramid's present frame."""
        _kernel.accumulate(self._edges, self._cell, self._votes, self._cells)
        _kernel.respond(self._cells, self._tuning, self._work, self.maps, self.pad)
        planes = self._pyramid.planes(self._colour_octave)
        _kernel.bin_colours(planes, *self._places, *_STEPS, self._bins)
        _kernel.count_bins(self._bins, self._shares)

    def project(self, palettes: dict[bool, np.ndarray]) -> None:
        """Fill the `INSIDE` map for one target, from its palettes with and without colour."""
        coloured = self._pyramid.channels == 3 and True in palettes
        _kernel.back_project(
            self._bins, self._shares, palettes[coloured], coloured, self._most, T("odds", 0.5), self.maps[INSIDE], self.pad
        )

    def origin(self, x: int = 0, y: int = 0) -> np.ndarray:
        """The flat maps from cell (x, y) on; offsets from there may be negative."""
        return self.maps.ravel()[(self.pad + y) * self.stride + self.pad + x :]

    def offsets(self, table: np.ndarray) -> np.ndarray:
        """Flat offsets of (..., 3) rows of x and y in cells, and orientation."""
        return (table @ np.array([1, self.stride, self.maps[0].size])).astype(np.int32)
