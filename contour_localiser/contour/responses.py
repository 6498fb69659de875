"""Response maps, on a ladder of cell sizes half an octave apart."""

import math

import numpy as np

from contour_localiser.contour import palette
from contour_localiser.contour.appearance import Appearance
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.kernels import load_kernel

_kernel = load_kernel("contour._response_kernel")

ORIENTATIONS = 8
INSIDE = ORIENTATIONS  # The map after those of the orientations.
_STEPS = palette.brightness_steps(), palette.hue_steps()
_LEAST_CELL = 2.7  # Pixels of the octave whose edges fill a cell.
_FULL = 100.0  # The spread votes that give a full response where edges are sparse.
_CROWDED = 600.0  # The density of votes that halves the response.
_BEYOND = 0.25  # The response outside the frame, as a share of a full one.
OVERRUN = 512  # Cells past the end of the maps that a scan may read.


def cell_size(level: int) -> float:
    """The side of a level's fine cells, in pixels of the frame."""
    return 2 ** (level / 2)


def edge_octave(level: int) -> int:
    """The octave whose edges fill the level's maps."""
    return max(math.floor(math.log2(cell_size(level) / _LEAST_CELL)), 0)


def _votes(cell: float) -> np.ndarray:
    """For each edge code, its eight votes as one word. An edge across a cell adds up to 48."""
    code = np.arange(256)[:, None]
    turn = ((code & 15) - 2 * np.arange(ORIENTATIONS) + 8) % 16 - 8
    agreement = np.clip(1.35 - np.abs(turn) / 2.6, 0, 1)
    strength = np.clip(((code >> 4) - 3) / 12.0, 0, 1)
    votes = np.rint(48 / cell * strength * agreement).astype(np.uint8)
    return np.ascontiguousarray(votes).view(np.uint64).ravel()


class Maps:
    """Nine maps in one flat array, with `pad` cells of a middling value around each.

    So an outline that the frame's border cuts is neither favoured nor ruled out. One row's right
    padding is the next one's left, and likewise between maps.
    """

    def __init__(self, width: int, height: int, pad: int, fill: int, kind: type) -> None:
        self.width, self.height, self.stride = width, height, width + pad
        self._area = (height + pad) * self.stride
        start = (pad + 1) * self.stride
        flat: np.ndarray = np.full(
            start + (INSIDE + 1) * self._area + 2 * self.stride + OVERRUN, fill, kind
        )
        self.flat = flat[start:]  # Offsets from here may be negative.
        planes = self.flat[: (INSIDE + 1) * self._area].reshape(INSIDE + 1, -1, self.stride)
        self.planes = planes[:, :height, :width]

    def offsets(self, table: np.ndarray) -> np.ndarray:
        """Flat offsets of (..., 3) rows of x and y in cells, and map."""
        return (table @ np.array([1, self.stride, self._area])).astype(np.int32)


class Level:
    """How well each cell supports an outline of each orientation, at two resolutions.

    fine: `Maps` of 16 bits, whose high byte repeats the cell below, so that a load gets two rows.
    coarse: `Maps` of bytes, with cells twice as large.
    most: the greatest response in each, chosen so that a shape's points add up within a byte.
    """

    def __init__(self, pyramid: Pyramid, level: int, reach: int, most: tuple[int, int]) -> None:
        self.cell, self._pyramid = cell_size(level), pyramid
        self.octave = octave = min(edge_octave(level), pyramid.count - 1)
        self._edges, self._cell = pyramid.edges[octave], self.cell / 2**octave
        width, height = (int(side / self._cell / 2) + 1 for side in pyramid.table[octave, 1:])
        beyond = [round(_BEYOND * value) for value in most]
        self.fine = Maps(2 * width, 2 * height, reach + 3, 257 * beyond[0], np.uint16)
        self.coarse = Maps(width, height, reach // 2 + 1, beyond[1], np.uint8)
        self.scratch_size = 5 * (2 * height + 4) * (2 * width + 2)
        self._votes = _votes(self._cell)
        # Coarse votes are a mean of four cells, where a sum of two would keep their scale.
        self._tuning = np.array(
            [[65536 * value * k / _FULL, _CROWDED / k, value] for k, value in enumerate(most, 1)],
            np.float32,
        )
        self._colour_octave = min(int(math.log2(self.cell)), pyramid.count - 1)
        step = 2 * self.cell / 2**self._colour_octave
        self._places = [
            np.minimum((np.arange(cells) + 0.5) * step, side - 1).astype(np.int32)
            for cells, side in zip(
                (width, height), pyramid.table[self._colour_octave, 1:], strict=True
            )
        ]
        self._bins = np.empty((height, width), np.uint16)
        self._shares = np.empty(palette.BINS, np.float32)

    def fill(self, scratch: np.ndarray) -> None:
        """Compute the maps that all models share from the pyramid's present frame."""
        maps = self.fine.planes, self.coarse.planes
        _kernel.respond(self._edges, self._cell, self._votes, self._tuning, scratch, *maps)
        planes = self._pyramid.planes(self._colour_octave)
        _kernel.bin_colours(planes, *self._places, *_STEPS, self._bins, self._shares)

    def project(self, appearance: Appearance) -> None:
        """Fill the `INSIDE` maps for one target."""
        colours, coloured = (
            appearance.palette_in(self._pyramid),
            appearance.in_colour(self._pyramid),
        )
        maps = self.fine.planes, self.coarse.planes
        _kernel.back_project(self._bins, self._shares, colours, coloured, self._tuning, *maps)
