"""The part of a frame that a track looks at. A pyramid of it costs a fraction of the frame's."""

import numpy as np

from contour_localiser.contour.fitting import Fit
from contour_localiser.contour.pyramid import Pyramid
from contour_localiser.geometry.shapes import Floats
from contour_localiser.images import Image
from contour_localiser.model.view import View

FINEST_SIZE = 60  # px: an outline is measured at the octave that makes it about this size.
_GRID = 32  # Windows come in few sizes, so that their buffers can be used again.
_GLIMPSE = 24  # px, of its shorter side.
_KEPT = 3
_MARGIN = 0.22  # Round the outlines, in sizes.


class Window:
    """A pyramid of a crop. Subtracting `origin` from a shape places it in the crop."""

    pyramid: Pyramid
    origin: Floats

    def __init__(self) -> None:
        self._pyramids: dict[tuple[int, int, int], Pyramid] = {}
        self._glimpse: Pyramid | None = None

    def fill(self, image: Image, shapes: Floats, outline: Floats, size: float) -> None:
        """Cover a (2, P) outline of `size` pixels, as the first shape has it, at every centre."""
        placed = shapes[0, 2:6].reshape(2, 2) @ outline
        margin = _MARGIN * size + 6
        low = (shapes[:, :2].min(axis=0) + placed.min(axis=1) - margin).tolist()
        high = (shapes[:, :2].max(axis=0) + placed.max(axis=1) + margin).tolist()
        left, width = _span(low[0], high[0], image.shape[1])
        top, height = _span(low[1], high[1], image.shape[0])
        key = width, height, int(size / (1.41 * FINEST_SIZE)).bit_length()
        self.pyramid = (
            self._pyramids.pop(key) if key in self._pyramids else Pyramid(key[:2], key[2])
        )
        self._pyramids[key] = self.pyramid
        if len(self._pyramids) > _KEPT:
            del self._pyramids[next(iter(self._pyramids))]
        self.pyramid.fill(image[top : top + height, left : left + width])
        self._image = image
        self.origin = np.zeros(shapes.shape[1], np.float32)
        self.origin[:2] = left, top

    def colours(self, view: View, fit: Fit) -> Floats:
        """What the points of a view's appearance show under fitted shapes."""
        return view.appearance.sample(self.pyramid, fit.shapes, fit.sizes)

    def in_context(self) -> Pyramid:
        """The pyramid, with the glimpse of the whole frame that the search's evidence needs."""
        stride = max(min(self._image.shape[:2]) // _GLIMPSE, 1)
        small = self._image[stride // 2 :: stride, stride // 2 :: stride]
        if self._glimpse is None or self._glimpse.size != small.shape[1::-1]:
            self._glimpse = Pyramid((small.shape[1], small.shape[0]), finest=99)
        self.pyramid.whole = self._glimpse.fill(small)
        return self.pyramid


def _span(low: float, high: float, side: int) -> tuple[int, int]:
    """The start and length of a run of pixels that holds the range's part inside the frame."""
    start = int(max(low, 0)) // 8 * 8  # On the grid of the octaves in use, so that none shimmers.
    length = min(max(int(min(high, side) - start) // _GRID + 1, 2) * _GRID, side)
    return min(start, side - length), length
